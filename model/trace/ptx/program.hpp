// One kernel and all that it calls, ready to run.
#pragma once

#include <algorithm>
#include <span>

#include "model/kernel/work.hpp"
#include "model/trace/ptx/module.hpp"

namespace wavecast::internal::trace {

inline constexpr uint32_t none = UINT32_MAX;
inline constexpr size_t warp_lanes = 32;
using Lanes = std::array<uint64_t, warp_lanes>;
inline constexpr uint64_t max_local_bytes = 512 * 1024;  // CUDA's limit for one thread.
inline constexpr uint64_t frame_alignment = 32;          // The ISA's widest access.
inline constexpr double word_bytes = 4;                  // Of a register.

// Generic addresses. The small spaces each get a window. Each global buffer lies in the middle of
// a wide slot of its own, so that a stray address still says which buffer it came from.
// The numbers are the interpreter's own, and only need to keep these apart.
inline constexpr int window_bits = 32;
constexpr uint64_t window_of(Space space) {
  switch (space) {
    case Space::shared: return uint64_t{2} << window_bits;
    case Space::local: return uint64_t{3} << window_bits;
    case Space::constant: return uint64_t{4} << window_bits;
    case Space::param: return uint64_t{5} << window_bits;
    case Space::frame: return uint64_t{6} << window_bits;
    case Space::generic:
    case Space::global: break;
  }
  return 0;
}
constexpr Space space_at(uint64_t generic_address) {
  for (const Space space : {Space::shared, Space::local, Space::constant, Space::param}) {
    if (generic_address >> window_bits == window_of(space) >> window_bits) return space;
  }
  return Space::global;
}
// An address in shared memory also says which block of the cluster holds it.
inline constexpr int rank_shift = 24;
constexpr uint32_t rank_at(uint64_t address) { return address >> rank_shift & 0xff; }
constexpr uint64_t with_rank(uint64_t address, uint64_t rank) {
  return (address & ~(uint64_t{0xff} << rank_shift)) | (rank & 0xff) << rank_shift;
}
inline constexpr uint64_t function_window = uint64_t{15} << window_bits;
inline constexpr int slot_bits = 46;
constexpr uint64_t buffer_address(size_t index) {
  return (2 * uint64_t{index} + 3) << (slot_bits - 1);
}
constexpr size_t buffer_at(uint64_t address) { return (address >> slot_bits) - 1; }

// clang-format off
enum class Special : uint32_t {
  tid_x, tid_y, tid_z, laneid, warpid,
  lanemask_eq, lanemask_le, lanemask_lt, lanemask_ge, lanemask_gt,
  ctaid_x, ctaid_y, ctaid_z, smid,
  ntid_x, ntid_y, ntid_z, nctaid_x, nctaid_y, nctaid_z, dynamic_smem_size, nsmid,
  cluster_ctarank, cluster_ctaid_x, cluster_ctaid_y, cluster_ctaid_z,
  clusterid_x, clusterid_y, clusterid_z,
  cluster_nctarank, cluster_nctaid_x, cluster_nctaid_y, cluster_nctaid_z,
  nclusterid_x, nclusterid_y, nclusterid_z, is_explicit_cluster,
  envreg1, envreg2,  // The halves of the address of a grid barrier's counter.
  reserved_smem,
  clock, frame,
};
// clang-format on

constexpr bool is_special(Operand operand, Special special) {
  return operand.bank == Operand::Bank::special && operand.index == static_cast<uint32_t>(special);
}

struct BasicBlock {
  uint32_t first = 0;  // Its instructions, in Program::code.
  uint32_t end = 0;
  uint32_t next = none;           // Where lanes go that do not branch.
  std::vector<uint32_t> targets;  // Where those go that do.
  uint32_t function = 0;
  uint32_t loop = none;  // The innermost that holds it.
};

// Its blocks are consecutive. The last is empty, and every way back to the first leads through it.
struct Loop {
  uint32_t header = 0;
  uint32_t latch = 0;
  uint32_t parent = none;
  uint32_t first = 0;  // Its instructions, in Program::code.
  uint32_t end = 0;

  bool holds(uint32_t block) const { return block >= header && block <= latch; }
};

// Bytes of a call frame that pass an argument or a result, or a register that does.
struct Slot {
  uint64_t offset = 0;
  uint64_t bytes = 0;
  std::optional<Operand> value;
};

struct Function {
  std::string name;
  bool is_defined = false;
  uint32_t first_block = 0;
  std::vector<uint8_t> register_bits;
  uint32_t first_register = 0;  // Where its own come, in a numbering of every function's.
  uint64_t frame_bytes = 0;
  std::vector<Slot> parameters;
  std::vector<Slot> results;
};

struct Call {
  uint32_t function = none;  // For an indirect call, the instruction's input says.
  std::vector<Slot> arguments;
  std::vector<Slot> results;
};

struct PlacedVariable {
  Variable variable;
  uint64_t address = 0;  // Within its space. The n-th global variable is buffer n.
};

struct Program {
  std::vector<Instruction> code;
  std::vector<BasicBlock> blocks;  // In an order in which diverged lanes reconverge.
  std::vector<Loop> loops;
  std::vector<Function> functions;  // The kernel is first.
  std::vector<Call> calls;
  std::vector<Lanes> constants;
  std::vector<uint32_t> constant_variables;  // For each constant, whose address it is, or none.
  std::vector<PlacedVariable> variables;
  std::vector<SourceLine> sources;
  uint32_t global_variables = 0;
  uint32_t registers = 0;
  uint64_t constant_bytes = 0;
  uint64_t static_shared_bytes = 0;
  std::optional<Shape> cluster;  // Where the source fixes it.

  template <class Holds>
  bool has_any(const Holds& holds) const {
    return std::ranges::any_of(code, holds);
  }

  const SourceLine& source_of(uint32_t instruction) const {
    return sources[code[instruction].source];
  }
  // The instructions of the innermost loop around one. Empty if it is in no loop.
  std::span<const Instruction> loop_around(const Instruction& instruction) const {
    const uint32_t loop = blocks[instruction.block].loop;
    if (loop == none) return {};
    return std::span(code).first(loops[loop].end).subspan(loops[loop].first);
  }
  std::optional<uint32_t> first_reader(Special special) const {
    const auto found = std::ranges::find_if(code, [&](const Instruction& instruction) {
      return std::ranges::any_of(instruction.inputs,
                                 [&](Operand input) { return is_special(input, special); });
    });
    if (found == code.end()) return std::nullopt;
    return static_cast<uint32_t>(found - code.begin());
  }
  bool reads(Special special) const { return first_reader(special).has_value(); }
  // In the numbering of every function's registers.
  uint32_t register_id(const Instruction& user, Operand operand) const {
    return functions[blocks[user.block].function].first_register + operand.index;
  }
};

inline bool is_predicate(const Program& program, const Instruction& user, Operand operand) {
  return operand.is_register() &&
         program.functions[program.blocks[user.block].function].register_bits[operand.index] == 1;
}

// That a block allocates. A size that is worked out at run time counts as none.
int tensor_memory_columns(const Program& program);

// `name` stands for the PTX in errors, and as the source of lines that have no other.
Program read_program(std::string_view ptx, const std::string& name, const std::string& entry);

}  // namespace wavecast::internal::trace

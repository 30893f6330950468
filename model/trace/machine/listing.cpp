#include "model/trace/machine/listing.hpp"

#include <algorithm>
#include <cstring>

#include "model/trace/compute/step.hpp"

namespace wavecast::trace {
namespace {

constexpr size_t instruction_bytes = 16;
constexpr int first_with_this_encoding = 70;
constexpr int first_with_split_offsets = 90;
constexpr unsigned scoreboards = 6;
constexpr unsigned always = 7;  // The predicate that is true.

struct Encoding {
  std::array<uint64_t, 2> words{};

  uint64_t field(unsigned first, unsigned bits) const {
    const uint64_t upper = first > 0 && first < 64 ? words[1] << (64 - first) : 0;
    return low_bits(words[first / 64] >> first % 64 | upper, bits);
  }
};

MachineInstruction decode(const Encoding& bits, uint32_t index, int architecture,
                          const InstructionSet& set) {
  MachineInstruction decoded;
  decoded.opcode = static_cast<uint16_t>(bits.field(0, 9));
  decoded.role = set.roles[decoded.opcode];
  decoded.is_conditional = bits.field(12, 4) != always;
  decoded.stall_cycles = static_cast<uint8_t>(std::max<uint64_t>(bits.field(105, 4), 1));
  decoded.signals = static_cast<uint8_t>(low_bits(1U << bits.field(110, 3), scoreboards));
  decoded.awaits = static_cast<uint8_t>(bits.field(116, scoreboards));
  constexpr std::array<uint8_t, 8> widths = {1, 1, 2, 2, 4, 8, 16, 16};
  decoded.bytes = widths[bits.field(73, 3)];
  decoded.offset = static_cast<int32_t>(sign_extended(bits.field(40, 24), 24));
  decoded.tensor_units = bits.field(75, 1) != 0 ? 1 : 0.5F;
  if (decoded.role < Role::branch) return decoded;
  // A second predicate, or a test of whether the warp has diverged.
  decoded.is_conditional |=
      bits.field(87, 4) != always || (decoded.role == Role::branch && bits.field(32, 2) > 1);
  const int64_t words = architecture >= first_with_split_offsets
                            ? sign_extended(bits.field(34, 48) << 8 | bits.field(16, 8), 56)
                            : sign_extended(bits.field(34, 48), 48);
  if (decoded.role == Role::branch || decoded.role == Role::call)
    decoded.target = static_cast<uint32_t>(index + 1 + words / 4);
  return decoded;
}

// Inline assembly can put several instructions on one line.
uint32_t origin_of(const Program& program, const std::multimap<int, uint32_t>& by_line, int line,
                   Role role) {
  const auto [first, end] = by_line.equal_range(line);
  for (auto at = first; at != end; ++at) {
    if (role_of(program.code[at->second]) == role) return at->second;
  }
  return first == end ? none : first->second;
}

void add_decoded(const Program& program, const MachineCode& code, const InstructionSet& set,
                 Listing& listing) {
  std::multimap<int, uint32_t> by_line;
  for (uint32_t i = 0; i < program.code.size(); ++i) by_line.emplace(program.code[i].ptx_line, i);
  const auto count = static_cast<uint32_t>(code.bytes.size() / instruction_bytes);
  std::vector<bool> leads(count + 1);
  for (uint32_t i = 0; i < count; ++i) {
    Encoding bits;
    std::memcpy(bits.words.data(), &code.bytes[i * instruction_bytes], instruction_bytes);
    MachineInstruction decoded = decode(bits, i, code.architecture, set);
    if (const auto after = code.ptx_lines.upper_bound(i * instruction_bytes);
        after != code.ptx_lines.begin())
      decoded.origin = origin_of(program, by_line, std::prev(after)->second, decoded.role);
    if (decoded.target >= count) decoded.target = none;
    if (decoded.target != none) leads[decoded.target] = true;
    if (decoded.role >= Role::barrier) leads[i + 1] = true;
    listing.code.push_back(decoded);
  }
  for (uint32_t i = 0; i < count; ++i) {
    if (i == 0 || leads[i]) listing.blocks.push_back({i, i});
    ++listing.blocks.back().end;
  }
  listing.decoded_blocks = static_cast<uint32_t>(listing.blocks.size());
}

// The assembler folds these into their users.
bool is_free(const Instruction& instruction) {
  const bool plain_cast = instruction.op == Op::cvt && !instruction.types[0].is_float() &&
                          !instruction.types[1].is_float();
  return instruction.op == Op::mov || instruction.op == Op::cvta || instruction.op == Op::nop ||
         plain_cast || instruction.space == Space::param || instruction.space == Space::frame;
}

// One instruction for each of the PTX's, which waits where it first needs a slow result.
void add_stand_ins(const Program& program, const std::vector<bool>& covered, Listing& listing) {
  std::vector<uint8_t> signal_of(program.registers);
  unsigned slow_results = 0;
  for (uint32_t at = 0; at < program.blocks.size(); ++at) {
    const BasicBlock& block = program.blocks[at];
    if (covered[block.function]) continue;
    const auto first = static_cast<uint32_t>(listing.code.size());
    for (uint32_t i = block.first; i < block.end; ++i) {
      const Instruction& instruction = program.code[i];
      MachineInstruction stand_in = {role_of(instruction)};
      stand_in.origin = i;
      stand_in.stall_cycles = 3;
      stand_in.bytes =
          static_cast<uint8_t>(std::min(instruction.type().bytes() * instruction.vector, 16U));
      for (const Operand input : instruction.inputs) {
        if (input.is_register())
          stand_in.awaits |= signal_of[program.register_id(instruction, input)];
      }
      if (stand_in.role >= Role::sfu && !instruction.results.empty())
        stand_in.signals = static_cast<uint8_t>(1U << slow_results++ % 8);
      for (const Operand result : instruction.results)
        signal_of[program.register_id(instruction, result)] =
            is_free(instruction) ? stand_in.awaits : stand_in.signals;
      if (!is_free(instruction)) listing.code.push_back(stand_in);
    }
    listing.blocks.push_back({first, static_cast<uint32_t>(listing.code.size()), at});
  }
}

Role role_of_access(const Instruction& instruction) {
  if (instruction.op == Op::cp_async) return Role::async_copy;
  if (instruction.space == Space::shared || instruction.op == Op::ldmatrix ||
      instruction.op == Op::stmatrix)
    return Role::shared;
  if (instruction.space == Space::local)
    return instruction.is_store() ? Role::local_store : Role::local_load;
  if (instruction.space > Space::local) return Role::argument;
  return instruction.is_atomic() ? Role::atomic : instruction.is_store() ? Role::store : Role::load;
}

}  // namespace

Role role_of(const Instruction& instruction) {
  if (instruction.is_memory()) return role_of_access(instruction);
  const Op op = instruction.op;
  const Type type = instruction.type();
  switch (op) {
    case Op::bar: return Role::barrier;
    case Op::fence: return Role::fence;
    case Op::async_wait: return Role::async_wait;
    case Op::shfl: return Role::shuffle;
    case Op::mma:
    case Op::wmma_mma: return Role::tensor;
    case Op::cvt:
      return type.is_float() != instruction.types[1].is_float() ? Role::conversion : Role::integer;
    default: break;
  }
  if (!instruction.is_computation()) return Role::other;
  if (!type.is_float()) return op == Op::mul || op == Op::mad ? Role::int_multiply : Role::integer;
  if (op == Op::div || (op >= Op::rcp && op <= Op::tanh)) return Role::sfu;
  if (op > Op::mad && op != Op::fma) return Role::integer;
  return type.bits == 64 ? Role::fp64 : type.bits == 32 ? Role::fp32 : Role::fp16;
}

std::optional<Pipe> pipe_of(Role role) {
  switch (role) {
    case Role::fp32: return Pipe::fp32;
    case Role::wide_multiply:
    case Role::int_multiply: return Pipe::imad;
    case Role::integer: return Pipe::integer;
    case Role::fp16: return Pipe::fp16;
    case Role::fp64: return Pipe::fp64;
    case Role::sfu:
    case Role::conversion: return Pipe::sfu;
    case Role::tensor: return Pipe::tensor;
    case Role::shuffle:
    case Role::shared: return Pipe::shared;
    default: return std::nullopt;
  }
}

bool can_decode(const MachineCode& code) {
  return code.architecture >= first_with_this_encoding && code.bytes.size() >= instruction_bytes &&
         !code.ptx_lines.empty();
}

Listing make_listing(const Program& program, const MachineCode& code, const InstructionSet& set) {
  Listing listing;
  std::vector<bool> covered(program.functions.size());
  if (can_decode(code)) {
    add_decoded(program, code, set, listing);
    covered[0] = true;
  }
  for (const MachineInstruction& decoded : listing.code) {
    if (decoded.origin != none)
      covered[program.blocks[program.code[decoded.origin].block].function] = true;
  }
  add_stand_ins(program, covered, listing);
  return listing;
}

}  // namespace wavecast::trace

// A kernel's machine code, decoded as far as its cost needs. PTX is not what runs: the assembler
// fuses, unrolls, reorders and spills.
#pragma once

#include <map>

#include "model/trace/ptx/program.hpp"

namespace wavecast::trace {

// clang-format off
enum class Role : uint8_t {
  other, fp32, int_multiply, wide_multiply, integer, fp16, fp64, sfu, conversion, tensor, argument, shuffle,
  shared, load, store, atomic, local_load, local_store, async_copy, async_wait, fence,
  barrier, branch, jump_table, call, ret, exit, trap,  // These end a basic block.
};
// clang-format on

}  // namespace wavecast::trace

template <>
inline constexpr auto wavecast::names_of<wavecast::trace::Role> = std::to_array<std::string_view>(
    {"other",   "fp32",       "int_multiply", "wide_multiply", "integer",    "fp16",       "fp64",
     "sfu",     "conversion", "tensor",       "argument",      "shuffle",    "shared",     "load",
     "store",   "atomic",     "local_load",   "local_store",   "async_copy", "async_wait", "fence",
     "barrier", "branch",     "jump_table",   "call",          "ret",        "exit",       "trap"});

namespace wavecast::trace {

// From data/machine.
struct InstructionSet {
  std::array<Role, 512> roles{};  // By opcode.
  double memory_cycles = 0;
  double shared_cycles = 0;
  double sfu_cycles = 0;
  double argument_cycles = 0;
  double arithmetic_cycles = 0;
  double taken_branch_cycles = 0;
};

struct MachineCode {
  int architecture = 0;  // 90 for sm_90.
  std::string bytes;
  std::map<uint64_t, int> ptx_lines;  // From each offset in `bytes` up to the next.
};

struct MachineInstruction {
  Role role = Role::other;
  uint16_t opcode = 0;
  bool is_conditional = false;
  uint8_t stall_cycles = 1;  // Before the warp's next instruction.
  uint8_t signals = 0;       // The scoreboard that its result clears, as a mask.
  uint8_t awaits = 0;        // Those that must be clear first.
  uint8_t bytes = 4;         // Of a memory access.
  int32_t offset = 0;        // Of a local one.
  float tensor_units = 1;
  uint32_t target = none;  // An index into the listing.
  uint32_t origin = none;  // The PTX instruction that it is labelled with. That only locates it.
};

struct MachineBlock {
  uint32_t first = 0;
  uint32_t end = 0;
  uint32_t ptx_block = none;  // Where there is no machine code, the block that it stands in for.
};

struct Listing {
  std::vector<MachineInstruction> code;
  std::vector<MachineBlock> blocks;
  uint32_t decoded_blocks = 0;  // The rest are stand-ins.
};

bool can_decode(const MachineCode& code);

// Functions that `code` does not cover are counted as their PTX.
Listing make_listing(const Program& program, const MachineCode& code, const InstructionSet& set);

// What a PTX instruction most likely becomes.
Role role_of(const Instruction& instruction);
std::optional<Pipe> pipe_of(Role role);

}  // namespace wavecast::trace

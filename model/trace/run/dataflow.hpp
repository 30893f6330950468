// Program slicing: which values a kernel's branches and addresses depend on, and where those come
// from. The interpreter leaves out all the others, since they cannot change what a launch costs.
#pragma once

#include "model/kernel/arguments.hpp"
#include "model/trace/ptx/program.hpp"

namespace wavecast::internal::trace {

// What a value may depend on.
enum Source : uint16_t {
  from_data = 1,
  from_thread = 2,
  from_block = 4,
  from_clock = 8,
  from_sm = 16,
  // It is no smooth function of the block's index, so it may single out any few blocks.
  erratic_by_block = 32,
  erratic_by_thread = 64,  // The same, for single threads of those blocks.
  erratic_index = 128,     // Either of those, made of indexes alone.
  from_async = 256,        // A bulk copy's data, or an asynchronous product.
};
// What may depend on a value. `for_loops` is control that decides whether, or how often, a loop or
// a call runs: unlike a plain branch, it can change a thread's cost without bound.
// `for_handovers` says which barrier a warp signals or awaits, and with how many bytes.
enum Use : uint8_t { for_address = 1, for_control = 2, for_loops = 4, for_handovers = 8 };

// A set of buffers and variables. Several may share a bit.
using AliasSet = uint64_t;
AliasSet alias_set_of_buffer(size_t buffer);
AliasSet alias_set_of_constants();
bool is_anywhere_in_global(AliasSet aliases);

struct Dataflow {
  std::vector<uint16_t> register_sources;  // By Program::register_id.
  std::vector<uint8_t> register_uses;
  // By instruction.
  std::vector<uint8_t> uses;  // Of what it computes, loads or stores.
  std::vector<uint16_t> address_sources;
  std::vector<AliasSet> alias_sets;  // That its first address may lie in.
  std::vector<AliasSet> loaded_from;

  AliasSet written = 0;
  // What any branch, guarded access or sleep depends on, and any that is `for_loops`.
  uint16_t control_sources = 0;
  uint16_t loop_sources = 0;
  bool skips_writes = false;      // Shared memory may lack values that a load in the slice reads.
  bool reads_own_writes = false;  // A load in the slice may read what the kernel wrote.
  bool warps_interact = false;    // A warp's path may depend on what other warps of its block do.

  uint8_t result_uses(const Program& program, uint32_t instruction) const {
    const Instruction& code = program.code[instruction];
    return code.results.empty() ? 0 : register_uses[program.register_id(code, code.results[0])];
  }
};

// The operands that decide the instruction's part in a warp's path. None for most.
std::vector<Operand> decisions_of(const Instruction& instruction);

enum class Slice {
  // Dynamic shared memory is all one variable, so any index that is kept there would bring every
  // tile and product into the slice. This leaves their writes out, for the interpreter to check.
  without_tiles,
  whole,
  everything,
};
Dataflow find_dataflow(const Program& program, const Arguments& arguments, Slice slice);

}  // namespace wavecast::internal::trace

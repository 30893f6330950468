// Which values steer a kernel's branches and addresses, and where they come from. The interpreter
// leaves out all the others: they cannot change what a launch costs.
#pragma once

#include "model/kernel/arguments.hpp"
#include "model/trace/ptx/program.hpp"

namespace wavecast::trace {

// What a value may depend on.
enum Source : uint8_t { from_data = 1, from_thread = 2, from_block = 4, from_clock = 8 };
// What may depend on a value.
enum Use : uint8_t { for_address = 1, for_control = 2 };

// A set of buffers and variables. Several may share a bit.
using Places = uint64_t;
Places place_of_buffer(size_t buffer);

struct Dataflow {
  std::vector<uint8_t> register_sources;  // By Program::register_id.
  std::vector<uint8_t> register_uses;
  // By instruction.
  std::vector<uint8_t> uses;  // Of what it computes, loads or stores.
  std::vector<uint8_t> address_sources;
  std::vector<Places> places;  // That its first address may lie in.

  Places written = 0;
  Places steering = 0;
  Places steering_control = 0;
};

// With `everything`, every value counts as steering.
Dataflow find_dataflow(const Program& program, const Arguments& arguments, bool everything);

}  // namespace wavecast::trace

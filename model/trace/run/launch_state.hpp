// All that the blocks of one launch have in common.
#pragma once

#include "model/kernel/description.hpp"
#include "model/trace/caveat.hpp"
#include "model/trace/run/loop_run.hpp"

namespace wavecast::trace {

struct LaunchState {
  // With `exact`, every value is worked out and no loop is cut short.
  LaunchState(const Program& of_program, const Launch& of_launch, const Arguments& arguments,
              const MemoryGeometry& of_geometry, bool is_exact);

  const Program& program;
  Launch launch;
  MemoryGeometry geometry;
  bool exact;
  Dataflow flow;
  std::vector<LoopFacts> loops;
  std::vector<BufferRecipe> buffers;  // The module's variables, then the arguments'.
  std::vector<std::byte> parameters;
  std::vector<std::byte> constants;
  // By basic block, the instructions that the interpreter cannot leave out.
  std::vector<std::vector<uint32_t>> needed;
  // By instruction: the width of the shared access that the assembler made of it, or 0.
  std::vector<uint8_t> machine_bytes;

  // These change as blocks run.
  std::vector<LoopWindow> windows;
  std::vector<Caveat> caveats;
  size_t touch_room = 1'500'000;
  double effort = 0;  // In units of about one simple instruction.

  void add_caveat(Caveat::Kind kind, uint32_t instruction, const std::string& subject = "",
                  double amount = 0);
  // A fault of the kernel's, at the instruction's source line.
  Error fault(uint32_t instruction, const std::string& problem, const std::string& remedy) const;
};

// Thrown once a caveat says why the trace cannot go on.
struct TraceStopped : std::exception {};

}  // namespace wavecast::trace

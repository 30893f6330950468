// What the code alone says about a loop: enough to run its ends and leap over its middle.
#pragma once

#include "model/trace/run/dataflow.hpp"

namespace wavecast::trace {

struct LoopFacts {
  // An integer comparison whose two sides move evenly, so that it is known when it will flip.
  struct Test {
    uint32_t instruction = 0;
    bool exits = false;
  };
  std::vector<uint32_t> inductions;  // Steering registers that only grow by sums.
  std::vector<uint32_t> steering;    // All the steering registers that it writes.
  std::vector<Test> tests;
  bool is_counted = true;  // The tests alone decide when it ends.
  bool has_barrier = false;
  bool polls = false;         // It reads memory that others may change.
  bool reads_global = false;  // For its control.
  uint32_t instruction = 0;   // The one that stands for it in messages.
};

std::vector<LoopFacts> find_loop_facts(const Program& program, const Dataflow& flow);

// Whether lanes that enter the block end in a trap or a failed assertion.
bool is_fatal(const Program& program, uint32_t block);

}  // namespace wavecast::trace

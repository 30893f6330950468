#include "model/trace/slow_paths.hpp"

#include "model/trace/run/block.hpp"

namespace wavecast::internal::trace {

void find_slow_paths(LaunchState& state, const Arguments& arguments, int64_t block) {
  // Judgements: enough of a block to see its usual values, and how many slow calls, for each unit
  // of that effort, are worth a warning.
  constexpr double looking_effort = 400'000;
  constexpr double notable_rate = 1e-3;
  const Program& program = state.program;
  if (!program.has_any([&](const Instruction& instruction) {
        return instruction.has_slow_path() && state.reached[instruction.block];
      }))
    return;
  LaunchState exact(program, state.launch, arguments, state.geometry, Slice::everything,
                    state.chip);
  GlobalMemory memory(exact.buffers);
  try {
    run_block(exact, memory, block,
              {.fast_forward = FastForward::never, .most_effort = looking_effort});
  } catch (const TraceStopped&) {
    // What it had seen by then still counts.
  } catch (const Error&) {
    return;
  }
  state.effort += exact.effort;
  double slow = 0;
  double all = 0;
  uint32_t worst = none;
  for (const auto& [index, counts] : exact.slow_path_counts) {
    all += counts.all;
    if (counts.slow == 0) continue;
    slow += counts.slow;
    state.slow_path_shares[index] = counts.slow / counts.all;
    if (worst == none || counts.slow > exact.slow_path_counts.at(worst).slow) worst = index;
  }
  if (slow > notable_rate * exact.effort)
    state.add_caveat(Caveat::Kind::slow_path, worst, "", slow / all);
}

}  // namespace wavecast::internal::trace

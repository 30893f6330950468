// Runs one block of a launch.
#pragma once

#include <functional>

#include "model/trace/run/channels.hpp"
#include "model/trace/run/global_memory.hpp"
#include "model/trace/run/launch_state.hpp"
#include "model/trace/run/profile.hpp"

namespace wavecast::internal::trace {

struct BlockResult {
  int64_t block = 0;  // In launch order.
  Profile profile;
  Footprint footprint;
  std::optional<uint32_t> ticket;    // An atomic that told it its place among the other blocks.
  std::vector<double> warp_lengths;  // 0 for one that was not run.
  double effort = 0;

  size_t longest_warp() const {
    return static_cast<size_t>(std::ranges::max_element(warp_lengths) - warp_lengths.begin());
  }
};

// `memory` is left as the block leaves it. Throws an Error for a fault of the kernel's, and
// TraceStopped for a limit of the interpreter's.
BlockResult run_block(LaunchState& state, GlobalMemory& memory, int64_t block,
                      RunOptions options = {});
// Runs every block in full, and gives the bytes of each global variable and then of each buffer.
// Nothing if it is stopped.
std::vector<std::string> run_exactly(
    const Program& program, const Launch& launch, const Arguments& arguments,
    const std::function<bool(int64_t finished_blocks)>& should_stop);

struct HandoverLog {
  std::vector<Channel> channels;
  std::vector<WarpLog> warps;
  uint32_t blocks = 1;
};
// With the rest of its cluster, where they signal each other. A long block is followed only in
// part.
HandoverLog follow_block(LaunchState& state, int64_t block);

// On the buffers as they were filled or, with `is_relaunch`, as its own first run leaves them.
BlockResult run_sample(LaunchState& state, int64_t block, bool is_relaunch,
                       const RunOptions& options = {});

}  // namespace wavecast::internal::trace

// BlockRun's barriers. A barrier is looked at only when no thread that is awake can go on.
#include "model/execute/block_run.hpp"

namespace wavecast::internal::execution {

uint64_t BlockRun::barrier_operand(const Path& path, size_t input) {
  const Operation& barrier = *code_.blocks[path.block].last;
  const size_t operands = barrier.inputs.size() - (barrier.instruction->has(Modifier::red) ? 1 : 0);
  if (input >= operands) return 0;
  const auto warp = static_cast<uint32_t>(
      std::ranges::find_if(path.masks, [](LaneMask mask) { return mask != 0; }) -
      path.masks.begin());
  return whole_block(top(), path.masks)
      .read(barrier.inputs[input], warp, static_cast<size_t>(std::countr_zero(path.masks[warp])));
}

void BlockRun::release(const std::function<bool(const Path&)>& is_released) {
  std::vector<Path>& paths = top().paths;
  const auto first = std::partition(paths.begin(), paths.end(), [&](const Path& path) {
    return !path.is_at_barrier || !is_released(path);
  });
  uint64_t votes = 0;
  uint64_t voters = 0;
  const auto for_each_voter = [&](const auto& visit) {
    for (auto path = first; path != paths.end(); ++path) {
      const Operation& barrier = *code_.blocks[path->block].last;
      if (!barrier.instruction->has(Modifier::red)) continue;
      const Tile tile = whole_block(top(), path->masks);
      for_each_thread(path->masks,
                      [&](uint32_t warp, size_t lane) { visit(barrier, tile, warp, lane); });
    }
  };
  for_each_voter([&](const Operation& barrier, const Tile& tile, uint32_t warp, size_t lane) {
    ++voters;
    votes += (tile.read(barrier.inputs.back(), warp, lane) ^
              (barrier.instruction->inputs.back().negated ? 1 : 0)) &
             1;
  });
  for_each_voter([&](const Operation& barrier, const Tile& tile, uint32_t warp, size_t lane) {
    const bool holds = barrier.instruction->has(Modifier::bit_and) ? votes == voters : votes > 0;
    tile.write(barrier.result, warp, lane,
               barrier.instruction->has(Modifier::popc) ? votes
               : holds                                  ? 1
                                                        : 0);
  });
  // Each is taken off before it goes on, as it may join another.
  for (auto left = paths.end() - first, kept = first - paths.begin(); left > 0; --left) {
    const Path path = paths[static_cast<size_t>(kept)];
    paths.erase(paths.begin() + kept);
    go(program_.blocks[path.block].next, path.masks);
  }
}

bool BlockRun::open_barrier(bool others_can_run) {
  const auto is_of_block = [&](const Path& path) {
    return path.is_at_barrier && code_.blocks[path.block].last->instruction->op == Op::bar;
  };
  const std::vector<Path>& paths = top().paths;
  for (const Path& waiting : paths) {
    const uint64_t needed_warps =
        is_of_block(waiting) ? barrier_operand(waiting, 1) / warp_lanes : 0;
    if (needed_warps == 0) continue;
    const uint64_t barrier = barrier_operand(waiting, 0);
    const auto is_there = [&](const Path& path) {
      return is_of_block(path) && barrier_operand(path, 0) == barrier;
    };
    LaneMask warps = 0;
    for (const Path& path : paths) {
      for (uint32_t warp = 0; warp < warps_ && is_there(path); ++warp)
        warps |= (path.masks[warp] != 0 ? 1U : 0U) << warp;
    }
    uint64_t& arrived = arrived_warps_[barrier % arrived_warps_.size()];
    const uint64_t missing =
        needed_warps -
        std::min<uint64_t>(needed_warps, static_cast<uint64_t>(std::popcount(warps)));
    if (arrived < missing) continue;
    arrived -= missing;
    release(is_there);
    return true;
  }
  if (others_can_run || std::ranges::none_of(paths, is_of_block)) return false;
  release(is_of_block);
  return true;
}

void BlockRun::pass_cluster_barrier() {
  if (depth_ > 0) release([](const Path&) { return true; });
}

}  // namespace wavecast::internal::execution

#include "model/trace/run/block.hpp"

#include <algorithm>
#include <deque>

#include "model/trace/run/warp.hpp"

namespace wavecast::trace {
namespace {

class BlockRun {
 public:
  BlockRun(LaunchState& state, GlobalMemory& global, int64_t block, bool may_leap)
      : state_(state),
        result_{block},
        memory_(state, global, block, result_.profile, result_.trail),
        context_{state, memory_, result_.profile, block_index(state.launch.grid, block), may_leap} {
    result_.profile.threads.resize(state.program.blocks.size());
  }

  bool has_leapt() const { return context_.has_leapt; }

  BlockResult run() {
    for (size_t first = 0; first < static_cast<size_t>(state_.launch.block.count());
         first += warp_lanes)
      warps_.emplace_back(context_, first);
    while (!std::ranges::all_of(warps_, &Warp::finished)) {
      Warp* next = nullptr;
      for (Warp& warp : warps_) {
        if ((next == nullptr || warp.clocks().sectors < next->clocks().sectors) && warp.can_run())
          next = &warp;
      }
      if (next != nullptr) {
        next->run();
        if (context_.has_leapt) memory_.allow_strays();
      } else if (!open_barrier()) {
        report_standstill();
      }
    }
    close_phase(none, 1);
    for (Warp& warp : warps_)
      result_.trail.life = std::max(result_.trail.life, warp.clocks().sectors);
    result_.ticket = memory_.ticket();
    state_.effort += context_.effort;
    return std::move(result_);
  }

 private:
  void close_phase(uint32_t barrier, double weight) {
    Profile& profile = result_.profile;
    PhaseCounts& phase = profile.phases[barrier];
    phase.repeats += weight;
    const Warp* slowest =
        &*std::ranges::max_element(warps_, {}, [](Warp& warp) { return warp.interval().length; });
    for (Warp& warp : warps_) {
      Warp::Interval& interval = warp.interval();
      for (const uint32_t block : interval.blocks) {
        Visits& visits = phase.visits[block];
        visits.warps += interval.visits[block];
        if (&warp == slowest) visits.slowest += interval.visits[block];
        interval.visits[block] = 0;
      }
      profile.instructions += interval.instructions;
      if (&warp == slowest) profile.slowest_instructions += interval.length;
      interval.blocks.clear();
      interval.instructions = interval.length = 0;
    }
  }

  bool open_barrier() {
    std::vector<std::pair<Warp*, Warp::Arrival>> waiting;
    uint64_t live_threads = 0;
    for (Warp& warp : warps_) {
      for (const Warp::Arrival& arrival : warp.take_arrivals())
        arrived_threads_[arrival.barrier] += warp_lanes;
      if (const std::optional<Warp::Arrival> arrival = warp.waiting_at())
        waiting.emplace_back(&warp, *arrival);
      if (!warp.finished()) live_threads += warp_lanes;
    }
    for (const auto& [first, wanted] : waiting) {
      uint64_t threads = 0;
      uint64_t votes = 0;
      uint64_t voters = 0;
      double weight = 0;
      double time = 0;
      for (const auto& [warp, arrival] : waiting) {
        if (arrival.barrier != wanted.barrier) continue;
        threads += warp_lanes;
        votes += static_cast<uint64_t>(std::popcount(arrival.votes));
        voters += static_cast<uint64_t>(std::popcount(arrival.lanes));
        weight = std::max(weight, warp->weight());
        time = std::max(time, warp->clocks().sectors);
      }
      uint64_t& arrived = arrived_threads_[wanted.barrier];
      const uint64_t needed = wanted.threads.value_or(live_threads);
      if (threads + arrived < needed && threads < live_threads) continue;
      arrived -= std::min(arrived, needed - std::min(needed, threads));
      close_phase(wanted.instruction, weight);
      for (const auto& [warp, arrival] : waiting) {
        if (arrival.barrier != wanted.barrier) continue;
        warp->clocks().sectors = time;
        warp->pass_barrier(votes, voters);
      }
      context_.effort += static_cast<double>(4 * warps_.size());
      return true;
    }
    return false;
  }

  [[noreturn]] void report_standstill() {
    uint32_t barrier = 0;
    for (const Warp& warp : warps_) {
      if (const std::optional<Warp::Arrival> arrival = warp.waiting_at())
        barrier = arrival->instruction;
      const std::optional<uint32_t> loop = warp.stalled_loop();
      if (!loop) continue;
      const LoopFacts& facts = state_.loops[*loop];
      if (!facts.polls || !facts.reads_global)
        throw state_.fault(facts.instruction, "this loop never ends",
                           "Check its condition, and the arguments and fills that it depends on.");
      state_.add_caveat(Caveat::Kind::waits_for_others, facts.instruction);
      throw TraceStopped();
    }
    throw state_.fault(barrier, "too few threads ever reach this barrier",
                       "Check the block's size against the barrier's count.");
  }

  LaunchState& state_;
  BlockResult result_;
  BlockMemory memory_;
  BlockContext context_;
  std::deque<Warp> warps_;
  std::array<uint64_t, 16> arrived_threads_{};
};

}  // namespace

std::array<int64_t, 3> block_index(const Shape& grid, int64_t block) {
  return {block % grid.x, block / grid.x % grid.y, block / grid.x / grid.y};
}

BlockResult run_block(LaunchState& state, GlobalMemory& memory, int64_t block) {
  if (state.exact) return BlockRun(state, memory, block, false).run();
  GlobalMemory untouched = memory;
  BlockRun quick(state, memory, block, true);
  try {
    return quick.run();
  } catch (const Error& fault) {
    if (!quick.has_leapt()) throw;
    // A leap leaves some values behind, so the fault may be its doing.
    const size_t caveats = state.caveats.size();
    try {
      return BlockRun(state, untouched, block, false).run();
    } catch (const TraceStopped&) {
      state.caveats.resize(caveats);
      throw fault;
    }
  }
}

}  // namespace wavecast::trace

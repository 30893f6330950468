#include "model/trace/run/block.hpp"

#include <algorithm>
#include <deque>

#include "model/trace/run/warp.hpp"

namespace wavecast::internal::trace {
namespace {

uint8_t uses_wanted_for(Purpose purpose, const BlockGroup& group) {
  if (purpose == Purpose::record || purpose == Purpose::locate) return UINT8_MAX;
  return group.keeps_order ? for_control | for_handovers : for_control;
}

// With the block's rank in the addresses of its shared variables. Empty if they stay as they are.
std::vector<Lanes> constants_for(const Program& program, uint32_t rank) {
  std::vector<Lanes> constants;
  if (rank > 0) constants = program.constants;
  for (size_t i = 0; i < constants.size(); ++i) {
    const uint32_t variable = program.constant_variables[i];
    if (variable != none && program.variables[variable].variable.space == Space::shared)
      constants[i].fill(with_rank(constants[i][0], rank));
  }
  return constants;
}

class BlockRun {
 public:
  BlockRun(LaunchState& state, GlobalMemory& global, BlockGroup& group, int64_t block,
           const RunOptions& options)
      : state_(state),
        options_(options),
        result_{block},
        memory_(state, global, group, block, options_, result_.profile, result_.footprint),
        context_{state,
                 group,
                 memory_,
                 result_.profile,
                 options_,
                 block,
                 static_cast<uint32_t>(group.memories.size() - 1),
                 uses_wanted_for(options.purpose, group),
                 constants_for(state.program, state.shape.cluster_rank_of(block)),
                 std::vector<double>(state.loops.size())} {
    result_.profile.threads.resize(state.program.blocks.size());
    warps_.reserve(options_.only_warp ? 1 : state_.warps());
    for (size_t warp = 0; warp < state_.warps(); ++warp) {
      if (options_.only_warp.value_or(warp) == warp)
        warps_.emplace_back(context_, warp * warp_lanes);
    }
    context_.effort += effort_of::new_warp * static_cast<double>(warps_.size());
  }
  BlockRun(const BlockRun&) = delete;
  BlockRun& operator=(const BlockRun&) = delete;
  ~BlockRun() { state_.effort += context_.effort; }

  int64_t live_warps() const { return std::ranges::count(warps_, false, &Warp::finished); }
  BlockMemory& memory() { return memory_; }
  std::vector<Warp>& warps() { return warps_; }

  // Gives one warp its turn, or opens a barrier. False if all are waiting.
  bool advance() {
    Warp* next = nullptr;
    for (Warp& warp : warps_) {
      if ((next == nullptr || warp.clocks().sectors < next->clocks().sectors) && warp.can_run())
        next = &warp;
    }
    if (next == nullptr) return open_barrier();
    next->run();
    if (context_.group.has_skipped) memory_.allow_bad_addresses();
    return true;
  }

  BlockResult finish() {
    close_phase(none, 1);
    result_.warp_lengths.resize(state_.warps());
    for (size_t i = 0; i < warps_.size(); ++i) {
      result_.footprint.lifetime = std::max(result_.footprint.lifetime, warps_[i].clocks().sectors);
      result_.warp_lengths[options_.only_warp.value_or(i)] = warps_[i].length();
    }
    result_.effort = context_.effort;
    result_.ticket = memory_.ticket();
    return std::move(result_);
  }

  [[noreturn]] void report_deadlock() {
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
    for (Warp& warp : warps_) {
      if (!warp.async().is_waiting()) continue;
      state_.add_caveat(Caveat::Kind::endless_wait, warp.async().last_wait());
      throw TraceStopped();
    }
    throw state_.fault(barrier, "too few threads ever reach this barrier",
                       "Check the block's size against the barrier's count.");
  }

 private:
  void close_phase(uint32_t barrier, double weight) {
    if (options_.purpose == Purpose::follow) return;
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
      profile.length += interval.length;
      if (&warp == slowest) profile.slowest_length += interval.length;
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
      state_.has_warp_groups |= threads < live_threads;
      close_phase(wanted.instruction, weight);
      for (const auto& [warp, arrival] : waiting) {
        if (arrival.barrier != wanted.barrier) continue;
        warp->clocks().sectors = time;
        warp->pass_barrier(votes, voters);
      }
      Channels& channels = context_.group.channels;
      if (options_.purpose == Purpose::follow)
        channels.complete_round(
            channels.find(Channel::Kind::barrier, context_.rank, wanted.barrier));
      context_.effort += effort_of::barrier_per_warp * static_cast<double>(warps_.size());
      return true;
    }
    return false;
  }

  LaunchState& state_;
  RunOptions options_;
  BlockResult result_;
  BlockMemory memory_;
  BlockContext context_;
  std::vector<Warp> warps_;
  std::array<uint64_t, named_barriers> arrived_threads_{};  // By barrier.
};

// Blocks that take turns, so that they can wait for each other.
class GroupRun {
 public:
  // All but `chosen` run only as far as it needs them to, unless the run is exact.
  GroupRun(LaunchState& state, GlobalMemory& global, int64_t chosen, const RunOptions& options,
           std::vector<int64_t> blocks = {})
      : state_(state) {
    group_.keeps_order = options.purpose == Purpose::follow || state.exact ||
                         (state.waits_carry_values && !options.only_warp);
    if (blocks.empty())
      blocks = group_.keeps_order && state.signals_other_blocks ? state.shape.cluster_around(chosen)
                                                                : std::vector{chosen};
    for (const int64_t block : blocks) {
      RunOptions own = options;
      if (block != chosen && !state.exact && options.purpose != Purpose::follow)
        own.purpose = Purpose::estimate;
      runs_.emplace_back(state, global, group_, block, own);
      if (block == chosen) chosen_ = &runs_.back();
    }
  }

  bool has_skipped() const { return group_.has_skipped; }

  BlockResult run() {
    while (!group_.is_cut_short && live_warps() > 0) {
      bool has_moved = false;
      for (BlockRun& one : runs_) has_moved |= one.advance();
      if (has_moved || open_cluster_barrier() || release_pollers()) continue;
      std::ranges::find_if(runs_, [](const BlockRun& one) {
        return one.live_warps() > 0;
      })->report_deadlock();
    }
    return chosen_->finish();
  }

  HandoverLog log() {
    HandoverLog log = {group_.channels.all(), {}, static_cast<uint32_t>(runs_.size())};
    for (BlockRun& one : runs_) {
      for (Warp& warp : one.warps()) log.warps.push_back(std::move(warp.async().log()));
    }
    return log;
  }

 private:
  int64_t live_warps() const {
    int64_t warps = 0;
    for (const BlockRun& one : runs_) warps += one.live_warps();
    return warps;
  }

  bool open_cluster_barrier() {
    Channels& channels = group_.channels;
    if (channels.cluster_arrivals < live_warps()) return false;
    channels.cluster_arrivals = 0;
    channels.complete_round(channels.find(Channel::Kind::cluster_barrier, 0, 0));
    return true;
  }

  bool release_pollers() {
    const auto polls = [](BlockRun& one) { return one.memory().has_polled_others(); };
    if (!state_.published && std::ranges::any_of(runs_, polls)) learn_from_first_block();
    return std::ranges::count_if(runs_,
                                 [](BlockRun& one) { return one.memory().release_pollers(); }) > 0;
  }

  // It has no earlier block to wait for, so it shows what a finished one leaves behind.
  void learn_from_first_block() {
    state_.published.emplace();
    GlobalMemory memory(state_.buffers);
    GroupRun first(state_, memory, 0, {.purpose = Purpose::estimate});
    first.run();
    state_.published = first.chosen_->memory().published();
  }

  LaunchState& state_;
  BlockGroup group_;
  std::deque<BlockRun> runs_;
  BlockRun* chosen_ = nullptr;
};

// A judgement, so that even an exact run ends.
constexpr double exact_effort = 2e9;

void run_together(LaunchState& state, GlobalMemory& memory, const std::vector<int64_t>& blocks) {
  GroupRun(state, memory, blocks.front(),
           {.fast_forward = FastForward::never, .most_effort = exact_effort}, blocks)
      .run();
}

}  // namespace

std::vector<std::string> run_exactly(
    const Program& program, const Launch& launch, const Arguments& arguments,
    const std::function<bool(int64_t finished_blocks)>& should_stop) {
  constexpr size_t step = 32;  // The widest access. Nothing is costed, so it serves for every size.
  LaunchState state(program, launch, arguments, {warp_lanes, step, step, step, step},
                    Slice::everything);
  state.touch_room = 0;
  GlobalMemory memory(state.buffers);
  std::vector<std::vector<int64_t>> groups;
  for (int64_t block = 0; block < launch.grid.count(); ++block) {
    if (state.shape.cluster_rank_of(block) != 0) continue;
    if (groups.empty() || !launch.options.cooperative) groups.emplace_back();
    std::ranges::copy(state.shape.cluster_around(block), std::back_inserter(groups.back()));
  }
  try {
    int64_t finished = 0;
    for (const std::vector<int64_t>& blocks : groups) {
      if (should_stop(finished)) return {};
      run_together(state, memory, blocks);
      finished += std::ssize(blocks);
    }
  } catch (const TraceStopped&) {
    const Caveat& cause = state.caveats.back();
    throw Error(text("{}:{}", cause.source->file, cause.source->line),
                text("the interpreter cannot go past this {}", cause.subject), "Run it on a GPU.",
                Error::Kind::environment);
  }
  std::vector<std::string> contents;
  for (size_t i = 0; i < program.global_variables + arguments.buffers.size(); ++i) {
    std::string& bytes = contents.emplace_back(state.buffers[i].bytes(), '\0');
    for (size_t at = 0; at < bytes.size(); at += step)
      memory.read(
          buffer_address(i) + at,
          std::as_writable_bytes(std::span(bytes)).subspan(at, std::min(step, bytes.size() - at)));
  }
  return contents;
}

HandoverLog follow_block(LaunchState& state, int64_t block) {
  GlobalMemory memory(state.buffers);
  GroupRun group(state, memory, block,
                 {.purpose = Purpose::follow, .fast_forward = state.fast_forward});
  group.run();
  return group.log();
}

BlockResult run_block(LaunchState& state, GlobalMemory& memory, int64_t block, RunOptions options) {
  if (options.fast_forward == FastForward::any) options.fast_forward = state.fast_forward;
  if (options.fast_forward == FastForward::never)
    return GroupRun(state, memory, block, options).run();
  GlobalMemory untouched = memory;
  GroupRun quick(state, memory, block, options);
  try {
    return quick.run();
  } catch (const Error& fault) {
    if (!quick.has_skipped()) throw;
    // Fast-forwarding leaves some values behind, so the fault may be its doing.
    const size_t caveats = state.caveats.size();
    try {
      options.fast_forward = FastForward::never;
      return GroupRun(state, untouched, block, options).run();
    } catch (const TraceStopped&) {
      state.caveats.resize(caveats);
      throw fault;
    }
  }
}

BlockResult run_sample(LaunchState& state, int64_t block, bool is_relaunch,
                       const RunOptions& options) {
  GlobalMemory memory(state.buffers);
  if (is_relaunch) {
    run_block(state, memory, block, options);
    memory.start_next_launch();
  }
  return run_block(state, memory, block, options);
}

}  // namespace wavecast::internal::trace

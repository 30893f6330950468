#include "model/execute/block_run.hpp"

#include "model/execute/vectors.hpp"

namespace wavecast::internal::execution {
namespace {

// Judgements: the basic blocks in a turn, the rounds of a polling loop before other warps go first,
// and the fruitless turns before the other lanes of its own warps do.
constexpr int steps_per_turn = 4096;
constexpr uint32_t polls_before_resting = 4;
constexpr uint32_t turns_before_parting = 8;
constexpr uint64_t least_window_bytes = 64;
constexpr uint64_t stack_gap_bytes = 64;  // Keeps threads' stacks out of each other's cache sets.

Window window_over(std::vector<std::byte>& bytes) {
  bytes.resize(std::bit_ceil(std::max<uint64_t>(bytes.size(), least_window_bytes)));
  return {0, bytes.size(), bytes.data()};
}

}  // namespace

BlockRun::BlockRun(const KernelCode& code, LaunchInputs& inputs, const LaunchShape& shape)
    : code_(code),
      program_(code.program),
      shape_(shape),
      warps_(code.warps),
      shared_(shape.shared_bytes),
      state_{program_, inputs} {
  for (uint32_t warp = 0; warp < warps_; ++warp)
    present_[warp] = static_cast<LaneMask>(low_bits(
        all_lanes, static_cast<unsigned>(shape.block.count()) - warp * unsigned{warp_lanes}));
  const uint64_t stack_bytes = code.stack_bytes == 0 ? 0 : std::bit_ceil(code.stack_bytes);
  local_.resize(stack_bytes == 0 ? 0 : warps_ * warp_lanes * (stack_bytes + stack_gap_bytes));
  const auto set = [&](Space space, const Window& window) {
    state_.windows[static_cast<size_t>(space)] = window;
  };
  set(Space::global, inputs.global);
  set(Space::shared, window_over(shared_));
  set(Space::constant, {0, inputs.constants.size(), inputs.constants.data()});
  set(Space::param, {0, inputs.parameters.size(), inputs.parameters.data()});
  set(Space::local, {0, stack_bytes, local_.data(), stack_bytes + stack_gap_bytes});
  set(Space::frame, state_.window(Space::local));
  merges_[0].run = merging_handler(sizeof(uint32_t));
  merges_[1].run = merging_handler(sizeof(uint64_t));
}

void BlockRun::start(int64_t block, std::vector<std::byte*> cluster_shared) {
  state_.block = block;
  state_.cluster_shared = std::move(cluster_shared);
  state_.rank = state_.cluster_shared.empty() ? 0 : shape_.cluster_rank_of(block);
  depth_ = resting_warps_ = polls_ = idle_turns_ = 0;
  arrived_warps_ = {};
  push_frame(0, present_, nullptr);
}

bool BlockRun::is_empty(const Masks& masks) const {
  LaneMask any = 0;
  for (uint32_t warp = 0; warp < most_warps; ++warp) any |= masks[warp];
  return any == 0;
}

bool BlockRun::is_everyone(const Masks& masks) {
  LaneMask missing = 0;
  for (uint32_t warp = 0; warp < most_warps; ++warp) missing |= masks[warp] ^ top().live[warp];
  return missing == 0;
}

void BlockRun::go(uint32_t block, const Masks& masks, bool is_at_barrier) {
  if (block == none || is_empty(masks)) return;
  for (Path& path : top().paths) {
    if (path.block != block || path.is_at_barrier || is_at_barrier) continue;
    WAVECAST_INDEPENDENT_ROUNDS
    for (uint32_t warp = 0; warp < most_warps; ++warp) path.masks[warp] |= masks[warp];
    return;
  }
  top().paths.emplace_back(block, is_at_barrier, masks);
}

bool BlockRun::take_next_path() {
  std::vector<Path>& paths = top().paths;
  const auto take_awake_part = [&](const Path& path) {
    current_.block = path.block;
    std::memcpy(&current_.masks, &path.masks, sizeof(Masks));
    for_each_lane(resting_warps_, [&](size_t warp) { current_.masks[warp] = 0; });
    return &current_.masks;
  };
  // A lane may be waiting for another of its own warp. That one then goes on alone, as far as it
  // can.
  const bool parts = idle_turns_ >= turns_before_parting;
  Path* chosen = nullptr;
  for (Path& path : paths) {
    if (path.is_at_barrier || (resting_warps_ != 0 && is_empty(*take_awake_part(path)))) continue;
    if (parts && code_.blocks[path.block].needs_whole_warp) continue;
    if (chosen == nullptr || (path.block < chosen->block) != parts) chosen = &path;
  }
  if (parts) {
    idle_turns_ = 0;
    if (chosen == nullptr) return take_next_path();
  }
  if (chosen == nullptr) return false;
  take_awake_part(*chosen);
  if (resting_warps_ != 0) {
    for (uint32_t warp = 0; warp < warps_; ++warp) chosen->masks[warp] &= ~current_.masks[warp];
    if (!is_empty(chosen->masks)) return true;
  }
  // No two that can run are at one place, so their order does not matter.
  if (chosen != &paths.back()) *chosen = paths.back();
  paths.pop_back();
  return true;
}

void BlockRun::run_operations(const std::vector<Operation>& operations, const Tile& tile,
                              bool is_whole) {
  std::array<LaneMask, tile_warps> guarded_masks;
  const Tile guarded = {tile.frame, tile.first_warp, tile.warps, guarded_masks.data(), state_};
  for (const Operation& operation : operations) {
    const Tile* own = &tile;
    if (operation.guard) {
      test_lanes_(*operation.guard, tile, guarded_masks.data());
      for (uint32_t warp = 0; warp < tile.warps; ++warp)
        guarded_masks[warp] = tile.masks[warp] & (operation.is_guard_negated ? ~guarded_masks[warp]
                                                                             : guarded_masks[warp]);
      own = &guarded;
    }
    if (!operation.is_lanewise || !operation.keeps_idle_lanes || (is_whole && own == &tile)) {
      operation.run(operation, *own);
      continue;
    }
    // It is worked out to one side, and then its active lanes are copied.
    Operation& merge = merges_[operation.result.lane_bytes / sizeof(uint64_t)];
    merge.first_inputs = operation.first_inputs;
    merge.immediate = operation.immediate;
    merge.result = code_.functions[top().function].scratch;
    operation.run(merge, tile);
    merge.first_inputs[0] = std::exchange(merge.result, operation.result);
    merge.run(merge, *own);
  }
}

void BlockRun::run_path(const Path& path) {
  Frame& frame = top();
  const BlockCode& code = code_.blocks[path.block];
  const Operation* last = code.last ? &*code.last : nullptr;
  const bool is_conditional = last != nullptr && last->guard;
  Masks& truth = truth_;
  for (uint32_t first = 0, end = 0; first < warps_ && (is_conditional || !code.operations.empty());
       first = std::max(end, first + 1)) {
    bool is_whole = true;
    for (end = first; end < std::min(warps_, first + tile_warps) && path.masks[end] != 0; ++end)
      is_whole &= path.masks[end] == frame.live[end];
    if (end == first) continue;
    const Tile tile = {frame.bytes(), first, end - first, &path.masks[first], state_};
    run_operations(code.operations, tile, is_whole);
    if (is_conditional) test_lanes_(*last->guard, tile, &truth[first]);
  }
  if (code.ends_polling_loop && ++polls_ % polls_before_resting == 0) {
    for (uint32_t warp = 0; warp < warps_; ++warp)
      resting_warps_ |= (path.masks[warp] != 0 ? 1U : 0U) << warp;
  }
  const uint32_t next = program_.blocks[path.block].next;
  if (last == nullptr) return go(next, path.masks);
  if (!is_conditional) return leave(path.block, path.masks);
  const LaneMask flip = last->is_guard_negated ? all_lanes : 0;
  Masks others;
  WAVECAST_INDEPENDENT_ROUNDS
  for (uint32_t warp = 0; warp < most_warps; ++warp) {
    others[warp] = path.masks[warp] & ~(truth[warp] ^ flip);
    truth[warp] = path.masks[warp] ^ others[warp];
  }
  go(next, others);
  if (last->instruction->op == Op::bra) return go(program_.blocks[path.block].targets[0], truth);
  if (!is_empty(truth)) leave(path.block, truth);
}

void BlockRun::leave(uint32_t block, const Masks& taken) {
  const BasicBlock& code = program_.blocks[block];
  const Operation& last = *code_.blocks[block].last;
  const Instruction& instruction = *last.instruction;
  switch (instruction.op) {
    case Op::bra: return go(code.targets[0], taken);
    case Op::brx:
      return for_each_thread(taken, [&](uint32_t warp, size_t lane) {
        Masks one{};
        one[warp] = 1U << lane;
        go(code.targets[whole_block(top(), taken).read(last.inputs[0], warp, lane) %
                        code.targets.size()],
           one);
      });
    case Op::bar:
      // With every thread here, a plain barrier has nothing to wait for.
      if (last.inputs.size() == 1 && depth_ == 1 && is_everyone(taken)) return go(code.next, taken);
      if (!instruction.has(Modifier::arrive)) return go(block, taken, true);
      arrived_warps_[barrier_operand({block, true, taken}, 0) % arrived_warps_.size()] +=
          most_warps - static_cast<uint64_t>(std::ranges::count(taken, 0U));
      return go(code.next, taken);
    case Op::cluster_wait: return go(block, taken, true);
    case Op::call: return call(last, taken);
    case Op::trap: throw state_.fault(instruction, "traps");
    default: break;
  }
  const LaneMask returns = instruction.op == Op::ret && depth_ > 1 ? all_lanes : 0;
  Frame& frame = top();
  WAVECAST_INDEPENDENT_ROUNDS
  for (uint32_t warp = 0; warp < most_warps; ++warp) {
    frame.returned[warp] |= taken[warp] & returns;
    frame.live[warp] &= ~taken[warp] | returns;
  }
}

BlockRun::Status BlockRun::advance() {
  Status status = Status::running;
  Versions<advance_of>::best()(*this, status);
  return status;
}

BlockRun::Status BlockRun::take_turn() {
  for (int step = 0; step < steps_per_turn; ++step) {
    if (depth_ == 0) return Status::finished;
    if (!top().waiting_calls.empty()) {
      const auto [operation, masks] = top().waiting_calls.back();
      top().waiting_calls.pop_back();
      call(*operation, masks);
    } else if (top().paths.empty()) {
      pop_frame();
    } else if (take_next_path()) {
      run_path(current_);
    } else if (const bool polls = !std::ranges::all_of(top().paths, &Path::is_at_barrier);
               !open_barrier(polls)) {
      resting_warps_ = 0;
      ++idle_turns_;
      return polls ? Status::polling : Status::at_cluster_barrier;
    }
  }
  return Status::running;
}

}  // namespace wavecast::internal::execution

// Runs one block at a time. Its threads take turns by their place in the code, and those furthest
// behind go first, so that they come together again.
#pragma once

#include <deque>

#include "model/execute/kernel_code.hpp"

namespace wavecast::internal::execution {

class BlockRun {
 public:
  BlockRun(const KernelCode& code, LaunchInputs& inputs, const LaunchShape& shape);

  void start(int64_t block, std::vector<std::byte*> cluster_shared);

  enum class Status { running, polling, at_cluster_barrier, finished };  // The busiest first.
  // For a bounded time.
  Status advance();
  void pass_cluster_barrier();

  std::byte* shared_memory() { return shared_.data(); }

 private:
  struct Path {
    uint32_t block = 0;  // The next to run. At a barrier, the one that ends in it.
    bool is_at_barrier = false;
    alignas(64) Masks masks;

    Path(uint32_t at, bool waits, const Masks& lanes)
        : block(at), is_at_barrier(waits), masks(lanes) {}
  };
  struct alignas(64) CacheLine {
    std::array<std::byte, 64> bytes;
  };
  struct Frame {
    uint32_t function = none;
    std::vector<CacheLine> lines;
    std::vector<Path> paths;
    std::vector<std::pair<const Operation*, Masks>> waiting_calls;
    Masks live{};  // Lanes whose registers matter.
    Masks returned{};
    uint64_t base = 0;  // In local memory.
    const Operation* call = nullptr;

    std::byte* bytes() { return lines.front().bytes.data(); }
  };

  Frame& top() { return *top_; }
  Tile whole_block(Frame& frame, const Masks& masks) {
    return {frame.bytes(), 0, warps_, masks.data(), state_};
  }
  bool is_empty(const Masks& masks) const;
  bool is_everyone(const Masks& masks);
  template <class Visit>
  void for_each_thread(const Masks& masks, const Visit& visit) const {
    for (uint32_t warp = 0; warp < warps_; ++warp)
      for_each_lane(masks[warp], [&](size_t lane) { visit(warp, lane); });
  }

  // Masks are as wide as the vector units too.
  static void advance_of(BlockRun& run, Status& status) { status = run.take_turn(); }
  Status take_turn();
  void go(uint32_t block, const Masks& masks, bool is_at_barrier = false);
  // Into `current_`. False if none can run.
  bool take_next_path();
  void run_path(const Path& path);
  void run_operations(const std::vector<Operation>& operations, const Tile& tile, bool is_whole);
  void leave(uint32_t block, const Masks& taken);

  // These are in barriers.cpp.
  uint64_t barrier_operand(const Path& path, size_t input);
  [[gnu::noinline]] bool open_barrier(bool others_can_run);
  void release(const std::function<bool(const Path&)>& is_released);

  // These are in frames.cpp.
  void push_frame(uint32_t function, const Masks& masks, const Operation* call);
  void fill(Frame& frame, const Place& place, const auto& value_of_thread);
  [[gnu::noinline]] void pop_frame();
  [[gnu::noinline]] void call(const Operation& operation, const Masks& masks);
  void call_built_in(const Operation& operation, const std::string& name, const Masks& masks);
  std::byte* slot_of(Frame& frame, const Slot& slot, const Place* place, uint32_t warp,
                     size_t lane);
  void copy_slot(Frame& from, const Slot& source, const Place* source_place, Frame& to,
                 const Slot& target, const Place* target_place, const Masks& masks);
  const Place* place_in_call(const Operation& operation, const std::vector<Slot>& slots,
                             size_t index) const;

  const KernelCode& code_;
  const Program& program_;
  const LaunchShape& shape_;
  uint32_t warps_;
  Masks present_{};
  std::vector<std::byte> shared_;
  std::vector<std::byte> local_;
  BlockState state_;
  LaneTest test_lanes_ = lane_test();
  std::array<Operation, 2> merges_;  // Of narrow lanes, and of wide ones.
  std::deque<Frame> frames_;         // Those beyond the depth are kept to be used again.
  size_t depth_ = 0;
  Frame* top_ = nullptr;
  Path current_ = {0, false, {}};
  alignas(64) Masks truth_{};   // Of the condition that ends it.
  LaneMask resting_warps_ = 0;  // They poll, and let the others go first.
  uint32_t polls_ = 0;
  uint32_t idle_turns_ = 0;
  std::array<uint64_t, 16> arrived_warps_{};  // By barrier, of those that did not wait.
};

}  // namespace wavecast::internal::execution

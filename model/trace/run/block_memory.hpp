// Executes the memory instructions of one block, and records them.
#pragma once

#include <set>

#include "model/trace/run/block_group.hpp"
#include "model/trace/run/global_memory.hpp"
#include "model/trace/run/launch_state.hpp"
#include "model/trace/run/lock_tracker.hpp"
#include "model/trace/run/recorder.hpp"

namespace wavecast::internal::trace {

// Each thread's local memory, grown as it is written.
using LocalMemory = std::array<std::vector<std::byte>, warp_lanes>;

struct WarpAccess {
  uint32_t instruction;
  Step step;
  size_t first_thread;
  double weight;
  Clocks& clocks;
  LocalMemory& local;
  uint64_t local_bytes;  // In use.
  bool moves_data;       // Its values are wanted.

  // The instruction's first, second or third.
  uint64_t address(size_t which, size_t lane) const {
    return step.in(step.instruction.address_inputs[which])[lane] +
           static_cast<uint64_t>(step.instruction.offsets[which]);
  }
};

class BlockMemory {
 public:
  BlockMemory(LaunchState& state, GlobalMemory& global, BlockGroup& group, int64_t block,
              const RunOptions& options, Profile& profile, Footprint& footprint);

  // Gives the effort that it took.
  double execute(const WarpAccess& access);

  LockTracker& locks() { return locks_; }
  // One lane's bulk copy, to these blocks if it goes to shared memory. Gives its bytes.
  uint64_t copy_in_bulk(const WarpAccess& access, size_t lane, std::span<const uint32_t> ranks,
                        double& effort);
  // An operand of a product.
  uint64_t read_shared(const WarpAccess& access, uint64_t address, uint32_t bytes);
  // The block of the group that holds a shared address. This one stands in for any that is not run.
  uint32_t owner_of(const WarpAccess& access, uint64_t address) const;
  // For a block whose warps all poll global memory: does what the blocks that are not run would do
  // to end that. False if that is unknown.
  bool release_pollers();
  // By buffer: what it last stored for others to see.
  const std::map<size_t, std::vector<std::byte>>& published() const { return published_; }
  bool has_polled_others() const { return !polled_.empty(); }
  // Some values are guesses from here on, so an address that came from data may be out of bounds.
  void allow_bad_addresses() { guessing_ = true; }
  // The atomic that tells this block its place among the others, if any.
  std::optional<uint32_t> ticket() const { return ticket_; }

 private:
  // Lanes whose addresses lie in one space. Shared and local addresses are offsets.
  struct Part {
    Space space = Space::global;
    Lanes addresses;
    LaneMask mask = 0;
    uint32_t bytes = 0;
    bool is_remote =
        false;  // In another block's shared memory. Its addresses then keep their rank.
  };
  Lanes addresses_of(const WarpAccess& access, size_t which) const;
  template <class Visit>
  void for_each_part(const WarpAccess& access, Space space, const Lanes& addresses, LaneMask mask,
                     uint32_t bytes, const Visit& visit);
  bool holds(const WarpAccess& access, const Part& part, uint64_t address) const;
  void check(const WarpAccess& access, Part& part) const;
  Error bad_access(const WarpAccess& access, const Part& part, size_t lane) const;
  void record(const WarpAccess& access, const Part& part);

  void read(const WarpAccess& access, Space space, size_t lane, uint64_t address,
            std::span<std::byte> to);
  void write(const WarpAccess& access, Space space, size_t lane, uint64_t address,
             std::span<const std::byte> from);
  uint64_t read_value(const WarpAccess& access, Space space, size_t lane, uint64_t address,
                      uint32_t bytes);
  void write_value(const WarpAccess& access, Space space, size_t lane, uint64_t address,
                   uint32_t bytes, uint64_t value);

  void load_or_store(const WarpAccess& access, const Part& part);
  void atomic(const WarpAccess& access, const Part& part);
  uint64_t swap(const WarpAccess& access, const Part& part, size_t lane);
  void let_others_count(const WarpAccess& access, const Part& part, int64_t blocks);
  void copy(const WarpAccess& access);
  void move_matrices(const WarpAccess& access, const Part& part);
  void move_fragment(const WarpAccess& access);
  void publish(uint64_t address, std::span<const std::byte> value);
  void lay_out_look_back(size_t first_thread);
  int64_t look_back_steps(size_t polled_words, size_t buffer) const;
  void note_polling(const WarpAccess& access, const Part& part);
  void pass_grid_barrier(uint32_t instruction, double weight);
  BlockMemory& holder_of(uint64_t& address);
  void skip_write(uint64_t address, uint64_t bytes);
  AccessTime time_of(const WarpAccess& access) const;
  bool locate(uint64_t address);
  // These are in tile_access.cpp.
  TensorMap read_tensor_map(const WarpAccess& access, uint64_t address);
  void change_tensor_map(const WarpAccess& access, size_t lane);
  void move_row(const WarpAccess& access, uint64_t other, uint64_t shared, uint64_t bytes,
                const TensorMap& map);
  void access_texture(const WarpAccess& access);

  LaunchState& state_;
  GlobalMemory& global_;
  BlockGroup& group_;
  uint32_t rank_;  // In the group.
  uint32_t cluster_rank_;
  int64_t block_;
  Purpose purpose_;
  std::vector<uint32_t> unlocated_;  // Buffers.
  int refusals_left_;
  Profile& profile_;
  Footprint& footprint_;
  Recorder recorder_;
  LockTracker locks_;
  std::vector<std::byte> shared_;  // Grown as it is written.
  std::vector<uint8_t>
      skipped_;  // By word of it: whether it lacks a write that the slice left out.
  uint16_t grid_barriers_ = 0;
  struct Poll {
    uint32_t instruction = none;
    double weight = 0;
  };
  Poll poll_;
  std::vector<uint64_t> polled_;  // By the last synchronising load from global memory.
  std::map<size_t, std::vector<uint64_t>> polled_by_warp_;
  std::map<size_t, uint64_t> first_polled_;  // By warp, in a look-back.
  std::map<uint64_t, uint64_t>
      added_;  // By address: the sum of its atomics that others have yet to match.
  std::map<size_t, std::vector<std::byte>> published_;
  std::map<size_t, int> flag_buffers_;  // With the lanes of a warp that write a flag there.
  bool guessing_ = false;
  std::optional<uint32_t> ticket_;
  double effort_ = 0;
};

// An atomic's new value.
uint64_t atomic_result(const Instruction& instruction, uint64_t old, uint64_t operand,
                       uint64_t replacement);

}  // namespace wavecast::internal::trace

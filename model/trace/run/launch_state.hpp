// All that the blocks of one launch have in common.
#pragma once

#include "model/kernel/description.hpp"
#include "model/trace/caveat.hpp"
#include "model/trace/chip.hpp"
#include "model/trace/run/loop_run.hpp"
#include "model/trace/run/specials.hpp"

namespace wavecast::internal::trace {

struct LaunchState {
  // With Slice::everything, no loop is cut short either.
  LaunchState(const Program& of_program, const Launch& of_launch, const Arguments& arguments,
              const MemoryGeometry& of_geometry, Slice slice, const Chip& of_chip = {});

  const Program& program;
  Launch launch;
  MemoryGeometry geometry;
  Chip chip;
  LaunchShape shape;
  Shape cluster;
  bool exact;
  bool is_recorded;  // Its arguments are a program's own, so stray accesses are left out.
  Dataflow flow;
  std::vector<LoopFacts> loops;
  std::vector<Spin> spins;
  bool spins_in_shared = false;
  std::vector<BufferRecipe> buffers;  // The module's variables, then the arguments'.
  std::vector<Texture> textures;      // A handle is an index into these, plus 1.
  std::vector<std::byte> parameters;
  std::vector<std::byte> constants;
  // By basic block, the instructions that the interpreter cannot leave out.
  std::vector<std::vector<uint32_t>> needed;
  std::vector<std::vector<uint32_t>> control_slice;
  std::vector<std::vector<uint32_t>> handover_slice;  // That, and all that handovers need.
  bool has_handovers = false;  // Beyond barriers for the block or the cluster.
  bool signals_other_blocks = false;
  bool waits_carry_values = false;   // What steers a warp may be ready only after a wait.
  bool hands_over_in_loops = false;  // The same, in every iteration.
  bool backs_off_by_clock = false;   // It reads the clock only while a wait keeps failing.
  // By warp, its special registers but for those that differ between blocks.
  std::vector<std::vector<Lanes>> specials;
  // By instruction: the width of the shared access that the assembler made of it, or 0.
  std::vector<uint8_t> sass_bytes;
  // By instruction: the waits for memory that the assembler put before it. The count wraps around.
  std::vector<uint8_t> batches;

  // These change as blocks run.
  std::vector<LoopHistory> histories;
  std::vector<bool> reached;  // By basic block.
  // Addresses of constant and global variables that the slice read, with the instruction.
  std::map<uint64_t, uint32_t> sliced_reads;
  FastForward fast_forward = FastForward::any;  // That this launch has been found to bear.
  bool has_warp_groups = false;                 // Some warps met at a barrier while others went on.
  // By buffer: the last value that the first block stores there for others to wait on.
  std::optional<std::map<size_t, std::vector<std::byte>>> published;
  // By instruction: warps that ran a division or a root, and those that took its slow path.
  struct SlowPathCounts {
    double all = 0;
    double slow = 0;
  };
  std::map<uint32_t, SlowPathCounts> slow_path_counts;  // Only an exact run has them.
  std::map<uint32_t, double> slow_path_shares;
  std::vector<Caveat> caveats;
  size_t touch_room = 1'500'000;  // First touches that may still be kept. A judgement.
  double effort = 0;              // In units of about one simple instruction.

  size_t warps() const { return specials.size(); }
  // A fill holds no surprises that a small sample would not show, but a user's file may.
  bool has_files() const {
    return std::ranges::any_of(buffers,
                               [](const BufferRecipe& one) { return one.contents != nullptr; });
  }
  uint64_t shared_bytes() const { return shape.shared_bytes; }
  bool holds_shared(uint64_t address, uint64_t bytes) const {
    if (cluster.count() == 1) return address + bytes <= shared_bytes();
    return rank_at(address) < cluster.count() &&
           low_bits(address, rank_shift) + bytes <= shared_bytes();
  }
  bool is_grid_barrier(uint64_t address) const {
    return shape.grid_barrier != 0 && buffer_at(address) == buffer_at(shape.grid_barrier);
  }
  bool has_caveat(Caveat::Kind kind) const {
    return std::ranges::count(caveats, kind, &Caveat::kind) > 0;
  }
  // Unless there is one of that kind and subject already.
  void add_caveat(Caveat::Kind kind, uint32_t instruction, std::string_view subject = {},
                  double amount = 0);
  // A fault of the kernel's, at the instruction's source line.
  Error fault(uint32_t instruction, std::string_view problem, std::string_view remedy) const;
};

// Thrown once a caveat says why the trace cannot go on.
struct TraceStopped : std::exception {};
// Thrown when the slice reads a tile that Slice::without_tiles left out.
struct TileNeeded : std::exception {};

}  // namespace wavecast::internal::trace

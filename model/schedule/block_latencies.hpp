// How long the blocks of a workload's kernels take, alone and beside each other.
#pragma once

#include <functional>
#include <map>

#include "model/schedule/sm_pool.hpp"
#include "model/schedule/workload.hpp"
#include "model/timing/solver.hpp"

namespace wavecast::internal {

// A kernel, with all that does not change while the workload runs.
struct PreparedKernel {
  BlockAllocation allocation;
  int64_t blocks = 0;
  double capacity = 0;            // Blocks that the empty chip holds.
  std::optional<BlockCost> cost;  // Of its average block. Absent for a fixed time.
  double fixed_ns = 0;
  double spread = 0;     // Of a fixed time, either way, as a share.
  double serial_ns = 0;  // After its other blocks have ended.
  struct Class {
    int64_t first_block;
    int64_t end_block;
    double density;
    double length;
  };
  std::vector<Class> classes;  // Empty if its blocks are alike.
  // Its cost while others bring so many bytes into L2 for each of its blocks. Empty if it has no
  // hits there to lose.
  std::function<BlockCost(double foreign_bytes)> crowded_cost;
  double copied_bytes = 0;  // By its one block, if it stands for a copy engine.

  bool is_uniform() const { return classes.empty() && spread == 0; }
  // Against the average block.
  double length_of(int64_t block) const;
};

// Of each kernel's data, what the others push out of the caches between its launches.
std::vector<double> evicted_shares(const Gpu& gpu, const std::vector<WorkloadKernel>& kernels);
inline bool is_mostly_evicted(double share) { return share > 0.5; }
// For an average launch of each kernel: earlier kernels' bytes that it must write back to DRAM.
std::vector<double> inherited_write_bytes(const Gpu& gpu, const Workload& workload);

// The workload's kernels, and after them one for each direction of copy. The GPU and the workload
// must outlive them. Throws for a kernel that cannot launch.
std::vector<PreparedKernel> prepare_kernels(const Gpu& gpu, const Workload& workload);

// With the chip to itself.
double copy_gb_per_s(const Gpu& gpu, Direction direction);

// How many of a kernel's blocks are on the chip, to within 1%.
struct ResidentBlocks {
  uint32_t kernel = 0;
  int level = 0;  // The rounded logarithm of their share of the most that it can have.
  int blocks_per_sm = 0;
  bool refilled = false;

  auto operator<=>(const ResidentBlocks&) const = default;
};

// The solver's answers. They hold for any workload with the same kernels, on the same GPU.
using LatencyCache = std::map<std::vector<ResidentBlocks>, std::vector<double>>;

class BlockLatencies {
 public:
  BlockLatencies(const Gpu& gpu, const std::vector<PreparedKernel>& kernels, LatencyCache& known)
      : gpu_(gpu), kernels_(kernels), known_(known) {}

  ResidentBlocks resident_blocks_of(uint32_t kernel, size_t blocks, bool refilled) const;
  // The latency of each one's average block.
  const std::vector<double>& latencies_ns(const std::vector<ResidentBlocks>& together);

 private:
  const BlockCost& crowded_cost(uint32_t kernel, double foreign_bytes);
  std::vector<SteadyState> solve_in_shared_cache(const std::vector<ResidentBlocks>& together,
                                                 std::vector<ResidentKernel> resident_kernels);

  const Gpu& gpu_;
  const std::vector<PreparedKernel>& kernels_;
  LatencyCache& known_;
  std::map<std::pair<uint32_t, int>, BlockCost> crowded_costs_;  // By kernel and rounded logarithm.
};

}  // namespace wavecast::internal

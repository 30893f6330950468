// The values of the special registers, such as %tid.x.
#pragma once

#include "model/trace/ptx/program.hpp"

namespace wavecast::internal::trace {

struct LaunchShape {
  LaunchShape(const Program& program, const Launch& launch, int64_t of_sms, uint64_t barrier);

  Shape grid, block, cluster;
  int64_t dynamic_shared_bytes;
  uint64_t own_shared_bytes;
  uint64_t shared_bytes;  // With the driver's reserve, where the kernel uses that.
  int64_t sms;
  uint64_t grid_barrier;  // The address of the driver's counter, in a cooperative launch.

  uint32_t cluster_rank_of(int64_t index) const;
  // The blocks of the cluster that holds this one, by rank.
  std::vector<int64_t> cluster_around(int64_t index) const;
  // 0 for the clock and the frame, which change as a thread runs.
  uint64_t value_of(Special special, int64_t index, int64_t thread) const;
};

std::array<int64_t, 3> block_index(const Shape& grid, int64_t block);

constexpr bool differs_by_thread(Special special) { return special <= Special::lanemask_gt; }
constexpr bool differs_by_block(Special special) {
  return (special >= Special::ctaid_x && special <= Special::smid) ||
         (special >= Special::cluster_ctarank && special <= Special::clusterid_z);
}

}  // namespace wavecast::internal::trace

#include "model/trace/run/specials.hpp"

#include "model/support/math.hpp"

namespace wavecast::internal::trace {
namespace {

// The hardware hands shared memory out in these units from sm_80 on, and lets a kernel run over
// into the rest of the last one.
constexpr uint64_t shared_unit_bytes = 128;
constexpr uint64_t shared_reserve_bytes = 1024;  // What CUDA reserves for each block.

int64_t side_of(const Shape& shape, size_t axis) {
  return axis == 0 ? shape.x : axis == 1 ? shape.y : shape.z;
}

int64_t signed_value_of(const LaunchShape& shape, Special special, int64_t block, int64_t thread) {
  using enum Special;
  size_t axis = 0;
  const auto is_axis_of = [&](Special x) {
    axis = static_cast<size_t>(special) - static_cast<size_t>(x);
    return axis < 3;
  };
  const auto place = [&] { return block_index(shape.grid, block)[axis]; };
  if (is_axis_of(tid_x)) return block_index(shape.block, thread)[axis];
  if (is_axis_of(ctaid_x)) return place();
  if (is_axis_of(ntid_x)) return side_of(shape.block, axis);
  if (is_axis_of(nctaid_x)) return side_of(shape.grid, axis);
  if (is_axis_of(cluster_ctaid_x)) return place() % side_of(shape.cluster, axis);
  if (is_axis_of(clusterid_x)) return place() / side_of(shape.cluster, axis);
  if (is_axis_of(cluster_nctaid_x)) return side_of(shape.cluster, axis);
  if (is_axis_of(nclusterid_x)) return side_of(shape.grid, axis) / side_of(shape.cluster, axis);
  const int64_t lane = thread % int64_t{warp_lanes};
  const int64_t own = int64_t{1} << lane;
  switch (special) {
    case laneid: return lane;
    case warpid: return thread / int64_t{warp_lanes};
    case lanemask_eq: return own;
    case lanemask_le: return 2 * own - 1;
    case lanemask_lt: return own - 1;
    case lanemask_ge: return ~(own - 1);
    case lanemask_gt: return ~(2 * own - 1);
    case smid: return block % shape.sms;  // The first wave is dealt out to the SMs in turn.
    case nsmid: return shape.sms;
    case dynamic_smem_size: return shape.dynamic_shared_bytes;
    case cluster_ctarank: return shape.cluster_rank_of(block);
    case cluster_nctarank: return shape.cluster.count();
    case is_explicit_cluster: return shape.cluster.count() > 1 ? 1 : 0;
    case envreg1: return static_cast<int64_t>(shape.grid_barrier >> 32);
    case envreg2: return static_cast<int64_t>(shape.grid_barrier & UINT32_MAX);
    case reserved_smem: return static_cast<int64_t>(shape.own_shared_bytes);
    default: return 0;
  }
}

}  // namespace

LaunchShape::LaunchShape(const Program& program, const Launch& launch, int64_t of_sms,
                         uint64_t barrier)
    : grid(launch.grid),
      block(launch.block),
      cluster(program.cluster.value_or(launch.options.cluster())),
      dynamic_shared_bytes(launch.options.dynamic_shared_bytes),
      own_shared_bytes(
          round_up(program.static_shared_bytes + static_cast<uint64_t>(dynamic_shared_bytes),
                   shared_unit_bytes)),
      shared_bytes(own_shared_bytes +
                   (program.reads(Special::reserved_smem) ? shared_reserve_bytes : 0)),
      sms(of_sms),
      grid_barrier(barrier) {}

std::array<int64_t, 3> block_index(const Shape& grid, int64_t block) {
  return {block % grid.x, block / grid.x % grid.y, block / grid.x / grid.y};
}

uint32_t LaunchShape::cluster_rank_of(int64_t index) const {
  const auto [x, y, z] = block_index(grid, index);
  return static_cast<uint32_t>(x % cluster.x +
                               cluster.x * (y % cluster.y + cluster.y * (z % cluster.z)));
}

std::vector<int64_t> LaunchShape::cluster_around(int64_t index) const {
  const auto offset_of = [&](int64_t rank) {
    const auto [x, y, z] = block_index(cluster, rank);
    return x + grid.x * (y + grid.y * z);
  };
  std::vector<int64_t> blocks;
  for (int64_t rank = 0; rank < cluster.count(); ++rank)
    blocks.push_back(index - offset_of(cluster_rank_of(index)) + offset_of(rank));
  return blocks;
}

uint64_t LaunchShape::value_of(Special special, int64_t index, int64_t thread) const {
  return static_cast<uint64_t>(signed_value_of(*this, special, index, thread));
}

}  // namespace wavecast::internal::trace

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
namespace cg = cooperative_groups;
__global__ void wide_tile(float* data) {
  auto tile = cg::tiled_partition<128>(cg::this_thread_block());
  data[blockIdx.x * blockDim.x + threadIdx.x] =
      cg::reduce(tile, data[blockIdx.x * blockDim.x + threadIdx.x], cg::greater<float>());
}

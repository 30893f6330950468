// Calls, control flow, every address space, and the block primitives of CUB and cooperative groups.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

namespace cg = cooperative_groups;

namespace tables {
__constant__ int given[16];
}
__constant__ short primes[6] = {2, 3, 5, 7, 11, -13};
__device__ int offsets[4] = {10, 20, 30, 40};
__device__ int* third_offset = offsets + 2;

struct Mixed {
  char tag;
  double scale;
  int parts[3];
};

__noinline__ __device__ Mixed reversed(Mixed m, const int* anywhere) {
  return {char(m.tag + 1), m.scale * 2, {m.parts[2], *anywhere, m.parts[0]}};
}
__noinline__ __device__ int fibonacci(int n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}
__noinline__ __device__ int twice(int x) { return 2 * x; }
__noinline__ __device__ int squared(int x) { return x * x; }
__device__ int (*operations[2])(int) = {twice, squared};

__device__ int collatz_steps(unsigned x) {
  int steps = 0;
  for (; x > 1; ++steps) {
    if (x % 2 == 0) {
      x /= 2;
      continue;
    }
    if (steps > 60) break;
    x = 3 * x + 1;
  }
  return steps;
}

__device__ int by_case(int x) {
  switch (x % 9) {
    case 0: return x / 7;
    case 1: return x ^ 0x55;
    case 2: x += 4; [[fallthrough]];
    case 3: return x % 13;
    case 4: return __popc(x);
    case 5: return collatz_steps(x % 50);
    case 7: return -x;
    default: return 1;
  }
}

extern "C" __global__ void language(Mixed mixed, const int* in, int* out, unsigned* totals) {
  using Reduce = cub::BlockReduce<int, 96>;
  using Scan = cub::BlockScan<int, 96>;
  using Sort = cub::BlockRadixSort<int, 96, 2>;
  __shared__ union {
    Reduce::TempStorage reduce;
    Scan::TempStorage scan;
    Sort::TempStorage sort;
  } room;
  __shared__ int lock, guarded;
  extern __shared__ int passed[];
  const int thread = threadIdx.x, x = in[blockIdx.x * 96 + thread];
  int* own = out + 20 * (blockIdx.x * 96 + thread);
  if (thread == 0) lock = guarded = 0;
  passed[thread] = x;
  *own++ = __syncthreads_count(x % 3 == 0) + 100 * __syncthreads_or(x == 7) +
           1000 * __syncthreads_and(x >= 0);

  int local[12];
  for (int i = 0; i < 12; ++i) local[i] = x * i;
  local[x % 12] += 5;
  const int* spaces[4] = {in + 1, passed + 3, local + x % 7, third_offset};
  const Mixed result = reversed(mixed, spaces[x % 4]);
  *own++ = result.tag + int(result.scale) + result.parts[0] + result.parts[1];
  *own++ = fibonacci(x % 7) + operations[x % 2](x);
  *own++ = by_case(x) + primes[x % 6] * tables::given[x % 16];

  const int sum = Reduce(room.reduce).Sum(x);
  *own++ = thread == 0 ? sum : 0;
  __syncthreads();
  Scan(room.scan).ExclusiveSum(x, *own++);
  __syncthreads();
  int keys[2] = {x, local[3] % 1000};
  Sort(room.sort).Sort(keys);
  *own++ = keys[0];
  *own++ = keys[1];

  const auto tile = cg::tiled_partition<8>(cg::this_thread_block());
  *own++ = cg::reduce(tile, x, cg::greater<int>());
  *own++ = cg::inclusive_scan(tile, x);
  *own++ = cg::labeled_partition(cg::tiled_partition<32>(cg::this_thread_block()), x % 3).size();

  while (atomicCAS(&lock, 0, 1) != 0) {
  }
  __threadfence_block();
  *(volatile int*)&guarded += x;
  __threadfence_block();
  atomicExch(&lock, 0);
  __syncthreads();
  *own++ = guarded;

  // One warp hands values to another through a named barrier.
  if (thread < 32) {
    passed[thread] = -x;
    asm volatile("bar.arrive 1, 64;" ::: "memory");
  } else if (thread < 64) {
    asm volatile("bar.sync 1, 64;" ::: "memory");
    *own = passed[63 - thread];
  }
  atomicAdd(&totals[x % 4], x);
  atomicMax(&totals[4], x);
  atomicXor(&totals[5], x);
}

// Threads add to `words` words of shared memory, a power of two. With SCATTERED they choose at
// random, and otherwise a warp's lanes take neighbouring words.
#include <type_traits>

using Word = std::conditional_t<BITS == 64, double, std::conditional_t<FLOATS, float, int>>;

__global__ void shared_sums(int rounds, int words, float* out) {
  __shared__ Word sums[4096];
  for (int i = threadIdx.x; i < words; i += blockDim.x) sums[i] = 0;
  __syncthreads();
  unsigned bits = (blockIdx.x * blockDim.x + threadIdx.x) * 2654435761u;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    bits = (bits ^ bits >> 15) * 2246822519u + 1;
    const unsigned at = SCATTERED ? bits >> 20 : threadIdx.x + round * 32;
    atomicAdd(sums + (at & words - 1), Word(round + 1));
  }
  __syncthreads();
  if (threadIdx.x == 0) out[blockIdx.x] = sums[0];
}

// Atomics on `words` words, a power of two. KIND 0 adds floats, 1 adds doubles, 2 adds integers,
// 3 compares and swaps, and 4 exchanges. SPREAD 0 gives a warp's lanes one word, 1 neighbouring
// words, and 2 any words.
#include <type_traits>

using Word = std::conditional_t<KIND == 0, float, std::conditional_t<KIND == 1, double, int>>;

template <class T>
__device__ int update(T* word, int value) {
  if constexpr (KIND == 3) return atomicCAS(word, -1, value);
  if constexpr (KIND == 4) return atomicExch(word, value);
  atomicAdd(word, T(value));
  return 0;
}

__global__ void global_sums(Word* data, int rounds, unsigned words) {
  const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned bits = (SPREAD == 2 ? thread : thread / 32) * 2654435761u;
  int seen = 0;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    bits = (bits ^ bits >> 15) * 2246822519u + 1;
    const unsigned at = SPREAD == 1 ? (bits >> 11) * 32 + thread % 32 : bits >> 6;
    seen += update(data + (at & words - 1), thread % 7);
  }
  if (seen == -1) *data = 0;
}

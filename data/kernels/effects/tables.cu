// Sweeps the first `words` words of a table in constant memory, a power of two. All lanes read the
// same word, and warps start `apart` words from each other. With INDEXED, the compiler cannot tell
// that the lanes agree.
__constant__ float table[16384];

__global__ void tables(int rounds, int words, int apart, float* out) {
  const int start = INDEXED ? threadIdx.x / 32 * apart : blockIdx.x / 132 * apart;
  float sums[4] = {1, 2, 3, 1.0f * threadIdx.x};
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    const int at = start + round * 16 & words - 16;
#pragma unroll
    for (int i = 0; i < 16; ++i) {
#pragma unroll
      for (int step = 0; step < STEPS; ++step) sums[i % 4] = sums[i % 4] * table[at + i] + 1;
    }
  }
  out[blockIdx.x * blockDim.x + threadIdx.x] = sums[0] + sums[1] + sums[2] + sums[3];
}

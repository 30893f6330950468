#include <cuda_fp16.h>

__device__ float warp_sum(float v) {
  for (int d = 16; d > 0; d /= 2) v += __shfl_xor_sync(~0u, v, d);
  return v;
}

// A warp to each row of halves, read in pairs.
extern "C" __global__ void rms_norm(int rows, int pairs, const half2* in, const half2* scale,
                                    half2* out) {
  int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
  if (row >= rows) return;
  size_t first = size_t(row) * pairs;
  float squares = 0;
  for (int j = threadIdx.x % 32; j < pairs; j += 32) {
    float2 v = __half22float2(in[first + j]);
    squares += v.x * v.x + v.y * v.y;
  }
  half2 inverse = __float2half2_rn(rsqrtf(warp_sum(squares) / (2 * pairs) + 1e-6f));
  for (int j = threadIdx.x % 32; j < pairs; j += 32)
    out[first + j] = in[first + j] * inverse * scale[j];
}

#include <cuda_fp16.h>

// A bias and an activation on halves, one element to a thread.
extern "C" __global__ void bias_gelu(int n, int cols, const half* in, const half* bias, half* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float v = __half2float(in[i]) + __half2float(bias[i % cols]);
  out[i] = __float2half(0.5f * v * (1 + tanhf(0.7978846f * (v + 0.044715f * v * v * v))));
}

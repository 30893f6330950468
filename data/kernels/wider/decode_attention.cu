#include <cuda_fp16.h>

__device__ float warp_sum(float v) {
  for (int d = 16; d > 0; d /= 2) v += __shfl_xor_sync(~0u, v, d);
  return v;
}

__device__ float block_sum(float v) {
  __shared__ float warps[32];
  v = warp_sum(v);
  __syncthreads();
  if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = v;
  __syncthreads();
  return warp_sum(threadIdx.x % 32 < blockDim.x / 32 ? warps[threadIdx.x % 32] : 0);
}

// One new token attends to a cache of halves, a block to each head.
extern "C" __global__ void decode_attention(int length, const half* q, const half* k, const half* v,
                                            half* out) {
  constexpr int dim = 64;
  extern __shared__ float weights[];
  __shared__ float result[dim];
  int lane = threadIdx.x % 32, warp = threadIdx.x / 32, warps = blockDim.x / 32;
  size_t head = size_t(blockIdx.x) * length * dim / 2;
  float2 query = __half22float2(reinterpret_cast<const half2*>(q)[blockIdx.x * dim / 2 + lane]);
  float total = 0;
  if (threadIdx.x < dim) result[threadIdx.x] = 0;
  for (int t = warp; t < length; t += warps) {
    float2 key = __half22float2(reinterpret_cast<const half2*>(k)[head + t * dim / 2 + lane]);
    float weight = __expf(0.125f * warp_sum(query.x * key.x + query.y * key.y));
    if (lane == 0) weights[t] = weight, total += weight;
  }
  total = block_sum(total);
  float2 sum = {0, 0};
  for (int t = warp; t < length; t += warps) {
    float2 value = __half22float2(reinterpret_cast<const half2*>(v)[head + t * dim / 2 + lane]);
    sum.x += weights[t] * value.x;
    sum.y += weights[t] * value.y;
  }
  atomicAdd(&result[2 * lane], sum.x);
  atomicAdd(&result[2 * lane + 1], sum.y);
  __syncthreads();
  if (threadIdx.x < dim)
    out[blockIdx.x * dim + threadIdx.x] = __float2half(result[threadIdx.x] / total);
}

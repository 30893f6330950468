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

// Mean and variance of each row, a block to a row.
extern "C" __global__ void layer_norm(int cols, const float* in, const float* scale,
                                      const float* shift, float* out) {
  const float* row = in + size_t(blockIdx.x) * cols;
  float sum = 0, squares = 0;
  for (int j = threadIdx.x; j < cols; j += blockDim.x) sum += row[j];
  float mean = block_sum(sum) / cols;
  for (int j = threadIdx.x; j < cols; j += blockDim.x) squares += (row[j] - mean) * (row[j] - mean);
  float inverse = rsqrtf(block_sum(squares) / cols + 1e-5f);
  for (int j = threadIdx.x; j < cols; j += blockDim.x)
    out[size_t(blockIdx.x) * cols + j] = (row[j] - mean) * inverse * scale[j] + shift[j];
}

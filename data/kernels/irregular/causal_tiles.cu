// A block goes through all tiles with barriers, but works only on those below its diagonal.
__global__ void causal_tiles(int tiles, int window, const float* keys, float* out) {
  __shared__ float tile[128];
  int own = blockIdx.x * tiles / gridDim.x;
  float q = threadIdx.x, sum = 0;
  for (int t = 0; t < tiles; ++t) {
    if (t <= own && t > own - window) tile[threadIdx.x] = keys[t * 128 + threadIdx.x];
    __syncthreads();
    if (t <= own && t > own - window) {
      for (int j = 0; j < 128; ++j) sum += __expf(q * tile[j]);
    }
    __syncthreads();
  }
  out[blockIdx.x * 128 + threadIdx.x] = sum;
}

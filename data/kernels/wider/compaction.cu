// Keeps the values above a limit, with one atomic for each block.
extern "C" __global__ void compaction(int n, float limit, const float* in, float* kept,
                                      int* total) {
  __shared__ int count, first;
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (threadIdx.x == 0) count = 0;
  __syncthreads();
  float v = i < n ? in[i] : 0;
  int place = v > limit ? atomicAdd(&count, 1) : -1;
  __syncthreads();
  if (threadIdx.x == 0) first = atomicAdd(total, count);
  __syncthreads();
  if (place >= 0) kept[(first + place) & (n - 1)] = v;
}

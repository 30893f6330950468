// A prefix sum within each block, doubling its reach between barriers.
extern "C" __global__ void block_scan(int n, const int* in, int* out, int* totals) {
  extern __shared__ int sums[];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int t = threadIdx.x;
  sums[t] = i < n ? in[i] : 0;
  __syncthreads();
  for (int reach = 1; reach < blockDim.x; reach *= 2) {
    int earlier = t >= reach ? sums[t - reach] : 0;
    __syncthreads();
    sums[t] += earlier;
    __syncthreads();
  }
  if (i < n) out[i] = sums[t];
  if (t == blockDim.x - 1) totals[blockIdx.x] = sums[t];
}

// One pass of a sort within each block: a scan of ballots, then a scatter by one bit.
extern "C" __global__ void radix_split(int bit, const unsigned* in, unsigned* out) {
  __shared__ int ones[32];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int lane = threadIdx.x % 32, warp = threadIdx.x / 32, warps = blockDim.x / 32;
  unsigned key = in[i], set = key >> bit & 1, votes = __ballot_sync(~0u, set);
  if (lane == 0) ones[warp] = __popc(votes);
  __syncthreads();
  if (warp == 0) {
    int sum = lane < warps ? ones[lane] : 0;
    for (int d = 1; d < 32; d *= 2) {
      int earlier = __shfl_up_sync(~0u, sum, d);
      if (lane >= d) sum += earlier;
    }
    ones[lane] = sum;
  }
  __syncthreads();
  int before = (warp > 0 ? ones[warp - 1] : 0) + __popc(votes & ((1u << lane) - 1));
  out[blockIdx.x * blockDim.x + (set ? blockDim.x - ones[31] + before : threadIdx.x - before)] =
      key;
}

// Each block sorts its own keys in shared memory.
extern "C" __global__ void bitonic_sort(const int* in, int* out) {
  extern __shared__ int keys[];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int t = threadIdx.x;
  keys[t] = in[i];
  __syncthreads();
  for (int size = 2; size <= blockDim.x; size *= 2)
    for (int gap = size / 2; gap > 0; gap /= 2) {
      int other = t ^ gap;
      if (other > t && (keys[t] > keys[other]) == ((t & size) == 0)) {
        int kept = keys[t];
        keys[t] = keys[other];
        keys[other] = kept;
      }
      __syncthreads();
    }
  out[i] = keys[t];
}

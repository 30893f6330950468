// A file of 200 instantiations, of which a launch picks one by its block size.
#include <utility>

template <class T, int Threads>
__global__ void block_sum(const T* in, T* out) {
  __shared__ T partial[Threads];
  partial[threadIdx.x] = in[blockIdx.x * Threads + threadIdx.x];
  __syncthreads();
  if (threadIdx.x != 0) return;
  T sum = 0;
#pragma unroll 4
  for (int i = 0; i < Threads; ++i) sum += partial[i];
  out[blockIdx.x] = sum;
}

template <int... I>
void* pick(int which, std::integer_sequence<int, I...>) {
  void* all[] = {(void*)block_sum<float, 8 * (I + 1)>..., (void*)block_sum<int, 8 * (I + 1)>...};
  return all[which];
}
void* pick(int which) { return pick(which, std::make_integer_sequence<int, 100>()); }

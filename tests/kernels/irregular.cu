// Kernels whose few heavy blocks, rounds or threads a small sample would miss. Each heavy round
// makes one store, so that the right count is known.
#include <alloca.h>

__device__ void work(int rounds, volatile float* out) {
#pragma unroll 1
  for (int r = 0; r < rounds; ++r) out[threadIdx.x] = r;  // work
}

__global__ void one_block(int which, int rounds, float* out) {
  work(blockIdx.x == which ? rounds : 1, out);
}

__global__ void patch(int width, int height, int rounds, float* out) {
  if (blockIdx.x < width && blockIdx.y < height) work(rounds, out);
}

__global__ void rows(const int* offsets, volatile float* out) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
#pragma unroll 1
  for (int j = offsets[row]; j < offsets[row + 1]; ++j) out[threadIdx.x] = j;
}

__global__ void band(int steps, int from, int to, volatile float* out) {
#pragma unroll 1
  for (int s = 0; s < steps; ++s) {
    if (s >= from && s < to) out[threadIdx.x] = s;
    __syncthreads();
  }
}

__global__ void counted_first(int n, const int* flags, float* out) {
  int count = 0;
  for (int i = 0; i < n; ++i) count += flags[i] != 0;
  work(count, out);
}

__global__ void needle(int n, const int* data, float* out) {
  for (int i = 0; i < n; ++i) {
    if (data[i % 1024] == i + 1) work(1000, out);
  }
}

// The counter is stepped on after its test, through a copy.
__global__ void cooperative_copy(int n, volatile float* out) {
  for (int t = 0; t < n; t += 8) {
    for (int e = threadIdx.x; e < 1024; e += 256) out[(t + (e >> 7)) * 128 + (e & 127)] = t;
    __syncthreads();
  }
}

__constant__ int steps;
__device__ int more_steps;
__global__ void from_symbols(float* out) { work(steps + more_steps, out); }

__global__ void by_sm(int rounds, float* out) {
  unsigned sm, sms;
  asm("mov.u32 %0, %%smid;" : "=r"(sm));
  asm("mov.u32 %0, %%nsmid;" : "=r"(sms));
  if (sm >= sms / 2) work(rounds, out);
}

__global__ void stacked(int count, float* out) {
  volatile int* own = static_cast<int*>(alloca(4 * count));
  own[count - 1] = count;
  work(own[count - 1], out);
}

__global__ void maximum(const float* in, int* most) {
  int old = *most, assumed;
  const float x = in[blockIdx.x * blockDim.x + threadIdx.x];
  do {
    assumed = old;
    old = atomicCAS(most, assumed, __float_as_int(fmaxf(x, __int_as_float(assumed))));
  } while (old != assumed);
}

__global__ void strided_rows(int rows, const int* offsets, volatile float* out) {
  for (int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32; row < rows;
       row += gridDim.x * blockDim.x / 32) {
#pragma unroll 1
    for (int j = offsets[row] + threadIdx.x % 32; j < offsets[row + 1]; j += 32)
      out[threadIdx.x] = j;
  }
}

__noinline__ __device__ float iterated(float x, int rounds) {
  for (int r = 0; r < rounds; ++r) x = x * 1.0001f + 0.5f;
  return x;
}
__global__ void one_call(int which, int rounds, float* out) {
  float& own = out[(blockIdx.x * blockDim.x + threadIdx.x) % 1048576];
  own = iterated(own, blockIdx.x == which ? rounds : 1);
}

__global__ void queue(int items, int heavy, int* next, float* out) {
  for (;;) {
    int item = __shfl_sync(~0u, threadIdx.x == 0 ? atomicAdd(next, 1) : 0, 0);
    if (item >= items) return;
    work(item == heavy ? 100000 : 1, out);
  }
}

__global__ void tally(const int* keys, float* out) {
  atomicAdd(&out[keys[blockIdx.x * blockDim.x + threadIdx.x]], 1.0f);
}

__global__ void bit_lock(int* lock, volatile float* out) {
  if (threadIdx.x != 0) return;
  while ((atomicOr(lock, 1) & 1) != 0) continue;
  *out = *out + 1;
  __threadfence();
  atomicAnd(lock, 0);
}

// Ways in which real kernels are written, and in which they go wrong.
#include <cassert>
#include <cstdio>

__global__ void last_block_sums(int n, const float* in, volatile float* partial, unsigned* arrived,
                                float* total) {
  __shared__ float warps[32];
  __shared__ bool is_last;
  float sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    sum += in[i];
  for (int d = 16; d > 0; d /= 2) sum += __shfl_down_sync(~0u, sum, d);
  if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x == 0) {
    for (int w = 1; w < blockDim.x / 32; ++w) sum += warps[w];
    partial[blockIdx.x] = sum;
    __threadfence();
    is_last = atomicInc(arrived, gridDim.x - 1) == gridDim.x - 1;  // ticket
  }
  __syncthreads();
  if (!is_last || threadIdx.x != 0) return;
  sum = 0;
  for (int b = 0; b < gridDim.x; ++b) sum += partial[b];  // serial
  *total = sum;
}

__global__ void frontier(int nodes, const int* first_edge, const int* edges, bool* mask,
                         const bool* visited, bool* next, int* depth) {
  int node = blockIdx.x * blockDim.x + threadIdx.x;
  if (node >= nodes || !mask[node]) return;  // masked
  mask[node] = false;                        // cleared
  for (int e = first_edge[node]; e < first_edge[node + 1]; ++e) {
    int other = edges[e];  // unreached
    if (visited[other]) continue;
    depth[other] = 1;
    next[other] = true;
  }
}

__global__ void checked(int n, const float* in, float* out, float limit) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  assert(i < n);                                      // asserts
  if (in[i] > limit) printf("%d is %f\n", i, in[i]);  // prints
  out[i] = 2 * in[i];
}

__global__ void work_queue(int n, const float* in, float* out, int* next) {
  __shared__ int chunk;
  for (;;) {
    if (threadIdx.x == 0) chunk = atomicAdd(next, blockDim.x);
    __syncthreads();
    int i = chunk + threadIdx.x;
    __syncthreads();
    if (i - threadIdx.x >= n) return;
    if (i < n) out[i] = 2 * in[i];
  }
}

__global__ void by_lane(int rounds, float* data) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float x = data[i];
  if (threadIdx.x % 4 == 0) {  // diverges
    for (int r = 0; r < rounds; ++r) x = x * x + 0.1f;
  }
  data[i] = x;
}

__global__ void late_and_long(int rounds, float* data) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float x = data[i];
  int own = blockIdx.x + 8 >= gridDim.x ? rounds : 16;
  for (int r = 0; r < own; ++r) x = x * x + 0.1f;  // uneven
  data[i] = x;
}

__global__ void lockstep(int rounds, float* data) {
  __shared__ float line[1024];
  float x = data[blockIdx.x * blockDim.x + threadIdx.x];
  for (int r = 0; r < rounds; ++r) {
    line[threadIdx.x] = x;
    __syncthreads();  // meets
    x += line[threadIdx.x ^ 32];
    __syncthreads();  // meets
  }
  data[blockIdx.x * blockDim.x + threadIdx.x] = x;
}

__global__ void triangle(int n, const float* in, float* out) {
  for (int i = 0; i < n; ++i) {
    float sum = 0;
    for (int j = 0; j < i; ++j) sum += in[j * blockDim.x + threadIdx.x];
    out[i * blockDim.x + threadIdx.x] = sum;
  }
}

__global__ void endless(int step, int n, volatile float* out) {
  for (int i = 0; i < n; i += step) out[threadIdx.x] = i;  // endless
}

__global__ void spins(volatile int* flags) {
  while (blockIdx.x > 0 && flags[blockIdx.x - 1] == 0) continue;  // spins
  flags[blockIdx.x] = 1;
}

__noinline__ __device__ int deeper(int n, volatile int* out) {
  if (n == 0) return 0;
  *out = deeper(n + 2, out);  // recurses
  return n;
}
__global__ void recurses(int n, int* out) { deeper(n, out); }

__global__ void overruns(int n, const float* in, float* out) {
  float sum = 0;
  for (int i = threadIdx.x; i <= n; i += blockDim.x) sum += in[i];  // overruns
  out[threadIdx.x] = sum;
}

__global__ void textured(cudaTextureObject_t texture, float* out) {
  out[threadIdx.x] = tex1Dfetch<float>(texture, threadIdx.x);  // textured
}

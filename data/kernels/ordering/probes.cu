// Probes of the costs that come from ordering and waiting rather than from work.
#include <cuda/atomic>

__global__ void sleeps(int count, int ns, float* out) {
  for (int i = 0; i < count; ++i) __nanosleep(ns);
  out[threadIdx.x] = 1;
}

// The holder makes `reads` dependent trips to L2.
__global__ void locks(int count, int spacing, int threads, int reads, int backoff_ns, int* lock,
                      volatile int* guarded) {
  if (threadIdx.x % 32 != 0 || threadIdx.x / 32 >= threads) return;
  int own = blockIdx.x % count * spacing;
  while (atomicCAS(&lock[own], 0, 1) != 0) {
    if (backoff_ns > 0) __nanosleep(backoff_ns);
  }
  __threadfence();
  for (int i = 0; i < reads; ++i) guarded[own] = guarded[own] + 1;
  __threadfence();
  atomicExch(&lock[own], 0);
}

// `lanes` of each warp add to one of `count` sums by compare-and-swap.
__global__ void retries(int count, int spacing, int lanes, unsigned* sums) {
  if (threadIdx.x % 32 >= lanes) return;
  unsigned* sum = &sums[(blockIdx.x * 32 + threadIdx.x % 32) / lanes * 7919u % count * spacing];
  unsigned seen = *sum, assumed;
  do {
    assumed = seen;
    seen = atomicCAS(sum, assumed, assumed + 1);
  } while (seen != assumed);
}

template <cuda::thread_scope scope>
__device__ int ordered(int kind, int rounds, int* flag, const int* table) {
  cuda::atomic_ref<int, scope> shared(*flag);
  int sum = 0;
  if (kind == 0)
    for (int i = 0; i < rounds; ++i) shared.store(i, cuda::memory_order_release);
  if (kind == 1)
    for (int i = 0; i < rounds; ++i) sum += shared.load(cuda::memory_order_acquire);
  if (kind == 2)
    for (int i = 0; i < rounds; ++i) sum += shared.fetch_add(1, cuda::memory_order_acq_rel);
  if (kind == 3)
    for (int i = 0; i < rounds; ++i) sum += shared.fetch_add(1, cuda::memory_order_seq_cst);
  if (kind == 4)
    for (int i = 0; i < rounds; ++i) {
      sum += shared.load(cuda::memory_order_acquire);
      sum += table[(threadIdx.x + i) % 256];
    }
  return sum;
}

// `scope` is 0 for the block, 1 for the device and 2 for the system.
__global__ void orders(int scope, int kind, int rounds, int* flags, const int* table, int* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = scope == 0   ? ordered<cuda::thread_scope_block>(kind, rounds, &flags[i], table)
           : scope == 1 ? ordered<cuda::thread_scope_device>(kind, rounds, &flags[i], table)
                        : ordered<cuda::thread_scope_system>(kind, rounds, &flags[i], table);
}

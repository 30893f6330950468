// One lane of each warp appends to a bucket of a hash table, under that bucket's lock.
#include <cuda/atomic>
__global__ void bucket_locks(int buckets, const unsigned* keys, int* locks, int* sizes) {
  int warp = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
  if (threadIdx.x % 32 != 0) return;
  unsigned bucket = keys[warp] % buckets;
  cuda::atomic_ref<int, cuda::thread_scope_device> lock(locks[bucket]);
  while (lock.exchange(1, cuda::memory_order_acquire) != 0) __nanosleep(64);
  sizes[bucket] += 1;
  lock.store(0, cuda::memory_order_release);
}

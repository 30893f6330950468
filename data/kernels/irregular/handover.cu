// One warp fills a buffer while another empties the other, at named barriers.
__global__ void handover(int items, int work, float* out) {
  __shared__ float slots[2][32];
  int lane = threadIdx.x % 32;
  float x = lane;
  for (int i = 0; i < items; ++i) {
    int slot = i % 2;
    if (threadIdx.x < 32) {
      for (int r = 0; r < work; ++r) x = x * 0.999f + 0.1f;
      if (i >= 2) asm volatile("bar.sync %0, 64;" ::"r"(3 + slot) : "memory");
      slots[slot][lane] = x;
      asm volatile("bar.arrive %0, 64;" ::"r"(1 + slot) : "memory");
    } else {
      asm volatile("bar.sync %0, 64;" ::"r"(1 + slot) : "memory");
      x += slots[slot][lane];
      if (i + 2 < items) asm volatile("bar.arrive %0, 64;" ::"r"(3 + slot) : "memory");
      for (int r = 0; r < work; ++r) x = x * 0.998f + 0.2f;
    }
  }
  out[blockIdx.x * 64 + threadIdx.x] = x;
}

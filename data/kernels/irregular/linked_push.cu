// Each block pushes its node on one of several lock-free stacks.
__global__ void linked_push(int stacks, int* heads, volatile int* next) {
  __syncthreads();
  if (threadIdx.x != 0) return;
  int* head = &heads[blockIdx.x % stacks * 128];
  int seen = *(volatile int*)head, old;
  do {
    old = seen;
    next[blockIdx.x] = old;
    __threadfence();
    seen = atomicCAS(head, old, blockIdx.x + 1);
  } while (seen != old);
}

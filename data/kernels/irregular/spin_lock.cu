// Every block takes one lock in turn.
__global__ void spin_lock(int* lock, volatile float* sum, const float* in) {
  if (threadIdx.x) return;
  while (atomicCAS(lock, 0, 1) != 0) {
  }
  *sum = *sum + in[blockIdx.x];
  __threadfence();
  atomicExch(lock, 0);
}

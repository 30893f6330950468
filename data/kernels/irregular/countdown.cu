// A counter, not the loop's index, says when it is time to rebuild.
__global__ void countdown(int steps, int period, float* state) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, left = period;
  float x = state[i];
  for (int s = 0; s < steps; ++s) {
    x = x * 0.99f + 0.01f;
    if (--left == 0) {
      left = period;
      for (int m = 0; m < 5000; ++m) x = __sinf(x) + 0.3f;
    }
  }
  state[i] = x;
}

// Publishes each result to the whole GPU before it goes on.
__global__ void fenced_stores(float* out, int rounds, int steps) {
  for (int round = 0; round < rounds; ++round) {
    out[blockIdx.x * blockDim.x + threadIdx.x] = round;
    __threadfence();
    float x = round;
    for (int step = 0; step < steps; ++step) x = x * x + 1;
    if (x == 0.5f) out[0] = x;
  }
}

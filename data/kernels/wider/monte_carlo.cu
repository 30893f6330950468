__device__ unsigned mix(unsigned h) {
  h = (h ^ h >> 16) * 0x7feb352du;
  h = (h ^ h >> 15) * 0x846ca68bu;
  return h ^ h >> 16;
}

// Integer hashing, a few special functions, and next to no memory.
extern "C" __global__ void monte_carlo(int n, int draws, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  unsigned state = i;
  float sum = 0;
  for (int k = 0; k < draws; ++k) {
    state = mix(state + k);
    float u = (state >> 8 | 1) / 16777216.0f;
    state = mix(state);
    float normal = sqrtf(-2 * __logf(u)) * __cosf(state * 1.4629e-9f);
    sum += fmaxf(__expf(0.2f * normal) - 1, 0);
  }
  out[i] = sum / draws;
}

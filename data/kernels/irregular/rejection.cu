// Each thread draws random numbers until one is accepted.
__global__ void rejection(unsigned threshold, unsigned* out) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x, state = i * 747796405u + 2891336453u;
  do {
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
  } while (state % 1000000 >= threshold);
  out[i] = state;
}

// Only blocks on the diagonal factor their tile. The others just copy theirs.
__global__ void diagonal_blocks(int rounds, const float* in, float* out) {
  int i = (blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x;
  float x = in[i];
  if (blockIdx.x == blockIdx.y) {
    for (int r = 0; r < rounds; ++r) x = 1 / (x + 2);
  }
  out[i] = x;
}

// One index, taken apart by division; the writes go down columns.
extern "C" __global__ void naive_transpose(int n, const float* in, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n * n) out[i % n * n + i / n] = in[i];
}

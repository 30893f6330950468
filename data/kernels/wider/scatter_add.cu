// Rows of features added into the rows that an index names.
extern "C" __global__ void scatter_add(int n, int width, const int* target, const float* in,
                                       float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) atomicAdd(&out[target[i / width] * width + i % width], in[i]);
}

#include <cuda_fp16.h>

// A block copies the table's row for one token.
extern "C" __global__ void embedding(int width, const int* tokens, const half* table, half* out) {
  const half* row = table + size_t(tokens[blockIdx.x]) * width;
  for (int j = threadIdx.x; j < width; j += blockDim.x)
    out[size_t(blockIdx.x) * width + j] = row[j];
}

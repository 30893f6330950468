// 16 of the matrix's 16,384 rows hold most of its entries.
__global__ void long_rows(const int* offsets, int rows, const float* values, float* out) {
  float s = 0;
  for (int j = offsets[blockIdx.x] + threadIdx.x; j < offsets[blockIdx.x + 1]; j += blockDim.x)
    s += values[j];
  out[blockIdx.x * blockDim.x + threadIdx.x] = s;
}

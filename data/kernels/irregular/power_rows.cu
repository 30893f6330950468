// One thread for each row of a matrix whose row lengths follow a power law.
__global__ void power_rows(int rows, const int* offsets, const float* values, float* out) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  float sum = 0;
  for (int j = offsets[row]; j < offsets[row + 1]; ++j) sum += values[j];
  out[row] = sum;
}

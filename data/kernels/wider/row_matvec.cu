// Each thread walks along its own row, and relies on L1 for the rest of each line.
extern "C" __global__ void row_matvec(int n, int cols, const float* a, const float* x, float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float sum = 0;
  for (int j = 0; j < cols; ++j) sum += a[size_t(i) * cols + j] * x[j];
  y[i] = sum;
}

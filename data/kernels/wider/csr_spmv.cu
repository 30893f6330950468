// A sparse product with rows of uneven length, one to a thread.
extern "C" __global__ void csr_spmv(int n, const int* first, const int* column, const float* value,
                                    const float* x, float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float sum = 0;
  for (int j = first[i]; j < first[i + 1]; ++j) sum += value[j] * x[column[j]];
  y[i] = sum;
}

// There is no atomic product, so each block folds its own in by compare-and-swap.
__global__ void product_cas(int groups, const float* in, float* products) {
  float x = 1 + 1e-4f * in[blockIdx.x * blockDim.x + threadIdx.x];
  for (int d = 16; d > 0; d /= 2) x *= __shfl_down_sync(~0u, x, d);
  if (threadIdx.x != 0) return;
  int* product = reinterpret_cast<int*>(&products[blockIdx.x % groups]);
  int old = *product, assumed;
  do {
    assumed = old;
    old = atomicCAS(product, assumed, __float_as_int(__int_as_float(assumed) * x));
  } while (old != assumed);
}

// Each thread keeps four distances in registers, and reads its points through the caches.
extern "C" __global__ void pair_distances(int n, int dim, const float* a, const float* b,
                                          float* out) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= n || 4 * y >= n) return;
  float sum[4] = {};
  for (int d = 0; d < dim; ++d) {
    float other = b[d * n + x];
    for (int r = 0; r < 4; ++r) {
      float gap = a[(4 * y + r) * dim + d] - other;
      sum[r] += gap * gap;
    }
  }
  for (int r = 0; r < 4; ++r) out[(4 * y + r) * n + x] = sqrtf(sum[r]);
}

// The nearest centre to each point. Points are rows, and all threads read the same centre.
extern "C" __global__ void kmeans_assign(int n, int dim, int centres, const float* points,
                                         const float* centre, int* nearest) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float least = 1e30f;
  int best = 0;
  for (int c = 0; c < centres; ++c) {
    float distance = 0;
    for (int d = 0; d < dim; ++d) {
      float gap = points[i * dim + d] - centre[c * dim + d];
      distance += gap * gap;
    }
    if (distance < least) least = distance, best = c;
  }
  nearest[i] = best;
}

// Each thread marches up a column of doubles, and keeps the cells above and below in registers.
extern "C" __global__ void marching_stencil(int n, const double* in, double* out) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < 1 || y < 1 || x >= n - 1 || y >= n - 1) return;
  int at = y * n + x, plane = n * n;
  double below = in[at], here = in[at + plane];
  for (int z = 1; z < n - 1; ++z) {
    at += plane;
    double above = in[at + plane];
    out[at] =
        0.4 * here + 0.1 * (below + above + in[at - 1] + in[at + 1] + in[at - n] + in[at + n]);
    below = here;
    here = above;
  }
}

// Four cells each way in three dimensions, as in wave propagation.
extern "C" __global__ void star_stencil(int n, const float* now, const float* speed,
                                        float* before) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  int z = blockIdx.z + 4;
  if (x < 4 || y < 4 || x >= n - 4 || y >= n - 4) return;
  int at = (z * n + y) * n + x;
  float sum = -8.5f * now[at];
  for (int r = 1; r <= 4; ++r)
    sum += 1.0f / (r * r) *
           (now[at - r] + now[at + r] + now[at - r * n] + now[at + r * n] + now[at - r * n * n] +
            now[at + r * n * n]);
  before[at] = 2 * now[at] - before[at] + speed[at] * sum;
}

// Each thread keeps a SIDE x SIDE tile of the product in registers.
extern "C" __global__ void register_sgemm(int n, const float* a, const float* b, float* c) {
  constexpr int tile = 16 * SIDE, depth = 8;
  __shared__ float as[depth][tile], bs[depth][tile];
  int tx = threadIdx.x % 16, ty = threadIdx.x / 16;
  float sum[SIDE][SIDE] = {};
  for (int t = 0; t < n; t += depth) {
    for (int e = threadIdx.x; e < tile * depth; e += 256) {
      as[e % depth][e / depth] = a[(blockIdx.y * tile + e / depth) * n + t + e % depth];
      bs[e / tile][e % tile] = b[(t + e / tile) * n + blockIdx.x * tile + e % tile];
    }
    __syncthreads();
    for (int k = 0; k < depth; ++k)
      for (int i = 0; i < SIDE; ++i)
        for (int j = 0; j < SIDE; ++j) sum[i][j] += as[k][ty * SIDE + i] * bs[k][tx * SIDE + j];
    __syncthreads();
  }
  for (int i = 0; i < SIDE; ++i)
    for (int j = 0; j < SIDE; ++j)
      c[(blockIdx.y * tile + ty * SIDE + i) * n + blockIdx.x * tile + tx * SIDE + j] = sum[i][j];
}

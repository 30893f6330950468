// Only the pixels of a small disc in the middle of the image are refined.
__global__ void disc(int side, int radius, float* image) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  int dx = x - side / 3, dy = y - 2 * side / 3;
  float v = image[y * side + x];
  if (dx * dx + dy * dy < radius * radius) {
    for (int i = 0; i < 20000; ++i) v = v * v * 0.25f + 0.1f;
  }
  image[y * side + x] = v;
}

// Neighbouring pixels may take one round or all of them.
extern "C" __global__ void mandelbrot(int n, int most, int* rounds) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= n || y >= n) return;
  float cr = 3.0f * x / n - 2.1f, ci = 3.0f * y / n - 1.5f, r = 0, i = 0;
  int k = 0;
  for (; k < most && r * r + i * i < 4; ++k) {
    float next = r * r - i * i + cr;
    i = 2 * r * i + ci;
    r = next;
  }
  rounds[y * n + x] = k;
}

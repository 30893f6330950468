// The steps of the middle third each take several inner ones.
__global__ void warm_up(int steps, int inner, double* state) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  double x = state[i];
  for (int s = 0; s < steps; ++s) {
    int parts = 3 * s / steps == 1 ? inner : 1;
    for (int p = 0; p < parts; ++p) x += 1e-6 * x * (1 - x);
  }
  state[i] = x;
}

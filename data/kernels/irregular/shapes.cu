// Each thread calls a virtual method of one of three shapes.
struct Shape {
  __device__ virtual float distance(float x) const = 0;
};
struct Plane : Shape {
  __device__ float distance(float x) const override { return x - 1; }
};
struct Blob : Shape {
  __device__ float distance(float x) const override {
    for (int i = 0; i < 300; ++i) x = sqrtf(x * x + 0.5f);
    return x;
  }
};
struct Fractal : Shape {
  __device__ float distance(float x) const override {
    for (int i = 0; i < 3000; ++i) x = x * x * 0.3f + 0.2f;
    return x;
  }
};
__global__ void shapes(int run, const int* kinds, float* data) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  Plane plane;
  Blob blob;
  Fractal fractal;
  const Shape* all[3] = {&plane, &blob, &fractal};
  data[i] = all[kinds[i / run]]->distance(data[i]);
}

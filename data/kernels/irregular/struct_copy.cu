// Three stores a thread together fill every sector, so none of `out` need be read.
struct Point {
  float x, y, z;
};
__global__ void struct_copy(const Point* in, Point* out) {
  out[blockIdx.x * blockDim.x + threadIdx.x] = in[blockIdx.x * blockDim.x + threadIdx.x];
}

// The kernels that the interpreter is timed on, and a program whose recording's memory is measured.
#include <cstdlib>
#include <vector>

#include "../data/kernels/stencil2d.cu"
#include "../data/kernels/tree_reduce.cu"

extern "C" __global__ void csr_product(int rows, const int* starts, const int* columns,
                                       const float* values, const float* x, float* y) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  float sum = 0;
  for (int at = starts[row]; at < starts[row + 1]; ++at) sum += values[at] * x[columns[at]];
  y[row] = sum;
}

// It has two square images, of the side that it is given. Each frame overwrites the last before any
// result is read, so a recorder that puts work off has to keep every frame, or else to catch up.
int main(int, char** words) {
  const int side = std::atoi(words[1]), pixels = side * side;
  float *in, *out, *sum;
  cudaMalloc(&in, pixels * sizeof(float));
  cudaMalloc(&out, pixels * sizeof(float));
  cudaMalloc(&sum, sizeof(float));
  cudaMemset(out, 0, pixels * sizeof(float));
  cudaMemset(sum, 0, sizeof(float));
  for (int frame = 1; frame <= 8; ++frame) {
    const std::vector<float> strip(pixels / 16, frame);
    for (int at = 0; at < pixels; at += strip.size())
      cudaMemcpy(in + at, strip.data(), strip.size() * sizeof(float), cudaMemcpyHostToDevice);
    stencil2d<<<dim3(side / 32, side / 8), dim3(32, 8)>>>(side, in, out);
    tree_reduce<<<pixels / 256, 256, 256 * sizeof(float)>>>(pixels, out, sum);
  }
  float total = 0;
  cudaMemcpy(&total, sum, sizeof total, cudaMemcpyDeviceToHost);
  return total > 35.0f * pixels && total < 37.0f * pixels ? 0 : 1;
}

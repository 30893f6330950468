// Blocks stride over cells, each with a warp. A few cells are crowded.
__global__ void neighbour_lists(int cells, const int* counts, const float* points, float* out) {
  int warps = gridDim.x * blockDim.x / 32, lane = threadIdx.x % 32;
  for (int c = (blockIdx.x * blockDim.x + threadIdx.x) / 32; c < cells; c += warps) {
    float sum = 0;
    for (int j = lane; j < counts[c]; j += 32) sum += rsqrtf(points[j] + c);
    if (lane == 0) out[c] = sum;
  }
}

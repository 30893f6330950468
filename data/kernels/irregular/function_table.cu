// The work is behind a function pointer.
__device__ float light(float x) { return x + 1; }
__device__ float heavy(float x) {
  for (int i = 0; i < 2000; i++) x = x * 1.0001f + 0.5f;
  return x;
}
__device__ float (*table[2])(float) = {light, heavy};
__global__ void function_table(int which, float* out) {
  out[blockIdx.x * blockDim.x + threadIdx.x] =
      table[which](out[blockIdx.x * blockDim.x + threadIdx.x]);
}

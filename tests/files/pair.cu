// Two kernels for the binaries beside this file. README.md says how those are made.
__global__ void tile(float* p) {
  __shared__ float s[300];
  s[threadIdx.x] = p[0];
  __syncthreads();
  p[1] = s[3];
}

__global__ void __launch_bounds__(1024, 2) spill(float* p) {
  float r[40];
#pragma unroll
  for (int i = 0; i < 40; ++i) r[i] = __ldcv(p + i);
#pragma unroll
  for (int i = 0; i < 40; ++i) __stcg(p + i, r[39 - i]);
}

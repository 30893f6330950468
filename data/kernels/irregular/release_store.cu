// A release store is a fence and a store.
__global__ void release_store(int n, float* out) {
  for (int i = 0; i < n; i++)
    asm volatile(
        "st.release.gpu.global.f32 [%0], %1;" ::"l"(out + blockIdx.x * blockDim.x + threadIdx.x),
        "f"((float)i)
        : "memory");
}

// Declares just enough of CUDA for clang-tidy to read the probes.
#pragma once

#include <math.h>
#include <stddef.h>

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __forceinline__ inline
#define __launch_bounds__(...)

struct uint3 {
  unsigned x, y, z;
};
struct uint4 {
  unsigned x, y, z, w;
};
struct float4 {
  float x, y, z, w;
};
extern const __device__ uint3 threadIdx, blockIdx, blockDim, gridDim;

__device__ void __threadfence();
__device__ long long clock64();
__device__ unsigned __float_as_uint(float);
__device__ float __uint_as_float(unsigned);
__device__ int __double2hiint(double);
__device__ double __hiloint2double(int, int);
__attribute__((const)) __device__ unsigned __isGlobal(const void*);
__device__ unsigned __umulhi(unsigned, unsigned);
__device__ size_t __cvta_generic_to_shared(const void*);
template <class T>
__device__ T __ldcg(const T*);
template <class T, class U>
__device__ T atomicAdd(T*, U);
template <class T, class U>
__device__ T atomicMax(T*, U);

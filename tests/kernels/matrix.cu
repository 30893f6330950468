// Tensor-core and asynchronous-copy instructions, on small whole numbers so that sums are exact.
#include <cuda_bf16.h>
#include <cuda_pipeline.h>
#include <mma.h>

using namespace nvcuda;

template <class T, int M, int N, int K, class LayoutA, class LayoutB, class Sum, class Stored = T>
__device__ void product(const int* in, int* out, wmma::layout_t layout) {
  __shared__ __align__(32) Stored a[1024], b[1024];
  __shared__ __align__(32) Sum c[1024];
  for (int i = threadIdx.x; i < 1024; i += 32) {
    a[i] = Stored(float(in[i] % 4));
    b[i] = Stored(float(in[i + 1024] % 3));
    c[i] = Sum(float(in[i] % 5));
  }
  __syncwarp();
  wmma::fragment<wmma::matrix_a, M, N, K, T, LayoutA> left;
  wmma::fragment<wmma::matrix_b, M, N, K, T, LayoutB> right;
  wmma::fragment<wmma::accumulator, M, N, K, Sum> sum;
  wmma::load_matrix_sync(left, a, 32);
  wmma::load_matrix_sync(right, b, 32);
  wmma::load_matrix_sync(sum, c, 32, wmma::mem_row_major);
  wmma::mma_sync(sum, left, right, sum);
  for (int i = 0; i < sum.num_elements; ++i) sum.x[i] = sum.x[i] + sum.x[i];
  __syncwarp();
  wmma::store_matrix_sync(c, sum, 32, layout);
  __syncwarp();
  for (int i = threadIdx.x; i < 1024; i += 32) out[i] = int(float(c[i]));
}

__device__ unsigned halves(int x) {
  __half2 pair = __floats2half2_rn(x % 4, x / 4 % 4);
  return *reinterpret_cast<unsigned*>(&pair);
}

__device__ void raw_products(const int* in, int* out) {
  const int* own = in + 8 * threadIdx.x;
  float f[4] = {1, 2, 3, 4};
  int n[4] = {1, 2, 3, 4};
  double d[2] = {1, 2};
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
      "{%0,%1,%2,%3};"
      : "+f"(f[0]), "+f"(f[1]), "+f"(f[2]), "+f"(f[3])
      : "r"(halves(own[0])), "r"(halves(own[1])), "r"(halves(own[2])), "r"(halves(own[3])),
        "r"(halves(own[4])), "r"(halves(own[5])));
  const auto bits = [&](int i) { return __float_as_uint(own[i] % 7); };
  asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
      "{%0,%1,%2,%3};"
      : "+f"(f[0]), "+f"(f[1]), "+f"(f[2]), "+f"(f[3])
      : "r"(bits(0)), "r"(bits(1)), "r"(bits(2)), "r"(bits(3)), "r"(bits(4)), "r"(bits(5)));
  asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.u8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
      "{%0,%1,%2,%3};"
      : "+r"(n[0]), "+r"(n[1]), "+r"(n[2]), "+r"(n[3])
      : "r"(own[0]), "r"(own[1]), "r"(own[2]), "r"(own[3]), "r"(own[4]), "r"(own[5]));
  asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
      : "+d"(d[0]), "+d"(d[1])
      : "d"(double(own[0] % 9)), "d"(double(own[1] % 9)));
  for (int i = 0; i < 4; ++i) {
    out[12 * threadIdx.x + i] = f[i];
    out[12 * threadIdx.x + 4 + i] = n[i];
    out[12 * threadIdx.x + 8 + i] = d[i % 2];
  }
}

__device__ void copies(const int* in, int* out) {
  __shared__ __align__(16) int tile[256];
  __pipeline_memcpy_async(tile + 4 * threadIdx.x, in + 8 * threadIdx.x, 16);
  __pipeline_memcpy_async(tile + 128 + 4 * threadIdx.x, in + 4 * threadIdx.x, 16, 4);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncwarp();
  int r[6];
  const unsigned row = __cvta_generic_to_shared(tile + 4 * (threadIdx.x * 7 % 64));
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
               : "r"(row)
               : "memory");
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0,%1}, [%2];"
               : "=r"(r[4]), "=r"(r[5])
               : "r"(row)
               : "memory");
  __syncwarp();
  asm volatile("stmatrix.sync.aligned.m8n8.x2.trans.shared.b16 [%0], {%1,%2};" ::"r"(row),
               "r"(r[0]), "r"(r[5])
               : "memory");
  __syncwarp();
  for (int i = 0; i < 6; ++i) out[256 + 6 * threadIdx.x + i] = r[i];
  for (int i = threadIdx.x; i < 256; i += 32) out[i] = tile[i];
}

extern "C" __global__ void matrix(const int* in, int* out) {
  using wmma::col_major, wmma::row_major;
  product<half, 16, 16, 16, row_major, col_major, float>(in, out, wmma::mem_row_major);
  product<half, 32, 8, 16, col_major, row_major, half>(in, out + 1024, wmma::mem_col_major);
  product<__nv_bfloat16, 8, 32, 16, row_major, row_major, float>(in, out + 2048,
                                                                 wmma::mem_col_major);
  product<signed char, 16, 16, 16, row_major, col_major, int>(in, out + 3072, wmma::mem_row_major);
  product<wmma::precision::tf32, 16, 16, 8, col_major, col_major, float, float>(
      in, out + 4096, wmma::mem_row_major);
  raw_products(in, out + 5120);
  copies(in, out + 6144);
}

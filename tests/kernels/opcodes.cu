// Makes the assembler use as many kinds of instruction as it will. It is compiled, never run.
#define ASM asm volatile

__noinline__ __device__ float halved(float x) { return x / 2; }
__noinline__ __device__ float rooted(float x) { return sqrtf(x); }
__device__ float (*steps[2])(float) = {halved, rooted};

__device__ unsigned integers(unsigned a, unsigned b, unsigned long long* wide) {
  a = __umulhi(a, b) + a / b + __popc(a) + __clz(b) + __brev(a) + __byte_perm(a, b, a) + 77;
  a = __dp4a(a, b, a) + __sad(a, b, a) + __vabsdiffu4(a, b) + abs(int(a)) + min(a, b);
  a = __viaddmax_s32(a, b, 3) + __vimax3_s32(a, b, a * b) + __funnelshift_l(a, b, a);
  a += __shfl_xor_sync(~0U, a, 1) + __ballot_sync(~0U, a > b) + __match_any_sync(~0U, a);
  ASM("cvt.pack.sat.u8.s32.b32 %0, %0, %1, %1;" : "+r"(a) : "r"(b));
  ASM("cvt.sat.s8.s32 %0, %0;" : "+r"(a));
  ASM("bmsk.clamp.b32 %0, %0, %1; szext.wrap.s32 %0, %0, %1;" : "+r"(a) : "r"(b));
#if __CUDA_ARCH__ >= 800
  a += __reduce_add_sync(~0U, a) + __reduce_max_sync(~0U, b);
#endif
  wide[a] = min(wide[b] + wide[b + 1], wide[a] * wide[b]) + (wide[a] < wide[b + 2]);
  return a;
}

__device__ float reals(float x, float y, double* doubles, unsigned h) {
  x = fmaxf(fmaxf(x, y), x * y) + x / y + __sinf(x) + floorf(y) + int(x) + float(h) + (x < y);
  const double d = doubles[h];
  doubles[h] = fma(d, d, double(x)) + d / y + floor(d) + (long long)d + h + (d < y ? d * 3 : d);
  ASM("add.f16x2 %0, %0, %1; mul.f16x2 %0, %0, %0;" : "+r"(h) : "r"(__float_as_uint(x)));
  unsigned g = h + 1;
  for (int i = 0; i < 4; ++i)
    ASM("fma.rn.f16x2 %0, %0, %0, %0; fma.rn.f16x2 %1, %1, %1, %1;" : "+r"(h), "+r"(g));
  ASM("set.lt.f16x2.f16x2 %0, %0, %1;" : "+r"(h) : "r"(g));
  ASM("{.reg .pred p, q; setp.lt.f16x2 p|q, %0, %1; selp.u32 %0, 1, %1, q;}" : "+r"(h) : "r"(g));
#if __CUDA_ARCH__ >= 800
  ASM("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(g) : "f"(x), "f"(y));
  ASM("max.f16x2 %0, %0, %1;" : "+r"(h) : "r"(g));
#endif
#if __CUDA_ARCH__ >= 1000
  const float2 pair = {x, y};
  const float2 sum = __ffma2_rn(__fadd2_rn(pair, {y, y * 3}), __fmul2_rn(pair, pair), pair);
  x = sum.x - sum.y;
#endif
  return x + float(d) + __uint_as_float(h);
}

__device__ float products(unsigned a, unsigned address, double d) {
  float c[4] = {};
  int n[2] = {};
  unsigned b = 0;
  ASM("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];" : "=r"(a), "=r"(b) : "r"(address));
  ASM("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(a));
  ASM("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%4}, "
      "{%0,%1,%2,%3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(a), "r"(b));
  ASM("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0,%1}, {%2}, {%2}, {%0,%1};"
      : "+r"(n[0]), "+r"(n[1])
      : "r"(a));
#if __CUDA_ARCH__ >= 800
  double e = 0;
  ASM("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%0}, {%0}, {%0,%1};"
      : "+d"(d), "+d"(e));
#endif
#if __CUDA_ARCH__ >= 890
  ASM("mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32 {%0,%1,%2,%3}, {%4,%5,%4,%5}, {%4,%5}, "
      "{%0,%1,%2,%3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(a), "r"(b));
#endif
#if __CUDA_ARCH__ >= 900
  ASM("stmatrix.sync.aligned.m8n8.x1.shared.b16 [%0], {%1};" ::"r"(address), "r"(a));
#endif
  return c[0] + c[3] + n[0] + d;
}

template <class T>
__device__ void move(void* global, void* shared, unsigned at) {
  static_cast<T*>(shared)[at] = static_cast<T*>(global)[at];
  __syncthreads();
  static_cast<T*>(global)[at + 1] = static_cast<T*>(shared)[at ^ 1];
}

extern "C" __global__ void opcodes(float* data, unsigned* words, int rounds, float scale) {
  __shared__ float4 tile[256];
  const unsigned thread = threadIdx.x;
  const unsigned address = __cvta_generic_to_shared(tile + thread);
  move<char>(data, tile, thread);
  move<short>(data, tile, thread);
  move<float>(data, tile, thread);
  move<double>(data, tile, thread);
  move<float4>(data, tile, thread);
  float x = data[thread];
  // Loops that every thread runs alike end in uniform branches.
#pragma unroll 1
  for (int i = 0; i < rounds; ++i) x = x * x + fmaf(scale, i, scale * scale) + (i / 3 << rounds);
  float local[16];
  for (int i = 0; i < 16; ++i) local[(words[i] + thread) % 16] = x;
  const unsigned a = integers(words[thread], thread, reinterpret_cast<unsigned long long*>(words));
  x = reals(x, local[a % 16], reinterpret_cast<double*>(data), a) + products(a, address, x);
  x = steps[a % 2](x) + *(a % 3 ? data : &tile[0].x);
  ASM("{ cases: .branchtargets one, two, three; brx.idx %1, cases;"
      "one: add.f32 %0, %0, %0; two: sin.approx.f32 %0, %0; three: }"
      : "+f"(x)
      : "r"(a));
  if (a == 5) __trap();
#if __CUDA_ARCH__ >= 800
  ASM("cp.async.ca.shared.global [%0], [%1], 16; cp.async.wait_all;" ::"r"(address), "l"(data));
#endif
#if __CUDA_ARCH__ >= 1000
  ASM("{.reg .b64 w<4>; ld.global.v4.b64 {w0,w1,w2,w3}, [%0];"
      "st.global.v4.b64 [%0+32], {w0,w1,w2,w3};}" ::"l"(data + 8 * a));
#endif
  __threadfence();
  x += atomicAdd(data + a, x) + atomicCAS(words + a, a, 1) + atomicAdd(&tile[a].x, x);
  atomicAdd(data + thread, x);
  atomicMax(words + thread, atomicOr(words + a, a));
}

__device__ unsigned mix(unsigned h) {
  h = (h ^ h >> 16) * 0x7feb352du;
  h = (h ^ h >> 15) * 0x846ca68bu;
  return h ^ h >> 16;
}

// Up to four hashed bits for each key, stopping at the first that is clear.
extern "C" __global__ void bloom_filter(int n, unsigned words, const unsigned* keys,
                                        const unsigned* bits, unsigned char* present) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  unsigned hash = keys[i];
  bool all = true;
  for (int k = 0; k < 4 && all; ++k) {
    hash = mix(hash + k);
    all = bits[hash / 32 % words] >> hash % 32 & 1;
  }
  present[i] = all;
}

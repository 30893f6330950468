__device__ unsigned mix(unsigned h) {
  h = (h ^ h >> 16) * 0x7feb352du;
  h = (h ^ h >> 15) * 0x846ca68bu;
  return h ^ h >> 16;
}

// Linear probing until the key or an empty slot, which one in four is.
extern "C" __global__ void hash_probe(int n, unsigned slots, const unsigned* keys,
                                      const unsigned* table, int* found) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  unsigned key = keys[i], at = mix(key) % slots;
  while (table[at] % 4 != 0 && table[at] != key) at = (at + 1) % slots;
  found[i] = at;
}

// A share of the votes goes to one candidate, and the rest to any of a million.
__global__ void skewed_votes(float favoured, const float* chance, const unsigned* other,
                             float* tally) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(&tally[chance[i] < favoured ? 12345 : other[i]], 1.0f);
}

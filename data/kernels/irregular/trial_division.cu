// Most numbers are ruled out at once. A prime is tried up to its root.
__global__ void trial_division(unsigned first, unsigned char* is_prime) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x, n = first + i;
  bool prime = n >= 2;
  for (unsigned d = 2; prime && d * d <= n; ++d) prime = n % d != 0;
  is_prime[i] = prime;
}

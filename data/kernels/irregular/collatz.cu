// Each thread follows its own number down to 1.
__global__ void collatz(unsigned first, int* steps) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned long long x = first + i;
  int count = 0;
  for (; x != 1; ++count) x = x % 2 ? 3 * x + 1 : x / 2;
  steps[i] = count;
}

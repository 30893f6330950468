// Divides (ROOT = 0) or takes roots. In one round of every `period`, `lanes` lanes of each warp
// have the operand `rare`, which may be one that the short sequence cannot handle.
#include <type_traits>

using Real = std::conditional_t<BITS == 64, double, float>;

__global__ void slow_paths(int rounds, int period, int lanes, float rare, float* out) {
  const Real own = threadIdx.x % 32 < lanes ? rare : 3;
  Real sum = 1;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    const Real operand = (round & period - 1) == 0 ? own : Real(round);
    sum += ROOT ? sqrt(operand) : operand / sum;
  }
  out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

// A running total for each thread, from block to block. A block publishes its own count, adds up
// those of earlier blocks until it meets a finished total, and publishes that.
constexpr unsigned own_mark = 1U << 30;
constexpr unsigned total_mark = 1U << 31;

__global__ void look_back(volatile unsigned* states, unsigned* totals) {
  const unsigned own = threadIdx.x % 7;
  const unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
  states[at] = own | own_mark;
  unsigned total = own;
  for (int earlier = static_cast<int>(blockIdx.x) - 1; earlier >= 0; --earlier) {
    unsigned state = 0;
    while (state == 0) state = states[earlier * blockDim.x + threadIdx.x];
    total += state % own_mark;
    if ((state & total_mark) != 0) break;
  }
  states[at] = total | total_mark;
  totals[at] = total;
}

#include "model/trace/retries.hpp"

#include <cmath>

namespace wavecast::internal::trace {
namespace {

// One try's two trips to shared memory, in the instructions that `Profile::length` counts.
constexpr double try_length = 24;
constexpr int fixed_point_steps = 16;  // Numerical.

}  // namespace

// One lane in each bank gets through in a try, unless another warp has changed its word. Warps only
// get in each other's way for the share of their time that they spend in the loop.
double mean_tries(const Profile& profile, uint32_t instruction, double warps) {
  const RetryCounts& counts = profile.retries.at(instruction);
  const double alone = counts.tries / counts.requests;
  const double rivals = counts.compared > 0 ? (warps - 1) * counts.rivals / counts.compared : 0;
  const double other_length = profile.length / counts.requests;
  double tries = std::hypot(alone, rivals);
  for (int step = 0; step < fixed_point_steps; ++step)
    tries = std::hypot(alone, rivals * tries / (tries + other_length / try_length));
  return tries;
}

uint32_t retried_atomic(const Listing& listing, const Profile& profile, uint32_t block) {
  const SassBlock& code = listing.blocks[block];
  if (profile.retries.empty() || listing.code[code.end - 1].target != code.first) return none;
  uint32_t origin = none;
  for (uint32_t i = code.first; i < code.end; ++i) {
    const SassInstruction& sass = listing.code[i];
    if (sass.role != Role::shared) continue;
    if (!profile.retries.contains(sass.origin)) return none;
    origin = sass.origin;
  }
  return origin;
}

void count_retries(const Listing& listing, const Profile& profile, double warps,
                   std::vector<BlockFrequency>& frequencies) {
  for (uint32_t block = 0; block < listing.decoded_blocks; ++block) {
    const uint32_t atomic = retried_atomic(listing, profile, block);
    if (atomic == none) continue;
    const double tries = mean_tries(profile, atomic, warps);
    BlockFrequency& frequency = frequencies[block];
    frequency.per_ptx_block *= tries * (1 - frequency.taken_share);
    frequency.taken_share = 1 - 1 / tries;
  }
}

}  // namespace wavecast::internal::trace

// Shared memory has no atomics on floats, or sums of 64 bits. The assembler makes a loop round a
// compare-and-swap, which the PTX does not show.
#pragma once

#include "model/trace/run/profile.hpp"
#include "model/trace/sass/block_frequency.hpp"

namespace wavecast::internal::trace {

// The mean number of times that a warp goes round for one such instruction.
double mean_tries(const Profile& profile, uint32_t instruction, double warps);

// The instruction that a block of SASS tries until it works, or `none`.
uint32_t retried_atomic(const Listing& listing, const Profile& profile, uint32_t block);

void count_retries(const Listing& listing, const Profile& profile, double warps,
                   std::vector<BlockFrequency>& frequencies);

}  // namespace wavecast::internal::trace

// How often each basic block of SASS runs: the flow through its branches that best agrees with
// what the PTX did, and otherwise takes the shortest way.
#pragma once

#include "model/trace/sass/listing.hpp"

namespace wavecast::internal::trace {

struct BlockFrequency {
  // It runs `per_ptx_block` times for each time that this PTX block does, and with the same active
  // lanes.
  uint32_t ptx_block = 0;
  double per_ptx_block = 0;
  double taken_share = 0;  // Of the branch that ends it.
  uint32_t loops_to = none;
};

// By SASS block. `threads` is how often threads entered each PTX block. Empty if no flow was found.
std::vector<BlockFrequency> find_block_frequencies(
    const Program& program, const Listing& listing, const std::vector<double>& threads,
    const std::map<uint32_t, double>& slow_path_shares = {});

// A routine of the assembler's own, such as a long division, has no PTX. It runs once for each warp
// that calls it, and its callers may differ in their active lanes. `warps` is by PTX block.
void count_routines_by_warps(const Listing& listing, const std::vector<double>& warps,
                             std::vector<BlockFrequency>& frequencies);

}  // namespace wavecast::internal::trace

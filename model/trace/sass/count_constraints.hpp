// What the PTX's execution counts say about those of the SASS, as soft constraints.
#pragma once

#include "model/trace/sass/listing.hpp"

namespace wavecast::internal::trace {

// SASS blocks that between them should do something a known number of times. The labels that
// these rest on are noisy, so each is a vote with a weight, not a fact.
struct CountConstraint {
  std::map<uint32_t, double> copies;  // By SASS block.
  double count = 0;
  double shortfall_weight = 0;
  double excess_weight = 0;
};

// `threads` is how often threads entered each PTX block.
std::vector<CountConstraint> find_count_constraints(
    const Program& program, const Listing& listing, const std::vector<double>& threads,
    const std::map<uint32_t, double>& slow_path_shares);

}  // namespace wavecast::internal::trace

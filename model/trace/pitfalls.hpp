// The cases in which a sample of blocks misleads. Each leaves a caveat in the launch's state.
#pragma once

#include "model/trace/sampling.hpp"

namespace wavecast::trace {

// Memory-touching code that no sample reached, and default data that may be the reason.
void note_idleness(LaunchState& state, const Sampling& sampling);

// Whether the kernel overwrites what steers it, so that repeated launches do other work than the
// first. Time is that of repeated launches.
bool later_launches_differ(LaunchState& state, const Sampling& sampling);

void note_counters(LaunchState& state, const Sampling& sampling);

void widen(Work& work, const std::vector<Caveat>& caveats);

}  // namespace wavecast::trace

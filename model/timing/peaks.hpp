// A second opinion on every time: how long the work takes at the GPU's peak rates. It goes by the
// work's totals and the spec sheet alone, and shares no step with the time model.
#pragma once

#include "model/timing/scenario.hpp"

namespace wavecast {

// With every SM at work, and nothing ever waiting.
struct PeakTimes {
  Per<Pipe, double> pipe_ns;
  double issue_ns = 0;
  double dram_ns = 0;
  double dram_bytes = 0;  // That must move, whatever the caches keep.

  Pipe busiest_pipe() const;
  double longest_ns() const;
};

PeakTimes peak_times(const Gpu& gpu, const Work& work, bool cold);

// Whether doing the work in this time would take more than one of the peak rates.
bool beats_peak(const Scenario& scenario, double time_ns);

}  // namespace wavecast

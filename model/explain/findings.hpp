// Why a launch takes as long as it does. Each cause costs what the model saves without it, so costs
// overlap and do not add up. The words for these numbers are in src/report.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/timing/scenario.hpp"

namespace wavecast {

struct Change {
  enum class Kind {
    parameter,
    macro,
    block_size,
    registers,
    shared_bytes,
    in_flight,
    ilp,
    coalesce
  };
  Kind kind = Kind::parameter;
  std::string name;  // Of the parameter or buffer.
  double from = 0;
  double to = 0;
};

// A change that was run through the model and came out faster.
struct Advice {
  Change change;
  double time_ns = 0;
};

struct Finding {
  Cause cause = Cause::compute;
  double cost_ns = 0;
  std::optional<Advice> advice;
  std::optional<SourceLine> source;
};

// For a scenario that launches and takes `time`. 0 if the cause is absent.
double cost_of(Cause cause, const Scenario& scenario, const LaunchTime& time);

// The causes that cost a noticeable share, and the one that binds. Costliest first.
std::vector<Finding> find_causes(const Scenario& scenario, const LaunchTime& time);

}  // namespace wavecast

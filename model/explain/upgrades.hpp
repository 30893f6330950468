// What a bigger GPU would do for the same launch.
#pragma once

#include <string>
#include <vector>

#include "model/timing/scenario.hpp"

namespace wavecast {

struct Upgrade {
  std::string key;   // Of the spec sheet.
  std::string part;  // What that key stands for.
  double time_ns = 0;
  Cause bound = Cause::compute;
};

// With one part of the spec sheet doubled at a time.
std::vector<Upgrade> doubled_hardware(const Scenario& scenario);

}  // namespace wavecast

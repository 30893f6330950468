// Other values of a launch file's parameters, as candidates for advice.
#pragma once

#include "input/launch_file.hpp"
#include "model/explain/advice.hpp"

namespace wavecast {

// Those that could ease one of the findings, nearest first.
std::vector<Change> changes_to_try(const LaunchFile& file, const Names& names, const Gpu& gpu,
                                   const std::vector<Finding>& findings);

}  // namespace wavecast

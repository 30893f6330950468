// What `fit` says of a user's own curves.
#pragma once

#include "model/fit/curve.hpp"
#include "report/report.hpp"

namespace wavecast {

// Puts their shapes first in the report, and adds `curves`.
void describe_curves(const std::vector<Curve>& curves, Report& report);

}  // namespace wavecast

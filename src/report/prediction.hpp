// One launch of one kernel on one GPU, worked out as far as it can be.
#pragma once

#include "model/explain/analysis.hpp"
#include "report/chosen_gpu.hpp"

namespace wavecast {

struct Prediction {
  Scenario scenario;
  Occupancy occupancy;
  std::optional<Analysis> analysis;  // Absent if it cannot launch, or its work is unknown.
  std::vector<std::string> notes;
  std::vector<std::string> warnings;
};

// The JSON keys of `analyze`. All are null without a prediction.
Value prediction_data(const Prediction* prediction);

}  // namespace wavecast

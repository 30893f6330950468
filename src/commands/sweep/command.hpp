#pragma once

#include "commands/options.hpp"
#include "commands/shared/prediction_data.hpp"

namespace wavecast::internal {

struct SweepRequest {
  LaunchChoice launch;
  GpuChoice gpu;
  std::string over;  // NAME=VALUES
};
Report run_sweep(const SweepRequest& request, const Host& host = {});
Command sweep_command();

struct SweepPoint {
  long double value = 0;
  std::string label;
  std::optional<Prediction> prediction;
  std::string rejection;       // Why there is none.
  std::optional<Shape> shape;  // In place of the value.
};

struct Sweep {
  std::string kernel;
  std::string name;  // Of what is swept.
  bool changes_gpu = false;
  std::vector<SweepPoint> points;
  bool varies_problem = false;
};

Report sweep_report(const ChosenGpu& chosen, const Sweep& sweep);

}  // namespace wavecast::internal

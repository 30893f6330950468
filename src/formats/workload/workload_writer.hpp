// Writes a workload file from a plain list of steps, with what repeats folded into loops.
#pragma once

#include "model/schedule/workload.hpp"
#include "text/expression.hpp"

namespace wavecast::internal {

struct ListedStep {
  StepKind kind = StepKind::kernel;
  std::string name;    // Those of one name can be rounds of one step. It is numbered if need be.
  std::string stream;  // Empty for a wait that is not for a stream.
  int priority = 0;
  std::string launch;
  std::vector<std::pair<std::string, Number>> params;
  std::optional<double> measured_us;
  Number copy_bytes = 0;
  Direction direction = Direction::to_device;
  std::vector<uint32_t> after;  // Earlier steps.
};

// The [[step]] tables.
std::string write_steps(const std::vector<ListedStep>& steps);

}  // namespace wavecast::internal

// From a workload file and a GPU to its timeline and findings.
#pragma once

#include "engine/workload/kernel_estimates.hpp"
#include "model/explain/workload_findings.hpp"

namespace wavecast::internal {

struct RefusedStep {
  std::string name;
  std::string reason;
  std::optional<std::string> fix;
};

struct SimulatedWorkload {
  ChosenGpu gpu;
  Workload workload;
  WorkloadAnalysis analysis;
  std::vector<std::string> notes;
  std::vector<std::string> warnings;
  std::vector<RefusedStep> refused;  // With any, there is no analysis.
  // For each of the workload's kernels.
  std::vector<KernelEstimate> kernels;
  std::vector<int64_t> launches;

  // Otherwise some kernel's time is unknown, and the timeline leaves it out.
  bool is_complete() const {
    return std::ranges::count(kernels, Basis::unknown, &KernelEstimate::basis) == 0;
  }
};

// `launched` hears of each kernel that comes from a launch file, in order.
using LaunchListener = std::function<void(const LaunchSpec&, const ParamValues&)>;
SimulatedWorkload simulate_file(const WorkloadFile& file, const ChosenGpu& chosen,
                                const ParamValues& params, Context& context, bool with_advice,
                                const Host& host = {}, const LaunchListener& launched = {});

}  // namespace wavecast::internal

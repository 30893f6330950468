// A workload's time by kernel.
#pragma once

#include "engine/workload/simulation.hpp"

namespace wavecast::internal {

struct KernelTotal {
  std::string name;
  std::optional<std::string> mangled_name;
  Launch launch;  // Its first.
  int64_t launches = 0;
  // Absent if any launch's is unknown.
  std::optional<double> total_ns = 0;
  std::optional<double> doubled_ns = 0;
  double low_ns = 0;
  double high_ns = 0;
  // Of the launches that take most of that.
  std::optional<Verdict> verdict;
  Basis basis = Basis::unknown;
};

enum class Grouping { by_kernel, by_kernel_and_shape };
// In the order of their first launches.
std::vector<KernelTotal> kernel_totals(const SimulatedWorkload& simulated, Grouping grouping);

// Of those that are known.
double known_time_ns(const std::vector<KernelTotal>& totals);

// The one with the least speed-up, of those that take enough of the time to matter.
std::optional<size_t> worst_scaling(const std::vector<KernelTotal>& totals,
                                    const std::vector<std::optional<double>>& speedups);

}  // namespace wavecast::internal

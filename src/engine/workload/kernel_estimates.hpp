// The time of each distinct kernel of a workload, as if it ran alone.
#pragma once

#include "engine/host.hpp"
#include "engine/launch/context.hpp"
#include "formats/workload/workload_file.hpp"

namespace wavecast::internal {

// What a time rests on. A measurement scales the model's time, or stands alone where there is none.
enum class Basis {
  trace,
  nearby_trace,
  description,
  fixed_time,
  scaled_measurement,
  measurement,
  unknown
};
template <>
inline constexpr auto names_of<Basis> =
    std::to_array<std::string_view>({"trace", "nearby_trace", "description", "fixed_time",
                                     "scaled_measurement", "measurement", "unknown"});

struct KernelEstimate {
  std::string name;
  std::optional<std::string> mangled_name;
  Basis basis = Basis::unknown;
  std::optional<Analysis> analysis;
  std::optional<double> time_ns;     // Of one launch.
  std::optional<double> doubled_ns;  // With twice the SMs, bandwidth and L2.
};

struct KernelEstimates {
  std::vector<KernelEstimate> kernels;
  std::vector<std::string> notes, warnings;
};

// Also fills in the outline's kernels. Those that cannot launch get no time.
KernelEstimates estimate_kernels(WorkloadOutline& outline, const Gpu& gpu, Context& context,
                                 const Host& host);

// Scales each launch file's times by how its measured ones compare with `there`, which are the
// estimates for the GPU that they were measured on.
void anchor_estimates(WorkloadOutline& outline, const Gpu& gpu, const WorkloadOutline& measured,
                      const KernelEstimates& there, KernelEstimates& estimates);

}  // namespace wavecast::internal

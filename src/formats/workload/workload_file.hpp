// A workload file. Like a launch file's, its numbers are expressions.
#pragma once

#include "formats/launch/launch_file.hpp"
#include "model/schedule/workload.hpp"

namespace wavecast::internal {

// Whether the file at this path has steps.
bool is_workload(const std::string& path);

// Where one of a workload's distinct kernels comes from.
struct KernelOrigin {
  std::shared_ptr<const LaunchSpec> spec;  // Null for one of fixed time.
  ParamValues params;
  std::string step;   // The first that runs it.
  std::string place;  // Of that step, for errors.
  int64_t launches = 0;
  int64_t measured_launches = 0;
  double measured_us = 0;  // Their sum.
};

struct WorkloadOutline {
  Workload workload;  // Kernels that have a launch file are still empty.
  std::vector<KernelOrigin> origins;
};

class WorkloadFile {
 public:
  explicit WorkloadFile(const std::string& path);

  std::string title() const;
  const std::string& path() const { return *root_.file; }
  const Parameters& params() const { return params_; }
  // The GPU that its steps' measured times are from.
  std::optional<Given<std::string>> measured_on() const;
  // What its recording lacks.
  std::vector<std::string> warnings() const { return root_.strings("warnings"); }

  WorkloadOutline outline(const ParamValues& params, const Gpu& gpu) const;

 private:
  Node root_;
  Parameters params_;
};

}  // namespace wavecast::internal

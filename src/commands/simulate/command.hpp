#pragma once

#include "commands/options.hpp"
#include "engine/workload/simulation.hpp"
#include "model/schedule/simulator.hpp"

namespace wavecast::internal {

struct SimulateRequest {
  std::string path;
  GpuChoice gpu;
  std::vector<std::string> params;  // NAME=VALUE
  Typed trace;
};
Report run_simulate(const SimulateRequest& request, const Host& host = {});
Command simulate_command();

// Throws for options that only suit a launch file.
WorkloadFile open_workload(const LaunchChoice& choice);

std::string refusal_words(const RefusedStep& step, const ChosenGpu& gpu);

Report simulation_report(const std::string& title, const SimulatedWorkload& simulated);

// One of several runs of a workload. It has a result, or else the reason why not.
struct WorkloadVariant {
  Value value;  // Of what is swept.
  std::string label;
  std::optional<SimulatedWorkload> result;
  std::string rejection;
};
// A variant that cannot run is rejected alone, unless the file is at fault in them all.
void simulate_each(std::vector<WorkloadVariant>& variants, const Host& host,
                   const std::function<SimulatedWorkload(size_t)>& simulate_one);
Report workload_sweep_report(const std::string& title, const std::string& name,
                             const std::vector<WorkloadVariant>& points);
Report workload_compare_report(const std::string& title, const std::vector<WorkloadVariant>& gpus);

// With no `first`, speed-ups are those on a GPU of twice the size.
Value kernels_data(const SimulatedWorkload* simulated, const SimulatedWorkload* first);
std::string kernel_time_words(const SimulatedWorkload& simulated);
void describe_kernels(const SimulatedWorkload& simulated, Report& report);
void compare_kernels(const std::vector<WorkloadVariant>& gpus, Report& report);
Figure kernels_figure(const SimulatedWorkload& simulated, const SimulatedWorkload* first);

std::string chrome_trace(const Workload& workload, const Timeline& timeline,
                         std::vector<BlockRecord> blocks);

// What each cause costs, and the timelines of the streams and the SMs.
std::vector<Figure> workload_figures(const SimulatedWorkload& simulated, const Value& data);

}  // namespace wavecast::internal

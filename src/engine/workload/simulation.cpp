#include "engine/workload/simulation.hpp"

#include <algorithm>

#include "engine/gpu/gpu_choice.hpp"
#include "text/units.hpp"
#include "toolchain/kernel_names.hpp"
#include "words/finding_words.hpp"

namespace wavecast::internal {
namespace {

constexpr double most_drawn_blocks = 1e8;

// Blocks of unlike times never settle into waves that could be skipped.
void check_drawn_blocks(const std::string& path, const Workload& workload) {
  double blocks = 0;
  for (const Step& step : workload.steps) {
    if (step.kind != StepKind::kernel) continue;
    const WorkloadKernel& kernel = workload.kernels[step.kernel];
    if (kernel.longest_block_ns > kernel.shortest_block_ns)
      blocks += static_cast<double>(kernel.launch.grid.count());
  }
  if (blocks > most_drawn_blocks)
    throw Error(path,
                text("{} have a range of times, and the limit is {}", count_words(blocks, "block"),
                     count_words(most_drawn_blocks)),
                "Give block_time_us as one number, their mean.");
}

void check_kernel(const Launch& launch, const std::string& step, SimulatedWorkload& simulated) {
  const Gpu& gpu = simulated.gpu.gpu;
  if (!launch.resources.registers)
    add_new(simulated.notes,
            {"Steps that give no 'registers' are taken not to be limited by them."});
  if (occupancy(gpu.arch, gpu.layout, query_of(launch)).launchable()) return;
  const Scenario scenario = {gpu, launch};
  simulated.refused.push_back({step, refusal_words(scenario), first_fix_words(scenario)});
}

// They take what the simulation gave them, on average.
void time_fixed_kernels(SimulatedWorkload& simulated) {
  for (size_t i = 0; i < simulated.workload.steps.size(); ++i) {
    const Step& step = simulated.workload.steps[i];
    if (step.kind != StepKind::kernel || simulated.kernels[step.kernel].basis != Basis::fixed_time)
      continue;
    const StepTime& time = simulated.analysis.timeline.steps[i];
    std::optional<double>& mean_ns = simulated.kernels[step.kernel].time_ns;
    mean_ns = mean_ns.value_or(0) +
              (time.end_ns - time.start_ns) / static_cast<double>(simulated.launches[step.kernel]);
  }
}

void warn_of_missing_times(SimulatedWorkload& simulated) {
  for (const Basis basis : {Basis::unknown, Basis::measurement}) {
    std::vector<std::string> names;
    for (const KernelEstimate& kernel : simulated.kernels) {
      if (kernel.basis == basis)
        add_new(names, {plain_name(kernel.mangled_name.value_or(kernel.name))});
    }
    if (names.empty()) continue;
    simulated.warnings.push_back(text("There is no prediction for {}, so {}.", in_words(names),
                                      basis == Basis::unknown
                                          ? "the whole takes longer than is shown"
                                          : "the measured time is kept on every GPU"));
  }
}

}  // namespace

SimulatedWorkload simulate_file(const WorkloadFile& file, const ChosenGpu& chosen,
                                const ParamValues& params, Context& context, bool with_advice,
                                const Host& host, const LaunchListener& launched) {
  const Gpu& gpu = chosen.gpu;
  SimulatedWorkload simulated = {chosen};
  WorkloadOutline outline = file.outline(params, gpu);
  KernelEstimates estimates = estimate_kernels(outline, gpu, context, host);
  for (const std::string& warning : file.warnings())
    estimates.warnings.push_back("When this was recorded: " + warning);
  if (const std::optional<Given<std::string>> name = file.measured_on()) {
    const ChosenGpu there = at_place(name->place.words(), [&] {
      return choose_gpu({name->value, {}}, host);
    });
    WorkloadOutline measured = file.outline({}, there.gpu);
    anchor_estimates(outline, gpu, measured, estimate_kernels(measured, there.gpu, context, host),
                     estimates);
    estimates.notes.push_back(
        text("Each kernel's time is scaled by how it was measured on {}.", there.title()));
  }
  simulated = {chosen,
               std::move(outline.workload),
               {},
               std::move(estimates.notes),
               std::move(estimates.warnings),
               {},
               std::move(estimates.kernels)};
  for (size_t i = 0; i < outline.origins.size(); ++i) {
    const KernelOrigin& origin = outline.origins[i];
    if (launched && origin.spec) launched(*origin.spec, origin.params);
    simulated.launches.push_back(origin.launches);
    check_kernel(simulated.workload.kernels[i].launch, origin.step, simulated);
  }
  if (!simulated.refused.empty()) return simulated;
  check_drawn_blocks(file.path(), simulated.workload);
  const auto kernels = static_cast<size_t>(
      std::ranges::count(simulated.workload.steps, StepKind::kernel, &Step::kind));
  // Often enough for a line of progress, and seldom enough to cost nothing.
  const size_t every = 1 + kernels / 1000;
  const auto progress = [&](size_t simulation, size_t ended) {
    if (ended % every == 0)
      host.progress(text("kernels of simulation {}", simulation), ended, kernels);
  };
  simulated.analysis = at_place(
      file.path(), [&] { return analyze(gpu, simulated.workload, with_advice, progress); });
  time_fixed_kernels(simulated);
  warn_of_missing_times(simulated);
  return simulated;
}

}  // namespace wavecast::internal

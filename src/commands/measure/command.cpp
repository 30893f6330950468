#include "commands/measure/command.hpp"

#include <chrono>

#include "commands/analyze/command.hpp"
#include "commands/simulate/command.hpp"
#include "formats/gpu/catalogue.hpp"
#include "formats/gpu/gpu_file.hpp"
#include "formats/launch/launch_file.hpp"
#include "formats/measurements/sample_file.hpp"
#include "measure/survey.hpp"
#include "text/output_file.hpp"
#include "text/units.hpp"

namespace wavecast::internal {
namespace {

// A slow card stops early with what it has, within the times that the manual promises.
constexpr double quick_limit_s = 27;
constexpr double full_limit_s = 170;

std::unique_ptr<Bench> open_device(const MeasureRequest& request, const Host& host) {
  return host.open_gpu(read_count(request.device, "--device", "the device"));
}

Report run_probes(const MeasureRequest& request, const Host& host) {
  const auto start = std::chrono::steady_clock::now();
  const auto elapsed_s = [&] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  if (request.gpu.name || !request.gpu.settings.empty() || !request.launch.params.empty() ||
      request.launch.cold)
    throw Error("", "--gpu, --set, --param and --cold apply only when timing a launch file",
                "Name one, or leave them out. --device picks the card to probe.");
  std::optional<OutputFile> output;
  if (request.output) output.emplace("--output", *request.output);
  const std::unique_ptr<Bench> bench = open_device(request, host);
  const DeviceFacts device = bench->facts();
  if (!output) output.emplace("--output", unused_path(id_for(device.name) + "-samples", ".toml"));
  const std::string& path = output->path();
  bool written = false;
  SurveyHooks hooks;
  hooks.proceed = [&](const std::string& family, size_t done, size_t total) {
    host.progress(family, done, total);
    return !host.should_stop() && elapsed_s() < (request.quick ? quick_limit_s : full_limit_s);
  };
  hooks.checkpoint = [&](const SampleSet& so_far) {
    if (so_far.samples.empty() && so_far.residency.empty()) return;
    output->write(write_samples(so_far));
    written = true;
  };
  try {
    const SampleSet set =
        survey(*bench, bare_architecture(device.architecture).arch, request.quick, hooks);
    return survey_report(set, written ? path : "", elapsed_s());
  } catch (const Error& error) {
    if (!written) throw;
    throw Error(error.place(), error.problem(),
                text("{} What was measured before that is in {}.", error.remedy(), path),
                error.kind());
  }
}

Report measure_workload(const MeasureRequest& request, Bench& bench, const Host& host) {
  const WorkloadFile file = open_workload(request.launch);
  const Gpu card = gpu_of_device(bench.facts());
  const ParamValues params = read_params(request.launch.params);
  Context context;
  WorkloadRun run;
  SimulatedWorkload simulated = simulate_file(
      file, {card}, params, context, true, host,
      [&](const LaunchSpec& launch, const ParamValues& values) {
        if (std::optional<KernelRun> kernel = context.kernel_run(launch, card, values, false))
          run.compiled.push_back(std::move(*kernel));
      });
  if (!simulated.refused.empty()) return simulation_report(file.title(), simulated);
  run.workload = simulated.workload;
  if (request.gpu.name || !request.gpu.settings.empty())
    simulated = simulate_file(
        file, choose_gpu({request.gpu.name.value_or("local"), request.gpu.settings}, host), params,
        context, true, host);
  if (!simulated.refused.empty()) return simulation_report(file.title(), simulated);
  std::vector<double> times_us = bench.time_workload(run);
  std::ranges::sort(times_us);
  const double measured_us = times_us[times_us.size() / 2];
  const double error = simulated.analysis.timeline.makespan_ns / 1e3 / measured_us - 1;
  Report report = simulation_report(file.title(), simulated);
  report.sections.insert(report.sections.begin(), {"", Paragraph{report.verdict}});
  report.verdict =
      text("{} on {}: measured {} ({} over {} runs); the simulation is {} {}.", file.title(),
           card.name, time_words(measured_us), time_range_words(times_us.front(), times_us.back()),
           times_us.size(), percent_words(std::abs(error)), error < 0 ? "shorter" : "longer");
  report.data.set("measured_us", measured_us)
      .set("measured_range_us", Value::list().add(times_us.front()).add(times_us.back()))
      .set("error", error);
  if (times_us.back() > 1.05 * times_us.front())
    report.warnings.emplace_back(
        "The measurement is not stable: the order in which streams get the GPU differs from run to "
        "run.");
  if (std::ranges::any_of(run.workload.kernels, [](const WorkloadKernel& kernel) {
        return !kernel.work && kernel.launch.resources.registers.value_or(0) > 32;
      }))
    report.warnings.emplace_back(
        "Steps with a block_time_us are timed with a kernel of few registers, so more of their "
        "blocks may fit than in the simulation.");
  return report;
}

Report time_launch(const MeasureRequest& request, const Host& host) {
  if (request.output || request.quick)
    throw Error("", "--output and --quick apply only to the probes",
                "Leave them out; --json prints the kernel's time.");
  if (lowercase(request.launch.path).ends_with(".csv"))
    return time_table(request, *open_device(request, host), host);
  if (is_workload(request.launch.path))
    return measure_workload(request, *open_device(request, host), host);
  if (is_source(request.launch.path))
    throw Error(request.launch.path, "a GPU needs the buffers' real sizes",
                "Write a launch file with 'wavecast init', and time that.");
  LaunchSpec spec = read_launch_file(request.launch.path, request.launch.flags.keys());
  spec.is_guessed &= request.launch.params.empty();
  spec.require_source();
  const ParamValues params = read_params(request.launch.params);
  const std::unique_ptr<Bench> bench = open_device(request, host);
  const DeviceFacts device = bench->facts();
  const Gpu card = gpu_of_device(device);
  ChosenGpu chosen = request.gpu.name ? choose_gpu({request.gpu.name, {}}, host) : ChosenGpu{card};
  apply_settings(request.gpu.settings, chosen);

  Context context;
  const std::optional<KernelRun> run = context.kernel_run(spec, card, params, request.launch.cold);
  const std::string kernel = spec.title(spec.params.values(params, card));
  if (!run) {
    Report refusal = analysis_report(kernel, {card}, context.predict(spec, card, params));
    refusal.data.set("measured_us", {});
    return refusal;
  }
  const Prediction prediction =
      context.predict(spec, chosen.gpu, params, request.launch.cold, Context::Depth::advice);
  const Measurement measured = bench->time_kernel(*run);
  Report report = analysis_report(kernel, chosen, prediction);
  describe_measurement(kernel, device.name, measured, prediction, report);
  return report;
}

}  // namespace

Report run_measure(const MeasureRequest& request, const Host& host) {
  return request.launch.path.empty() ? run_probes(request, host) : time_launch(request, host);
}

Command measure_command() {
  const auto request = std::make_shared<MeasureRequest>();
  const auto path = std::make_shared<Typed>();
  Command command = {"measure", "Probe this machine's GPU, or time a kernel on it",
                     "--quick -o samples.toml"};
  command.options = {
      {"launch", "FILE", "A launch file to time, in place of the probes", path.get()},
      {"--quick", "", "Fewer probes", &request->quick},
      {"-o,--output", "FILE", "Where the samples go", &request->output},
      {"--device", "N", "Which card, counting from 0", &request->device},
  };
  command.options.push_back({"--launches", "FOLDER",
                             "Where a table's launch files are, if not beside it",
                             &request->launches});
  add_gpu_options(request->gpu, command);
  add_launch_options(request->launch, command);
  command.run = [request, path](const Host& host) {
    request->launch.path = path->value_or("");

    return run_measure(*request, host);
  };
  return command;
}

}  // namespace wavecast::internal

#include "commands/record/command.hpp"

#include "text/units.hpp"
#include "toolchain/build_flags.hpp"

namespace wavecast::internal {
namespace {

constexpr double usual_budget_s = 60;

double budget_s_of(const Typed& budget) {
  if (!budget) return usual_budget_s;
  if (lowercase(*budget) == "none") return INFINITY;
  const std::optional<double> seconds = exact_double(*budget);
  if (seconds && *seconds >= 0) return *seconds;
  try {
    return parse_duration_us(*budget) / 1e6;
  } catch (const Error&) {
    throw Error("--budget", text("'{}' is not a time", *budget),
                "Give seconds, as in 300, or none.");
  }
}

ChosenGpu gpu_to_record(const GpuChoice& choice, bool is_real, const Host& host) {
  if (is_real && !choice.settings.empty())
    throw Error("--set", "cannot change a real GPU",
                "Name a GPU with --gpu, or change it when you compare.");
  try {
    return choose_gpu({is_real ? "local" : *choice.name, choice.settings}, host);
  } catch (const Error& error) {
    if (!is_real || error.kind() != Error::Kind::environment) throw;
    throw Error("record", "there is no GPU here to record on: " + error.problem(),
                "Name one, as in --gpu h100-sxm, and wavecast stands in for it.", error.kind());
  }
}

}  // namespace

Report run_record(const RecordRequest& request, const Host& host) {
  if (request.command.empty())
    throw Error("record", "no program is named",
                "For example: wavecast record -o run --gpu b200 -- ./solver mesh.dat");
  const bool is_real = lowercase(request.gpu.name.value_or("local")) == "local";
  RecordingPlan plan = {request.folder, gpu_to_record(request.gpu, is_real, host), is_real};
  if (plan.gpu.gpu.arch.vendor != Vendor::nvidia)
    throw Error("--gpu", text("a CUDA program cannot run on {}", plan.gpu.gpu.name),
                "Record for an NVIDIA GPU, and then compare the workload with this one.");
  plan.budget_s = budget_s_of(request.budget);
  const auto arguments = std::ranges::find_if(request.command, [](const std::string& word) {
    return !is_any_of(lowercase(std::filesystem::path(word).extension().string()),
                      ".cu .cpp .cc .cxx .c");
  });
  plan.sources.assign(request.command.begin(), arguments);
  plan.command.assign(arguments, request.command.end());
  plan.build_flags =
      at_place("--flags", [&] { return shell_words(join(request.build_flags, " ")); });
  if (plan.sources.empty() && !plan.build_flags.empty())
    throw Error("--flags", "are for nvcc, and the program is built already",
                "Leave them out, or name its .cu files.");
  return record_report(plan, record_program(plan, host));
}

Command record_command() {
  Command command = {"record",
                     "Run a CUDA program, with or without a GPU, and write down its launches",
                     "-o run --gpu b200 -- ./solver mesh.dat"};
  RecordRequest& request = command.runs(run_record);
  command.options = {
      {"program", "WORD", "After --: a program or its .cu files, and then its arguments",
       &request.command},
      {"-o,--output", "DIR", "A new folder for the workload and its launch files", &request.folder},
      {"--gpu", "GPU", "The GPU to stand in for. Without it, the program runs on this machine's",
       &request.gpu.name},
      {"--budget", "SECONDS", "For computing kernels' results with no GPU: 60 by default, or none",
       &request.budget},
      {"--flags", "FLAGS", "For nvcc, if .cu files are given: --flags=\"-Iinclude -DN=64\"",
       &request.build_flags},
  };
  add_set_option(request.gpu.settings, command);
  return command;
}

}  // namespace wavecast::internal

#include "app/commands.hpp"
#include "app/gpu_choice.hpp"
#include "app/predictor.hpp"
#include "report/analysis_report.hpp"
#include "report/output_file.hpp"
#include "report/work_file.hpp"

namespace wavecast {

Report run_analyze(const AnalyzeRequest& request, const Host& host) {
  std::optional<OutputFile> saved;
  if (request.save_work) saved.emplace("--save-work", *request.save_work);
  const ChosenGpu chosen = choose_gpu(request.gpu, host);
  Predictor predictor;
  const LaunchFile file = predictor.open(request.launch, chosen.gpu);
  const ParamValues params = read_params(request.launch.params);
  const Prediction prediction =
      predictor.predict(file, chosen.gpu, params, request.launch.cold, Predictor::Depth::advice);
  const std::string kernel = file.title(file.names(params, chosen.gpu));
  Report report = analysis_report(kernel, chosen, prediction);
  if (!saved) return report;
  if (!prediction.trace)
    throw Error(
        "--save-work", "there is no trace to save",
        "It needs a .cu or .ptx source with its args, no [work] table, and a launch that fits.");
  saved->write(
      write_work_file(kernel, prediction.scenario.launch, *prediction.trace, saved->path()));
  report.notes.push_back(
      text("The trace is saved in {}, which works as a launch file with no compiler.",
           *request.save_work));
  return report;
}

}  // namespace wavecast

#include "app/commands.hpp"
#include "app/gpu_choice.hpp"
#include "app/predictor.hpp"
#include "report/analysis_report.hpp"

namespace wavecast {

Report run_analyze(const AnalyzeRequest& request, const Host& host) {
  const LaunchFile file = open_launch(request.launch);
  const ChosenGpu chosen = choose_gpu(request.gpu, host);
  const ParamValues params = read_params(request.launch.params);
  const Prediction prediction =
      Predictor().predict(file, chosen.gpu, params, request.launch.cold, Predictor::Depth::advice);
  return analysis_report(file.title(file.names(params, chosen.gpu)), chosen, prediction);
}

}  // namespace wavecast

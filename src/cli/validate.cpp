#include "cli/command.hpp"

namespace wavecast {

Command validate_command() {
  const auto request = std::make_shared<ValidateRequest>();
  Command command = {"validate", "Predicted against measured",
                     "samples.toml --gpu my-gpu.toml --max-error 10"};
  command.options = {
      {"files", "FILE",
       "Sample files, tables of times or Kernel Tuner caches; by default, wavecast's own",
       &request->files},
      {"--launches", "FOLDER", "Where a table's launch files are; by default, beside it",
       &request->launches},
      {"--max-error", "PCT", "Exit with 1 if a mean out-of-sample error is above this",
       &request->max_error_pct},
  };
  add_gpu_options(request->gpu, command);
  command.run = [request](const Host& host) { return run_validate(*request, host); };
  return command;
}

}  // namespace wavecast

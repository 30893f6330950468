#include "cli/command.hpp"

namespace wavecast {

Command add_gpu_command() {
  const auto request = std::make_shared<AddGpuRequest>();
  Command command = {"add-gpu",
                     "Make a GPU file for this machine's card: measure, fit and validate",
                     "-o my-gpu.toml"};
  command.options = {
      {"-o,--output", "FILE", "Where the GPU file goes; its samples go beside it",
       &request->output},
      {"--device", "N", "Which card, counting from 0", &request->device},
      {"--quick", "", "Fewer probes", &request->quick},
      {"--max-error", "PCT", "Exit with 1 if the held-out probes' mean error is above this",
       &request->max_error_pct},
  };
  command.run = [request](const Host& host) { return run_add_gpu(*request, host); };
  return command;
}

}  // namespace wavecast

#include "cli/command.hpp"

namespace wavecast {

Command fit_command() {
  const auto request = std::make_shared<FitRequest>();
  Command command = {"fit", "Make a GPU file from measured samples", "samples.toml -o my-gpu.toml"};
  command.options = {
      {"samples", "FILE", "Sample files from one model of card", &request->samples},
      {"-o,--output", "FILE", "Where the GPU file goes", &request->output},
      {"--set", "KEY=VALUE", "Hold a parameter at this value", &request->held},
  };
  command.run = [request](const Host& host) { return run_fit(*request, host); };
  return command;
}

}  // namespace wavecast

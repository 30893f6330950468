#include "cli/command.hpp"

namespace wavecast {

Command fit_command() {
  const auto request = std::make_shared<FitRequest>();
  Command command = {"fit", "Make a GPU file from measured samples, or from your own curves",
                     "samples.toml -o my-gpu.toml"};
  command.options = {
      {"samples", "FILE", "Sample files from one model of card, or tables of your own",
       &request->samples},
      {"-o,--output", "FILE", "Where the GPU file goes", &request->output},
      {"--set", "KEY=VALUE", "Hold a parameter at this value", &request->held},
      {"--gpu", "GPU", "Start from this GPU, and move only what the files show", &request->gpu},
      {"--keys", "KEY,KEY", "With --gpu: the parameters to move", &request->keys},
      {"--where", "COLUMN=VALUE", "Only these rows of a table", &request->filters},
  };
  command.run = [request](const Host& host) { return run_fit(*request, host); };
  return command;
}

}  // namespace wavecast

#include "cli/command.hpp"

namespace wavecast {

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

}  // namespace wavecast

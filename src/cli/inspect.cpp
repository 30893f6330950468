#include "cli/command.hpp"

namespace wavecast {

Command inspect_command() {
  const auto request = std::make_shared<InspectRequest>();
  Command command = {"inspect", "Every kernel in a binary, build log or profile",
                     "build.log --gpu rtx-4090 --block 256"};
  command.options.push_back(
      {"files", "FILE", "Binaries, logs, profiles or folders; - for a pipe", &request->files});
  add_gpu_options(request->gpu, command);
  add_shape_options(request->flags, request->shapes, command);
  command.options.push_back(
      {"--grid", "SHAPE", "Blocks in the grid, where the file does not say", &request->flags.grid});
  command.options.push_back(
      {"--kernel", "NAME", "Only these kernels; * is any text", &request->kernel});
  command.options.push_back({"--all", "", "List every kernel, however many", &request->all});
  command.run = [request](const Host& host) { return run_inspect(*request, host); };
  return command;
}

}  // namespace wavecast

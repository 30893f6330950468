#include "cli/command.hpp"

namespace wavecast {

Command check_command() {
  const auto request = std::make_shared<CheckRequest>();
  Command command = {"check", "For CI: has any kernel fallen off a cliff",
                     "libkernels.so --baseline kernels.json --gpu a100-sxm-80gb,rtx-4090"};
  command.options.push_back(
      {"files", "FILE", "The build: binaries or logs; - for a pipe", &request->files});
  command.options.push_back(
      {"--baseline", "FILE", "A saved baseline, or an earlier build", &request->baseline});
  command.options.push_back({"--update", "", "Save the build as the baseline", &request->update});
  add_gpu_options(request->gpu, command);
  add_shape_options(request->flags, request->shapes, command);
  command.options.push_back(
      {"--all", "", "List every kernel's headroom, however many", &request->all});
  command.run = [request](const Host& host) { return run_check(*request, host); };
  return command;
}

}  // namespace wavecast

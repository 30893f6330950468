#include "cli/command.hpp"

namespace wavecast {

Command tune_command() {
  const auto request = std::make_shared<TuneRequest>();
  Command command = {"tune", "Rank block sizes, grids and macros, on one GPU or several",
                     "saxpy.toml --gpu h100-sxm,rtx-4090"};
  command.options = {
      {"launch", "FILE", "A launch file", &request->launch.path},
      {"--over", "NAME=VALUES", "Values to try, in place of those in [tune]", &request->over},
      {"--sizes", "NAME=VALUES", "Also choose for each of these problems", &request->sizes},
      {"--measure", "K", "Time the best K on this machine's GPU", &request->measure},
      {"--header", "FILE", "Write the choices as a C++ header", &request->header},
  };
  add_gpu_options(request->gpus, command);
  add_launch_options(request->launch, command);
  command.run = [request](const Host& host) { return run_tune(*request, host); };
  return command;
}

}  // namespace wavecast

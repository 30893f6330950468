#include "cli/command.hpp"

namespace wavecast {

Command sweep_command() {
  const auto request = std::make_shared<SweepRequest>();
  Command command = {"sweep", "The curve over one parameter, and each break with its cause",
                     "saxpy.toml --gpu h100-sxm --over threads=32:1024:x2"};
  command.options.push_back({"launch", "FILE", "A launch file", &request->launch.path});
  command.options.push_back(
      {"--over", "NAME=VALUES",
       "A parameter, launch key or GPU key, at a,b,c or lo:hi:step or lo:hi:x2", &request->over});
  add_gpu_options(request->gpu, command);
  add_launch_options(request->launch, command);
  add_source_flags(request->launch.source, command);
  command.run = [request](const Host& host) { return run_sweep(*request, host); };
  return command;
}

}  // namespace wavecast

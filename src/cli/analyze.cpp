#include "cli/command.hpp"

namespace wavecast {

Command analyze_command() {
  const auto request = std::make_shared<AnalyzeRequest>();
  Command command = {"analyze", "Occupancy, waves, saturation and time, and why scaling breaks",
                     "saxpy.toml --gpu h100-sxm --param threads=64"};
  command.options.push_back({"launch", "FILE", "A launch file, or a source with --block and --grid",
                             &request->launch.path});
  add_gpu_options(request->gpu, command);
  add_launch_options(request->launch, command);
  add_source_flags(request->launch.source, command);
  command.options.push_back({"--save-work", "FILE",
                             "Store the trace, as a launch file that needs no compiler",
                             &request->save_work});
  command.run = [request](const Host& host) { return run_analyze(*request, host); };
  return command;
}

}  // namespace wavecast

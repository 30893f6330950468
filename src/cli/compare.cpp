#include "cli/command.hpp"

namespace wavecast {

Command compare_command() {
  const auto request = std::make_shared<CompareRequest>();
  Command command = {"compare", "One kernel across GPUs, real or imagined",
                     "saxpy.toml --gpu h100-sxm,h200,h100-sxm:sms=264"};
  command.options = {
      {"launch", "FILE", "A launch file, or a source with --block and --grid",
       &request->launch.path},
      {"--anchor", "GPU=TIME", "Scale every time by one real measurement: h100-sxm=310us",
       &request->anchor},
      {"--size", "NAME", "The parameter that sets the problem's size", &request->size},
  };
  add_gpu_options(request->gpus, command);
  add_launch_options(request->launch, command);
  add_source_flags(request->launch.source, command);
  command.run = [request](const Host& host) { return run_compare(*request, host); };
  return command;
}

}  // namespace wavecast

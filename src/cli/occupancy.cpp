#include "cli/command.hpp"

namespace wavecast {

Command occupancy_command() {
  const auto request = std::make_shared<OccupancyRequest>();
  Command command = {"occupancy",
                     "Does it launch, how many blocks fit, and where the next cliffs are",
                     "--gpu h100-sxm --block 256 --regs 40 --shared 16K"};
  add_gpu_options(request->gpu, command);
  command.options.front().help += "; or an architecture, such as sm_86";
  add_launch_flags(request->flags, command);
  command.options.push_back(
      {"--explain", "", "Show the arithmetic, step by step", &request->explain});
  command.run = [request](const Host& host) { return run_occupancy(*request, host); };
  return command;
}

}  // namespace wavecast

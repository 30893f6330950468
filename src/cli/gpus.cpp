#include "cli/command.hpp"

namespace wavecast {

Command gpus_command() {
  const auto request = std::make_shared<GpuChoice>();
  Command command = {"gpus", "The catalogue, or one GPU's parameters with their origins",
                     "h100-sxm"};
  command.options.push_back({"gpu,--gpu", "GPU", "A GPU or an architecture", &request->name});
  add_set_option(request->settings, command);
  command.run = [request](const Host& host) { return run_gpus(*request, host); };
  return command;
}

}  // namespace wavecast

#include "cli/command.hpp"

namespace wavecast {

Command init_command() {
  const auto request = std::make_shared<InitRequest>();
  Command command = {"init", "Write a first launch file from a kernel's signature", "saxpy.cu"};
  command.options.push_back({"source", "FILE", "A .cu, .ptx or .cubin file", &request->source});
  command.options.push_back({"-o,--output", "FILE", "The launch file to write", &request->output});
  command.options.push_back({"--gpu", "GPU",
                             "Compile for this GPU, if the source needs a particular one",
                             &request->gpu.name});
  add_source_flags(request->flags, command);
  command.run = [request](const Host& host) { return run_init(*request, host); };
  return command;
}

}  // namespace wavecast

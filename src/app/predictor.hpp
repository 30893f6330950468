// From a launch file, a GPU and parameters to a prediction.
#pragma once

#include "app/commands.hpp"
#include "input/launch_file.hpp"
#include "report/prediction.hpp"
#include "toolchain/compiler.hpp"

namespace wavecast {

// A launch file with every expression worked out, and its source compiled.
struct ResolvedLaunch {
  Names names;
  Launch launch;
  std::shared_ptr<const CompiledKernel> compiled;  // Null if there is no source, or no need.
  std::optional<WorkDescription> description;
  std::vector<std::string> notes;
  std::vector<std::string> warnings;
};

class Predictor {
 public:
  // Without `compiles`, the file must give its own registers.
  explicit Predictor(bool compiles = true) : compiles_(compiles) {}

  ResolvedLaunch resolve(const LaunchFile& file, const Gpu& gpu, const ParamValues& params);

  enum class Depth { findings, advice };
  Prediction predict(const LaunchFile& file, const Gpu& gpu, const ParamValues& params, bool cold,
                     Depth depth);

 private:
  void compile(const LaunchFile& file, const Gpu& gpu, ResolvedLaunch& resolved);
  std::vector<Alternative> other_parameters(const LaunchFile& file, const Gpu& gpu,
                                            const ParamValues& params, const Names& names);

  bool compiles_;
  Compiler compiler_;
};

LaunchFile open_launch(const LaunchChoice& choice);
// Each is NAME=VALUE.
ParamValues read_params(const std::vector<std::string>& assignments);

}  // namespace wavecast

// Runs a program, and writes what it asks of the GPU as a workload and its launch files.
#pragma once

#include "engine/gpu/chosen_gpu.hpp"
#include "engine/host.hpp"

namespace wavecast::internal {

struct RecordingPlan {
  std::string folder;
  ChosenGpu gpu;
  bool is_on_real_gpu = false;
  std::vector<std::string> sources;  // To build first, with these flags.
  std::vector<std::string> build_flags;
  std::vector<std::string> command;  // Only the arguments, if there are sources.
  double budget_s = 0;
};

struct RecordedFile {
  std::string kernel, file;
  std::string why_fixed;  // Empty if `tune` may change its block.
  int64_t launches = 0;
};

struct RecordingResult {
  std::string program;
  std::string workload;  // Its path.
  std::vector<RecordedFile> files;
  int64_t launches = 0;
  int64_t launches_run = 0;  // In full, on this machine's cores.
  double computing_s = 0;
  std::optional<double> measured_us;
  std::optional<int> exit_status;  // Absent if a signal ended the program.
  bool has_true_results = true;    // All that the program read back was computed.
  std::vector<std::string> uncovered_calls;
  std::vector<std::string> notes, warnings;
};

RecordingResult record_program(const RecordingPlan& plan, const Host& host);

}  // namespace wavecast::internal

#pragma once

#include "commands/options.hpp"
#include "recording/record.hpp"

namespace wavecast::internal {

struct RecordRequest {
  std::vector<std::string> command;
  std::string folder;
  GpuChoice gpu;
  Typed budget;
  std::vector<std::string> build_flags;
};
Report run_record(const RecordRequest& request, const Host& host = {});
Command record_command();

Report record_report(const RecordingPlan& plan, const RecordingResult& result);

}  // namespace wavecast::internal

// Runs launches in full on all the cores, within a budget of time.
#pragma once

#include <chrono>

#include "engine/host.hpp"
#include "recording/bound_launch.hpp"
#include "recording/device_memory.hpp"

namespace wavecast::internal::recording {

// What running has come to, over all the processes of a recording.
struct Computing {
  double budget_s = 0;
  double spent_s = 0;
  int64_t launches_run = 0;
  std::string first_skipped;  // Why the first launch that was needed was not run.
  bool lacked_time = false;
  std::vector<std::string> faults;
};

class KernelRunner {
 public:
  KernelRunner(const Gpu& gpu, DeviceMemory& memory, Computing& computing, const Host& host)
      : gpu_(gpu), memory_(memory), computing_(computing), host_(host) {}

  // False if its results are not all there.
  bool run(const BoundLaunch& bound, std::span<const execution::BoundTexture> textures);

  std::string take_output() { return std::exchange(output_, ""); }
  bool has_heap() const { return !heap_.empty(); }
  bool take_fault() { return std::exchange(has_faulted_, false); }

 private:
  using Clock = std::chrono::steady_clock;
  execution::LaunchInputs inputs_for(const BoundLaunch& bound);
  bool should_stop(const BoundLaunch& bound, int64_t finished_blocks);
  bool run_quickly(const BoundLaunch& bound, std::span<const execution::BoundTexture> textures);
  bool run_by_tracer(const BoundLaunch& bound);

  const Gpu& gpu_;
  DeviceMemory& memory_;
  Computing& computing_;
  const Host& host_;
  std::mutex mutex_;
  Clock::time_point start_;
  std::map<const Kernel*, double> seconds_per_block_;  // As last seen.
  std::vector<BufferPointer> heap_;                    // What kernels allocate is never given back.
  std::string output_;
  bool has_faulted_ = false;
};

}  // namespace wavecast::internal::recording

// Kernels, copies and the host's own steps, and the order among them.
#pragma once

#include <memory>

#include "model/kernel/work.hpp"

namespace wavecast::internal {

inline constexpr uint32_t no_step = UINT32_MAX;

inline constexpr size_t most_workload_steps = 2'000'000;

struct WorkloadKernel {
  Launch launch;
  std::shared_ptr<const Work> work;  // Null for one whose blocks take a fixed time.
  // That time. Each block's is drawn evenly between the two.
  double shortest_block_ns = 0;
  double longest_block_ns = 0;
  double work_scale = 1;  // For what-ifs: each block does this share of its work.
  // For equal parts of what it reads: the other bytes that pass through the caches between two
  // uses. Empty unless a recording shows that.
  std::vector<double> other_bytes;
};

enum class StepKind { kernel, copy, host, wait };
template <>
inline constexpr auto names_of<StepKind> = std::to_array<std::string_view>({"kernel", "copy",
                                                                            "host", "wait"});

enum class Direction { to_device, to_host, on_device };
template <>
inline constexpr auto names_of<Direction> = std::to_array<std::string_view>({"to_device", "to_host",
                                                                             "on_device"});

struct Step {
  std::string name;
  StepKind kind = StepKind::kernel;
  uint32_t stream = no_step;  // A wait with no stream and no `after` is for the whole GPU.
  uint32_t thread = 0;        // Of the host.
  int priority = 0;           // As in CUDA, lower goes first.
  std::vector<uint32_t> after;
  uint32_t kernel = 0;  // Index into Workload::kernels.
  double host_ns = 0;
  double bytes = 0;
  Direction direction = Direction::to_device;

  bool runs_on_gpu() const { return kind == StepKind::kernel || kind == StepKind::copy; }
};

// Comes between a repeated step's own name and the number of its frame.
inline constexpr char frame_mark = '#';
inline std::string own_name(const Step& step) {
  return step.name.substr(0, step.name.rfind(frame_mark));
}

struct Workload {
  std::vector<Step> steps;
  std::vector<WorkloadKernel> kernels;
  std::vector<std::string> streams;
  uint32_t legacy_stream = no_step;  // It waits for every other stream, and they for it.
  uint32_t hardware_queues = 8;      // CUDA's default for CUDA_DEVICE_MAX_CONNECTIONS.
  bool has_host = false;             // Otherwise everything is queued at time zero.
  std::optional<double> launch_ns;   // The host's time to queue a step. Absent: the GPU's usual.
  bool as_graph = false;             // Queued as CUDA graphs, between the host's own steps.

  double blocks() const {
    double all = 0;
    for (const Step& step : steps) {
      if (step.kind == StepKind::kernel)
        all += static_cast<double>(kernels[step.kernel].launch.grid.count());
    }
    return all;
  }
};

}  // namespace wavecast::internal

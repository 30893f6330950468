#include "model/timing/peaks.hpp"

#include <algorithm>

#include "model/support/math.hpp"

namespace wavecast {
namespace {

// The caches may hold data from the launch before, or keep writes until after this one.
double compulsory_dram_bytes(const Gpu& gpu, const Work& work, bool cold) {
  std::vector<double> asked_bytes(work.buffers.size());
  std::vector<bool> is_written(work.buffers.size());
  for (const BlockClass& kind : work.classes) {
    for (const Phase& phase : kind.phases) {
      const double warps = static_cast<double>(kind.blocks) * phase.repeats * phase.warps;
      for (const MemoryStream& stream : phase.streams) {
        asked_bytes[stream.buffer] +=
            warps * stream.requests * stream.shape.sectors * gpu.arch.sector_bytes;
        if (stream.op != MemoryOp::load) is_written[stream.buffer] = true;
      }
    }
  }
  double read_only_bytes = 0;
  double written_bytes = 0;
  for (size_t i = 0; i < work.buffers.size(); ++i) {
    if (work.buffers[i].is_local) continue;
    (is_written[i] ? written_bytes : read_only_bytes) += std::min(
        asked_bytes[i], footprint_bytes(work.buffers[i], static_cast<double>(work.blocks())));
  }
  double cache_bytes = 0;
  for (const ChipCache& cache : gpu.caches) cache_bytes += cache.mib * mib;
  return std::max(read_only_bytes + written_bytes - cache_bytes, cold ? read_only_bytes : 0);
}

}  // namespace

Pipe PeakTimes::busiest_pipe() const {
  return std::ranges::max(every<Pipe>(), {}, [&](Pipe pipe) { return pipe_ns[pipe]; });
}

double PeakTimes::longest_ns() const {
  return std::max({pipe_ns[busiest_pipe()], issue_ns, dram_ns});
}

PeakTimes peak_times(const Gpu& gpu, const Work& work, bool cold) {
  const WorkTotals sum = totals(work);
  const double sm_cycles_per_ns = gpu.layout.sms / gpu.cycle_ns();
  PeakTimes times;
  for (const Pipe pipe : every<Pipe>()) {
    const double count = pipe == Pipe::shared ? sum.shared_passes : sum.instructions[pipe];
    if (count <= 0) continue;
    times.pipe_ns[pipe] =
        count * gpu.arch.warp_threads / gpu.sm.pipes[pipe].per_clock.value / sm_cycles_per_ns;
  }
  times.issue_ns = sum.warp_instructions / gpu.sm.issue_per_clock.value / sm_cycles_per_ns;
  times.dram_bytes = compulsory_dram_bytes(gpu, work, cold);
  times.dram_ns = times.dram_bytes / gpu.dram_gb_per_s;
  return times;
}

bool beats_peak(const Scenario& scenario, double time_ns) {
  constexpr double rounding = 1e-9;
  // Written so that a time that is not a number fails too.
  return !(time_ns * (1 + rounding) >=
           peak_times(scenario.gpu, scenario.work, scenario.cold).longest_ns());
}

}  // namespace wavecast

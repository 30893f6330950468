#include "model/kernel/work.hpp"

#include <algorithm>
#include <cmath>

namespace wavecast {

int64_t Work::blocks() const {
  int64_t sum = 0;
  for (const BlockClass& kind : classes) sum += kind.blocks;
  return sum;
}

WorkTotals totals(const Work& work) {
  WorkTotals sum;
  for (const BlockClass& kind : work.classes) {
    for (const Phase& phase : kind.phases) {
      const double warps = static_cast<double>(kind.blocks) * phase.repeats * phase.warps;
      for (const Pipe pipe : every<Pipe>()) {
        sum.instructions[pipe] += warps * phase.instructions[pipe];
        sum.warp_instructions += warps * phase.instructions[pipe];
      }
      for (const MemoryStream& stream : phase.streams) {
        const double requests = warps * stream.requests;
        sum.warp_instructions += requests;
        sum.requests[stream.op] += requests;
        sum.sectors[stream.op] += requests * stream.shape.sectors;
        sum.useful_bytes += requests * stream.shape.useful_bytes;
      }
      sum.warp_instructions += warps * phase.other_instructions;
      sum.barriers += warps * phase.barriers;
      sum.fences += warps * phase.fences;
    }
  }
  sum.warp_instructions += sum.barriers + sum.fences;
  return sum;
}

double footprint_bytes(const Buffer& buffer, double blocks) {
  double sum = 0;
  for (const Region& region : buffer.regions) {
    if (region.sharing != Sharing::launch) continue;
    const double laps = blocks / region.window_blocks;
    sum += region.distinct_bytes * (region.random ? -std::expm1(-laps) : std::min(laps, 1.0));
  }
  return sum;
}

double footprint_bytes(const Work& work) {
  double sum = 0;
  for (const Buffer& buffer : work.buffers) {
    sum += footprint_bytes(buffer, static_cast<double>(work.blocks()));
  }
  return sum;
}

}  // namespace wavecast

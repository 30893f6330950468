#include "model/kernel/work.hpp"

#include <algorithm>
#include <cmath>

namespace wavecast::internal {

int64_t Work::blocks() const {
  int64_t sum = 0;
  for (const BlockClass& kind : classes) sum += kind.blocks;
  return sum;
}

double issued_instructions(const Phase& phase) {
  double issued = phase.other_instructions + phase.barriers + phase.fences;
  for (const double count : phase.instructions.values) issued += count;
  for (const MemoryStream& stream : phase.streams) issued += stream.requests;
  return issued;
}

double shared_wavefronts(const Phase& phase) {
  double wavefronts = phase.instructions[Pipe::shared];
  for (const BankedAccess& access : phase.banked)
    wavefronts += access.is_constant ? 0 : access.excess_wavefronts();
  return wavefronts;
}

double constant_lookups(const Phase& phase) {
  double lookups = phase.constant_loads;
  for (const BankedAccess& access : phase.banked)
    lookups += access.is_constant ? access.excess_wavefronts() : 0;
  return lookups;
}

double instructions_per_block(const BlockClass& kind) {
  double sum = 0;
  for (const Phase& phase : kind.phases)
    sum += phase.repeats * phase.warps * issued_instructions(phase);
  return sum;
}

Work with_blocks(Work work, int64_t blocks) {
  const double ratio = static_cast<double>(blocks) / static_cast<double>(work.blocks());
  const auto scaled = [&](int64_t count) {
    return std::llround(ratio * static_cast<double>(count));
  };
  int64_t before = 0;
  for (BlockClass& kind : work.classes) {
    before += kind.blocks;
    kind.blocks = scaled(before) - scaled(before - kind.blocks);
    kind.first_block = std::min<int64_t>(scaled(kind.first_block), blocks - kind.blocks);
    if (kind.last_block)
      kind.last_block =
          std::max<int64_t>(scaled(*kind.last_block + 1), kind.first_block + kind.blocks) - 1;
  }
  std::erase_if(work.classes, [](const BlockClass& kind) { return kind.blocks == 0; });
  // What all the blocks sweep between them grows with their number.
  for (Buffer& buffer : work.buffers) {
    for (Region& region : buffer.regions) {
      if (region.sharing != Sharing::launch || region.random ||
          region.window_blocks < static_cast<double>(before))
        continue;
      region.distinct_bytes *= ratio;
      region.window_blocks *= ratio;
    }
  }
  return work;
}

WorkTotals totals(const Work& work) {
  WorkTotals sum;
  for (const BlockClass& kind : work.classes) {
    sum.warp_instructions += static_cast<double>(kind.blocks) * instructions_per_block(kind);
    for (const Phase& phase : kind.phases) {
      const double warps = static_cast<double>(kind.blocks) * phase.repeats * phase.warps;
      for (const Pipe pipe : every<Pipe>())
        sum.instructions[pipe] += warps * phase.instructions[pipe];
      for (const MemoryStream& stream : phase.streams) {
        if (work.buffers[stream.buffer].is_local) continue;
        const double requests = warps * stream.requests;
        sum.requests[stream.op] += requests;
        sum.sectors[stream.op] += requests * stream.shape.sectors;
        sum.useful_bytes += requests * stream.shape.useful_bytes;
      }
      sum.shared_wavefronts += warps * shared_wavefronts(phase);
      for (const AsyncProduct& product : phase.products)
        sum.async_multiply_adds += static_cast<double>(kind.blocks) * phase.repeats *
                                   product.count * product.multiply_adds *
                                   (product.spans_two_sms ? 2 : 1);
      sum.barriers += warps * phase.barriers;
      sum.fences += warps * phase.fences;
    }
  }
  return sum;
}

double footprint_bytes(const Buffer& buffer, double blocks) {
  double sum = 0;
  for (const Region& region : buffer.regions) {
    if (region.sharing != Sharing::launch) continue;
    const double sweeps = blocks / region.window_blocks;
    sum += region.distinct_bytes * (region.random ? -std::expm1(-sweeps) : std::min(sweeps, 1.0));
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

}  // namespace wavecast::internal

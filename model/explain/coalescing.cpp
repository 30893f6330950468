#include "model/explain/coalescing.hpp"

#include <algorithm>
#include <cmath>

namespace wavecast {
namespace {

// A contiguous request that merely straddles one more sector is not worth the name.
bool is_wasteful(const MemoryStream& stream, const Architecture& arch) {
  return stream.op != MemoryOp::atomic &&
         stream.shape.sectors > 1.3 * fewest_sectors(stream.shape, arch);
}

}  // namespace

double fewest_sectors(const RequestShape& shape, const Architecture& arch) {
  return std::ceil(shape.useful_bytes / arch.sector_bytes - 1e-9);
}

const MemoryStream* most_wasteful_stream(const Work& work, const Architecture& arch) {
  const MemoryStream* worst = nullptr;
  double most_wasted = 0;
  for (const BlockClass& kind : work.classes) {
    for (const Phase& phase : kind.phases) {
      for (const MemoryStream& stream : phase.streams) {
        const double wasted = static_cast<double>(kind.blocks) * phase.repeats * phase.warps *
                              stream.requests *
                              (stream.shape.sectors - fewest_sectors(stream.shape, arch));
        if (!is_wasteful(stream, arch) || wasted <= most_wasted) continue;
        most_wasted = wasted;
        worst = &stream;
      }
    }
  }
  return worst;
}

Work coalesced(Work work, const Architecture& arch) {
  std::vector<double> bytes_before(work.buffers.size());
  std::vector<double> bytes_after(work.buffers.size());
  for (BlockClass& kind : work.classes) {
    for (Phase& phase : kind.phases) {
      for (MemoryStream& stream : phase.streams) {
        RequestShape& shape = stream.shape;
        const double weight = static_cast<double>(kind.blocks) * phase.repeats * phase.warps *
                              stream.requests * arch.sector_bytes;
        bytes_before[stream.buffer] += weight * shape.sectors;
        if (is_wasteful(stream, arch)) {
          shape.sectors = fewest_sectors(shape, arch);
          const double bytes = shape.sectors * arch.sector_bytes;
          shape.lines = shape.bank_passes = std::ceil(bytes / arch.line_bytes);
          shape.bursts = bytes / arch.burst_bytes;
          shape.pages = bytes / arch.page_bytes;
          stream.scattered = false;
        }
        bytes_after[stream.buffer] += weight * shape.sectors;
      }
    }
  }
  for (size_t i = 0; i < work.buffers.size(); ++i) {
    if (bytes_after[i] >= bytes_before[i]) continue;
    const double share = bytes_after[i] / bytes_before[i];
    for (Region& region : work.buffers[i].regions) {
      // A table keeps its size and is covered more slowly; a sweep is packed into fewer bytes.
      if (region.random) {
        region.window_blocks /= share;
      } else {
        region.distinct_bytes *= share;
      }
      region.line_share = 1;
    }
  }
  return work;
}

}  // namespace wavecast

// What a launch does, in the terms that the time model needs. Descriptions, traces and profiles
// all reduce to this. It holds no timing parameter and no hit rate, so it serves any GPU that has
// the same warp and sector sizes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/kernel/launch.hpp"
#include "model/support/pipe.hpp"

namespace wavecast {

enum class MemoryOp { load, store, atomic };
template <>
inline constexpr auto names_of<MemoryOp> = std::to_array<std::string_view>({"load", "store",
                                                                            "atomic"});

// Who touches a region's bytes again.
enum class Sharing {
  block,       // The same block, later in its life.
  neighbours,  // Blocks nearby in launch order; then the launch moves on.
  launch,      // Any block, or the next launch: the region stays in use throughout.
};
template <>
inline constexpr auto names_of<Sharing> = std::to_array<std::string_view>({"block", "neighbours",
                                                                           "launch"});

// `window_blocks` consecutive blocks touch `distinct_bytes` (in whole sectors) before coming back
// to them. Summed over a buffer's regions, that gives distinct bytes against any window.
struct Region {
  double distinct_bytes = 0;
  double window_blocks = 0;
  Sharing sharing = Sharing::launch;
  bool random = false;    // Drawn with replacement, not swept in order.
  double line_share = 1;  // The part of a cache line that one visit touches.
};

struct Buffer {
  std::string name;
  std::vector<Region> regions;  // Touches beyond these repeat a sector straight away.
};

struct SourceLine {
  std::string file;
  int line = 0;
};

// What one warp's request touches, on average.
struct RequestShape {
  double useful_bytes = 0;
  double sectors = 0;
  double bursts = 0;
  double lines = 0;
  double pages = 0;        // Of DRAM.
  double bank_passes = 0;  // Turns at L1's data banks.
  double atomic_passes =
      0;  // Turns at L2's atomic units: a sector each, and again for a collision.
};

struct MemoryStream {
  MemoryOp op = MemoryOp::load;
  size_t buffer = 0;    // Index into Work::buffers.
  double requests = 0;  // Per warp and repeat of the phase.
  RequestShape shape;
  bool scattered = false;  // Its lines are unrelated to those of neighbouring requests.
  bool bypass_l1 = false;
  std::optional<SourceLine> source;
};

// A point where a warp stops until a set of requests has come back.
struct Wait {
  struct Part {
    size_t stream = 0;  // Index into Phase::streams.
    double requests = 0;
  };
  double count = 0;  // Per repeat of the phase.
  std::vector<Part> parts;
};

// A stretch of a block's life between barriers. Counts are per warp and repeat.
struct Phase {
  double repeats = 1;
  double warps = 0;  // That take part.
  Per<Pipe, double> instructions;
  double other_instructions = 0;  // Moves, branches and the like: an issue slot and no pipe.
  Per<Pipe, double> chain;        // Those whose latency a warp waits through, one after another.
  double argument_reads = 0;      // Reads of indexes and arguments on that chain.
  double fences = 0;
  double barriers = 0;  // 1 where the phase ends in one; a fraction for an average.
  std::vector<MemoryStream> streams;
  std::vector<Wait> waits;
};

// Blocks that behave alike.
struct BlockClass {
  int64_t first_block = 0;  // In launch order.
  int64_t blocks = 0;
  std::vector<Phase> phases;
};

struct Work {
  std::vector<BlockClass> classes;
  std::vector<Buffer> buffers;

  int64_t blocks() const;
};

// Sums over the whole launch.
struct WorkTotals {
  Per<Pipe, double> instructions;
  double warp_instructions = 0;  // Of every kind.
  Per<MemoryOp, double> requests;
  Per<MemoryOp, double> sectors;
  double useful_bytes = 0;
  double barriers = 0;
  double fences = 0;
};

WorkTotals totals(const Work& work);

// Distinct bytes that the whole launch touches.
double footprint_bytes(const Buffer& buffer, double blocks);
double footprint_bytes(const Work& work);

}  // namespace wavecast

// What one block did. A Profile's counts are sums, so the mean of several is a Profile too.
#pragma once

#include <map>

#include "model/trace/ptx/program.hpp"

namespace wavecast::internal::trace {

// Global accesses, by instruction and buffer.
using StreamKey = std::pair<uint32_t, uint32_t>;

struct StreamCounts {
  double requests = 0;
  RequestShape sums;
  double leading = 0;  // Requests for a sector that no warp of the block has received yet.
  double first_warp_requests = 0;
  double first_warp_leading = 0;
  double new_places = 0;
  double following_bursts = 0;  // New sectors that an earlier burst has brought to L2.
  double new_sectors = 0;
  double new_pages = 0;
  double reopened_pages = 0;   // For a new burst, long after the last.
  double merged_sectors = 0;   // Stored to just after another store.
  double partial = 0;          // Stores that leave part of a sector unwritten.
  double irregular = 0;        // Requests whose lanes follow no pattern.
  double other_receivers = 0;  // Of multicast copies.

  // Warps that follow another through the same data cannot overtake it.
  double leading_share() const {
    return std::max(leading / requests,
                    first_warp_leading > 0 ? first_warp_leading / first_warp_requests : 0);
  }
};

// A wavefront is one access to the banks of shared or constant memory. For local memory, these
// count sectors.
struct WavefrontCounts {
  double requests = 0;
  double wavefronts = 0;
  double ideal_wavefronts = 0;
};

// Of an atomic in shared memory that is a loop round a compare-and-swap.
struct RetryCounts {
  double requests = 0;
  double tries = 0;     // That a warp would need on its own.
  double compared = 0;  // Requests that came after one of another warp.
  double rivals = 0;    // That warp's lanes on the word of an average lane of this one.
};

// An instruction, and the space that it went to. Ordered by the spaces' addresses.
struct AccessKey {
  uint32_t instruction;
  Space space;

  bool operator<(const AccessKey& other) const {
    return instruction != other.instruction ? instruction < other.instruction
                                            : window_of(space) < window_of(other.space);
  }
};

struct Visits {
  double warps = 0;
  double slowest = 0;  // By the warp that the others wait for.
};

struct PhaseCounts {
  double repeats = 0;
  std::map<uint32_t, Visits> visits;  // By basic block.
};

// Of a fence or a sleep, by the warps that were not predicated off.
struct Pauses {
  double count = 0;
  double requested_ns = 0;
};

struct Profile {
  std::vector<double> threads;             // By basic block.
  std::map<uint32_t, PhaseCounts> phases;  // By the barrier that ends each, or none.
  std::map<StreamKey, StreamCounts> streams;
  std::map<AccessKey, WavefrontCounts> wavefronts;
  std::map<uint32_t, double>
      idle_lanes;                     // Times instructions, by the branch at which they diverged.
  double instructions = 0;            // PTX instructions of all warps.
  std::map<uint32_t, Pauses> pauses;  // By instruction, as are the next five.
  std::map<uint32_t, double> divergences;
  std::map<uint32_t, double> remote_sectors;  // In other blocks' shared memory.
  std::map<uint32_t, double> grid_barriers;
  std::map<uint32_t, double> constant_misses;
  std::map<uint32_t, RetryCounts> retries;
  // A rough measure of time: instructions, with accesses to global memory and sleeps counted as
  // long.
  double length = 0;
  double slowest_length = 0;  // Of the block's critical path.
  double length_error = 0;    // The standard error that drawing loops' iterations leaves.
};

void add_to(Profile& sum, const Profile& part, double weight);

// Where one stream of one block went, and when it came back.
struct StreamFootprint {
  uint64_t lowest = UINT64_MAX;
  uint64_t highest = 0;
  double first_sectors = 0;  // That the block had not touched before.
  struct ReuseBin {
    double sectors = 0;
    double distance = 0;  // Summed over those, in sectors that a warp touched between.
  };
  uint32_t first_warp = 0;       // To get there.
  uint64_t first_address = 0;    // Only from Purpose::locate.
  ReuseBin reuse_past_barriers;  // A grid barrier came between. These are not in the histogram.
  std::array<ReuseBin, 32> reuse_histogram{};  // By powers of four of the reuse distance.
  struct Touch {
    uint64_t address;
    float weight;
  };
  std::vector<Touch> touches;  // The first ones, as far as there is room to keep them.
  std::vector<Touch> atomics;  // The first sectors that they went to, weighted by their operations.
};

// The times that a block's threads took a lock, or got a compare-and-swap through.
struct Acquisitions {
  double count = 0;
  double threads = 0;                             // That made any.
  std::vector<StreamFootprint::Touch> addresses;  // The first ones.
  // While a lock was held, summed over the acquisitions.
  double round_trips = 0;
  double fences = 0;
  double instructions = 0;
};

struct Footprint {
  std::map<StreamKey, StreamFootprint> streams;
  std::map<uint32_t, Acquisitions> acquisitions;  // By the instruction that spins.
  double lifetime = 0;                            // In the same unit as a reuse distance.
};

}  // namespace wavecast::internal::trace

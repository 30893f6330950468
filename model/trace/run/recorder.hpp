// Turns the addresses of each request into sectors, bank conflicts and reuse distances.
#pragma once

#include "model/kernel/description.hpp"
#include "model/trace/compute/step.hpp"
#include "model/trace/run/profile.hpp"
#include "model/trace/run/sector_history.hpp"
#include "model/trace/run/write_buffer.hpp"

namespace wavecast::internal::trace {

struct Request {
  uint32_t instruction = 0;
  const Lanes& addresses;
  LaneMask mask = 0;
  uint32_t bytes = 0;  // Per lane.
  double weight = 1;
  enum class Collisions { merge, queue } collisions = Collisions::merge;  // Lanes on one address.
  bool by_rows = false;  // A matrix load, whose rows of eight lanes never share a wavefront.
  bool is_atomic = false;
  bool works_on_half_sectors = false;  // An atomic that L2 does 16 bytes at a time.
};

struct AccessTime : Moment {
  bool is_store = false;
};

class Recorder {
 public:
  // `room` is how many first touches may still be kept, and is used up.
  Recorder(const MemoryGeometry& geometry, Profile& profile, Footprint& footprint, size_t& room);

  // Gives the sectors that it touches.
  size_t record_global(const Request& request, const AccessTime& now);
  // One bulk copy, whose rows are in order of address.
  struct Row {
    uint64_t address;
    uint64_t bytes;
  };
  size_t record_bulk(uint32_t instruction, std::span<const Row> rows, double weight,
                     size_t receivers, const AccessTime& now);
  void record_remote(const Request& request);
  void record_shared(const Request& request);
  void record_retried(const Request& request, size_t warp);
  void record_constant(const Request& request);
  // For a load whose address is in a register.
  void record_constant_misses(const Request& request, size_t warp);
  void record_local(const Request& request);

 private:
  // Whether the sector is new, or still on its way to another warp.
  bool touch(StreamFootprint& footprint, StreamCounts& counts, uint64_t sector, double weight,
             const AccessTime& now);
  StreamFootprint& footprint_of(const StreamKey& key, uint64_t address, const AccessTime& now);
  void open_place(StreamCounts& counts, uint64_t address, double weight, const AccessTime& now);
  void fetch(StreamCounts& counts, uint64_t sector, double weight, const AccessTime& now);
  // With the fewest that it could take.
  static std::pair<size_t, size_t> shared_wavefronts(const Request& request);
  void add_wavefronts(const Request& request, Space space, double wavefronts, size_t least);

  int sector_shift_;
  int burst_shift_;
  int line_shift_;
  int page_shift_;
  Profile& profile_;
  Footprint& footprint_;
  size_t& room_;
  WriteBuffer write_buffer_;
  SectorHistory history_;
  FlatMap<Moment> last_in_page_;
  FlatMap<double> last_opened_;  // By place.
  struct Retried {
    size_t warp = 0;
    std::vector<uint64_t> addresses;
  };
  std::map<uint32_t, Retried> last_retried_;                // By instruction.
  std::map<size_t, std::vector<uint64_t>> constant_lines_;  // By warp, the latest last.
  uint64_t lowest_constant_ = UINT64_MAX;
  uint64_t highest_constant_ = 0;
};

}  // namespace wavecast::internal::trace

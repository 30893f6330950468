#include "model/trace/run/profile.hpp"

namespace wavecast::internal::trace {

void add_to(Profile& sum, const Profile& part, double weight) {
  sum.threads.resize(part.threads.size());
  for (size_t i = 0; i < part.threads.size(); ++i) sum.threads[i] += weight * part.threads[i];
  for (const auto& [barrier, counts] : part.phases) {
    PhaseCounts& phase = sum.phases[barrier];
    phase.repeats += weight * counts.repeats;
    for (const auto& [block, visits] : counts.visits) {
      phase.visits[block].warps += weight * visits.warps;
      phase.visits[block].slowest += weight * visits.slowest;
    }
  }
  for (const auto& [key, counts] : part.streams) {
    StreamCounts& stream = sum.streams[key];
    stream.requests += weight * counts.requests;
    for (const auto field :
         {&StreamCounts::irregular, &StreamCounts::leading, &StreamCounts::new_places,
          &StreamCounts::merged_sectors, &StreamCounts::following_bursts,
          &StreamCounts::new_sectors, &StreamCounts::new_pages, &StreamCounts::reopened_pages,
          &StreamCounts::other_receivers, &StreamCounts::partial,
          &StreamCounts::first_warp_requests, &StreamCounts::first_warp_leading})
      stream.*field += weight * counts.*field;
    for (const auto field : request_shape_fields) stream.sums.*field += weight * counts.sums.*field;
  }
  for (const auto& [key, counts] : part.wavefronts) {
    for (const auto field : {&WavefrontCounts::requests, &WavefrontCounts::wavefronts,
                             &WavefrontCounts::ideal_wavefronts})
      sum.wavefronts[key].*field += weight * counts.*field;
  }
  for (const auto& [branch, lanes] : part.idle_lanes) sum.idle_lanes[branch] += weight * lanes;
  for (const auto counts : {&Profile::divergences, &Profile::remote_sectors,
                            &Profile::grid_barriers, &Profile::constant_misses}) {
    for (const auto& [instruction, count] : part.*counts)
      (sum.*counts)[instruction] += weight * count;
  }
  for (const auto& [instruction, counts] : part.retries) {
    for (const auto field : {&RetryCounts::requests, &RetryCounts::tries, &RetryCounts::compared,
                             &RetryCounts::rivals})
      sum.retries[instruction].*field += weight * counts.*field;
  }
  for (const auto& [instruction, pauses] : part.pauses) {
    sum.pauses[instruction].count += weight * pauses.count;
    sum.pauses[instruction].requested_ns += weight * pauses.requested_ns;
  }
  for (const auto field :
       {&Profile::instructions, &Profile::length, &Profile::slowest_length, &Profile::length_error})
    sum.*field += weight * part.*field;
}

}  // namespace wavecast::internal::trace

#include "model/trace/class_totals.hpp"

#include <algorithm>

#include "model/trace/retries.hpp"

namespace wavecast::internal::trace {

Totals totals_of(const PhaseInputs& inputs, const Profile& profile,
                 std::vector<BlockFrequency> frequencies, const std::optional<Roles>& roles) {
  const Program& program = inputs.state.program;
  const Listing& listing = inputs.listing;
  Totals totals = {std::move(frequencies),
                   {},
                   std::vector<double>(program.blocks.size()),
                   std::vector<double>(program.code.size())};
  totals.has_halves = std::ranges::any_of(program.code, [](const Instruction& instruction) {
    return std::ranges::any_of(instruction.types,
                               [](Type type) { return type.is_float() && type.bits <= 16; });
  });
  std::vector<double> slowest(program.blocks.size());
  for (const auto& [barrier, phase] : profile.phases) {
    for (const auto& [block, visits] : phase.visits) {
      totals.warps[block] += visits.warps;
      if (!roles) slowest[block] += visits.slowest;
    }
  }
  for (size_t i = 0; roles && i < roles->phases.size(); ++i) {
    for (const auto& [block, visits] : roles->phases[i].counts.visits)
      slowest[block] += visits.slowest;
  }
  count_routines_by_warps(listing, totals.warps, totals.frequencies);
  count_retries(listing, profile, static_cast<double>(inputs.state.warps()), totals.frequencies);
  totals.active = find_active_shares(program, listing, totals.frequencies, profile);
  std::vector<double> counts;
  std::vector<double> wavefronts(listing.code.size());
  for (size_t at = 0; at < listing.blocks.size(); ++at) {
    const BlockFrequency& frequency = totals.frequencies[at];
    counts.push_back(frequency.per_ptx_block * slowest[frequency.ptx_block]);
    for (uint32_t i = listing.blocks[at].first; i < listing.blocks[at].end; ++i) {
      const SassInstruction& sass = listing.code[i];
      if (sass.origin != none && accesses_memory(sass.role))
        totals.sass_accesses[sass.origin] +=
            frequency.per_ptx_block * totals.warps[frequency.ptx_block] * totals.active[i].of_warps;
      if (sass.role != Role::shared && !sass.is_indexed) continue;
      const Space space = sass.is_indexed ? Space::constant : Space::shared;
      if (const auto found = profile.wavefronts.find({sass.origin, space});
          found != profile.wavefronts.end())
        wavefronts[i] =
            totals.active[i].of_slowest * found->second.wavefronts / found->second.requests;
    }
  }
  totals.schedules = find_schedule(listing, inputs.set, totals.frequencies, counts, wavefronts);
  return totals;
}

double local_frame_bytes(const PhaseInputs& inputs, const Profile& profile, const Totals& totals) {
  const Listing& listing = inputs.listing;
  std::map<int32_t, double> slots;
  double array_bytes = 0;
  for (size_t block = 0; block < listing.blocks.size(); ++block) {
    for (uint32_t i = listing.blocks[block].first;
         i < listing.blocks[block].end && totals.frequencies[block].per_ptx_block > 0; ++i) {
      const SassInstruction& sass = listing.code[i];
      if (!is_local(sass.role)) continue;
      if (profile.wavefronts.contains({sass.origin, Space::local})) {
        const Program& program = inputs.state.program;
        array_bytes = std::max<double>(array_bytes, sass.bytes);  // `alloca` is in no frame's size.
        array_bytes =
            std::max(array_bytes,
                     static_cast<double>(
                         program.functions[program.blocks[program.code[sass.origin].block].function]
                             .frame_bytes));
      } else {
        slots[sass.offset] = std::max<double>(slots[sass.offset], sass.bytes);
      }
    }
  }
  for (const auto& [offset, bytes] : slots) array_bytes += bytes;
  return array_bytes;
}

}  // namespace wavecast::internal::trace

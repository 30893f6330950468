#include "model/trace/tracer.hpp"

#include <algorithm>

#include "model/trace/caveat_checks.hpp"
#include "model/trace/classes.hpp"
#include "model/trace/contention.hpp"
#include "model/trace/slow_paths.hpp"

namespace wavecast::internal {
namespace {

using namespace trace;

void note_joined_accesses(const Listing& listing, LaunchState& state) {
  for (const SassInstruction& sass : listing.code) {
    if (sass.role != Role::shared || sass.origin == none) continue;
    const Op op = state.program.code[sass.origin].op;
    uint8_t& bytes = state.sass_bytes[sass.origin];
    if (op == Op::ld || op == Op::st) bytes = std::max(bytes, sass.bytes);
  }
}

// Loads that are on their way together form a batch, which ends when the warp waits for one of
// them. A batch of stores ends with a pause in which other warps get theirs in.
void note_batches(const Listing& listing, LaunchState& state) {
  constexpr int pause_cycles = 32;  // A judgement.
  uint8_t batch = 0;
  uint8_t pending_mask = 0;
  std::optional<int> since_store_cycles;
  for (const SassInstruction& sass : listing.code) {
    if (sass.role == Role::store && std::exchange(since_store_cycles, 0) > pause_cycles) ++batch;
    if (since_store_cycles) *since_store_cycles += sass.stall_cycles;
    if ((sass.wait_mask & pending_mask) != 0) {
      ++batch;
      pending_mask = 0;
    }
    if (is_load(sass.role)) pending_mask |= sass.write_scoreboard;
    if (sass.origin != none && accesses_memory(sass.role)) state.batches[sass.origin] = batch;
  }
}

}  // namespace

bool Trace::gives_time() const {
  return work && std::ranges::none_of(caveats, &Caveat::withholds_time);
}

Tracer::Tracer(std::string_view ptx, const std::string& name, const std::string& entry,
               const Sass& sass, const InstructionSet& set)
    : program_(read_program(ptx, name, entry)),
      set_(set),
      listing_(make_listing(program_, sass, set)) {}

std::vector<size_t> Tracer::parameter_bytes() const {
  std::vector<size_t> sizes;
  for (const Slot& slot : program_.functions[0].parameters) sizes.push_back(slot.bytes);
  return sizes;
}

std::map<std::string, uint64_t> Tracer::symbols() const {
  std::map<std::string, uint64_t> sizes;
  for (const PlacedVariable& placed : program_.variables) {
    if (placed.variable.space != Space::shared && !placed.variable.name.starts_with('$'))
      sizes[placed.variable.name] = placed.variable.bytes;
  }
  return sizes;
}

// Whether a repeated swap is a retry loop, whose caveat counts waves, may depend on the arguments.
// A grid barrier made of a counter holds only if all blocks are resident, and a look-back grows
// with a wave.
bool Tracer::depends_on_chip() const {
  const bool has_sum = program_.has_any([](const Instruction& one) {
    return one.is_atomic() && one.has(Modifier::add);
  }) && program_.has_any([](const Instruction& one) {
    return one.is_synchronizing() && !one.results.empty();
  });
  return program_.reads(Special::smid) || program_.reads(Special::nsmid) ||
         std::ranges::any_of(program_.code, [&](const Instruction& instruction) {
           const bool may_spin =
               instruction.is_swap() ||
               (instruction.is_memory() && instruction.is_synchronizing() &&
                (has_sum || (instruction.op == Op::ld && instruction.space != Space::shared)));
           return may_spin && !program_.loop_around(instruction).empty();
         });
}

Trace Tracer::trace(const Launch& launch, const Arguments& arguments,
                    const MemoryGeometry& geometry, bool first_launch, const Chip& chip) const {
  LaunchState state(program_, launch, arguments, geometry, Slice::without_tiles, chip);
  try {
    return trace(state, arguments, first_launch);
  } catch (const TileNeeded&) {
  } catch (const Error&) {
    // Runs that do not work out addresses cannot tell that they read a tile.
    if (!state.flow.skips_writes) throw;
  }
  LaunchState whole(program_, launch, arguments, geometry, Slice::whole, chip);
  return trace(whole, arguments, first_launch);
}

Trace Tracer::trace(LaunchState& state, const Arguments& arguments, bool first_launch) const {
  note_joined_accesses(listing_, state);
  note_batches(listing_, state);
  if (listing_.caveat) state.caveats.push_back(*listing_.caveat);
  Trace result;
  try {
    Sampling sampling = sample_blocks(state, false);
    note_idleness(state, sampling);
    if (!first_launch && later_launches_differ(state, sampling))
      sampling = sample_blocks(state, true);
    note_counters(state, sampling);
    note_unset_symbols(state, arguments);
    note_sampling_error(state, sampling);
    find_slow_paths(state, arguments, sampling.samples[sampling.reference].block);
    result.work = assemble_work(state, sampling, listing_, set_);
    result.work->serial_sections = find_serial_sections(state, sampling);
    widen(*result.work, state);
  } catch (const TraceStopped&) {
    result.work.reset();
  }
  result.effort = state.effort;
  result.caveats = std::move(state.caveats);
  return result;
}

std::vector<std::string> Tracer::execute(const Launch& launch, const Arguments& arguments) const {
  std::vector<std::string> contents =
      run_exactly(program_, launch, arguments, [](int64_t) { return false; });
  contents.erase(contents.begin(), contents.begin() + program_.global_variables);
  return contents;
}

}  // namespace wavecast::internal

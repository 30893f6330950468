// What a trace could not be sure of. The words for these are in src/words.
#pragma once

#include <optional>
#include <string>

#include "model/kernel/work.hpp"

namespace wavecast::internal {

struct Caveat {
  enum class Kind {
    not_modelled,      // `subject` is the instruction.
    steered_blindly,   // The same, but its result is needed, so the trace stops.
    waits_for_others,  // A loop that only another block can end.
    too_long,          // `amount` is the iterations that the loop had run.
    steered_by_clock,
    steered_by_sm,         // In a launch of several waves.
    endless_wait,          // At an mbarrier or a cluster barrier.
    unknown_texture,       // `subject` is "texture" or "surface".
    assumed_arrivals,      // Other blocks are taken to add to a counter as this one does.
    assumed_predecessors,  // Earlier blocks are taken to have finished.
    roughly_modelled,      // `subject` is the instruction.
    // Data could have ended a loop within the iterations that were skipped. `amount` is the
    // iterations assumed, over those that were run.
    guessed_loop,
    carried_state,   // Fast-forwarding lost a value that trip counts depend on.
    unreached_work,  // A loop or call that only what was not sampled could reach.
    // A rare block or item of a queue could run far longer. `amount` is the share of blocks seen.
    partial_census,
    // Once a maximum or the like is settled, blocks stop retrying. `amount` is the launch's waves.
    settling_swap,
    sampled,  // `amount` is the most that the counts are likely to be off by, as a share.
    // `subject` is the buffer; `amount`, the first launch's work over a later one's.
    overwritten_input,
    shared_counter,  // Branches depend on an atomic counter, so blocks' order is assumed.
    shared_spin,     // Warps spin on an address in shared memory.
    warp_groups,     // Only in traces of version 1, which have no roles.
    sm_assumed,      // Branches depend on the SM's number, in a launch of one wave.
    no_machine_code,
    no_opcode_table,  // `subject` is the architecture.
    // `subject` is the kind of instruction; `amount`, the SASS's count over the PTX's.
    counts_disagree,
    no_flow,           // The linear program for the SASS's counts did not converge.
    idle_on_defaults,  // `subject` is the buffer.
    unset_symbol,      // `subject` is its name.
    never_reached,
    idle_threads,
    contested_claim,  // Branches depend on what an exchange finds, which other blocks change.
    retried_atomic,   // In shared memory. `amount` is a warp's tries.
    slow_path,        // Of a division or a root. `amount` is the share of warps that take it.
  };
  Kind kind = Kind::not_modelled;
  std::optional<SourceLine> source;
  std::string subject;
  double amount = 0;

  // The other kinds widen the time's range (see `widen`), or only inform.
  bool withholds_time() const {
    using enum Kind;
    return kind == not_modelled || kind == steered_blindly || kind == waits_for_others ||
           kind == too_long || kind == steered_by_clock || kind == steered_by_sm ||
           kind == endless_wait || kind == unknown_texture;
  }
};

template <>
inline constexpr auto names_of<Caveat::Kind> =
    std::to_array<std::string_view>({"not_modelled",     "steered_blindly",
                                     "waits_for_others", "too_long",
                                     "steered_by_clock", "steered_by_sm",
                                     "endless_wait",     "unknown_texture",
                                     "assumed_arrivals", "assumed_predecessors",
                                     "roughly_modelled", "guessed_loop",
                                     "carried_state",    "unreached_work",
                                     "partial_census",   "settling_swap",
                                     "sampled",          "overwritten_input",
                                     "shared_counter",   "shared_spin",
                                     "warp_groups",      "sm_assumed",
                                     "no_machine_code",  "no_opcode_table",
                                     "counts_disagree",  "no_flow",
                                     "idle_on_defaults", "unset_symbol",
                                     "never_reached",    "idle_threads",
                                     "contested_claim",  "retried_atomic",
                                     "slow_path"});

}  // namespace wavecast::internal

// What a trace could not be sure of. The words for these are in src/report.
#pragma once

#include <optional>
#include <string>

#include "model/kernel/work.hpp"

namespace wavecast {

struct Caveat {
  enum class Kind {
    // These withhold the time.
    not_modelled,      // `subject` is the instruction.
    steered_blindly,   // The same, and its result steers the kernel, so the trace stops there.
    waits_for_others,  // A loop that only another block can end.
    too_long,          // `amount` is the rounds that the loop had run.
    steered_by_clock,
    // These widen its range.
    roughly_modelled,   // `subject` is the instruction.
    guessed_loop,       // Data could have ended a loop within the rounds that were leapt over.
    overwritten_input,  // `subject` is the buffer; `amount`, the first launch's work over a later
                        // one's.
    shared_counter,     // An atomic counter steers, and the other blocks' turns are assumed.
    no_machine_code,
    no_opcode_table,  // `subject` is the architecture.
    // `subject` is the kind of instruction; `amount`, the machine code's count over the PTX's.
    counts_disagree,
    // These only inform.
    idle_on_defaults,  // `subject` is the buffer.
    never_reached,
    idle_threads,
  };
  Kind kind = Kind::not_modelled;
  std::optional<SourceLine> source;
  std::string subject;
  double amount = 0;

  bool withholds_time() const { return kind < Kind::roughly_modelled; }
};

template <>
inline constexpr auto names_of<Caveat::Kind> = std::to_array<std::string_view>(
    {"not_modelled", "steered_blindly", "waits_for_others", "too_long", "steered_by_clock",
     "roughly_modelled", "guessed_loop", "overwritten_input", "shared_counter", "no_machine_code",
     "no_opcode_table", "counts_disagree", "idle_on_defaults", "never_reached", "idle_threads"});

}  // namespace wavecast

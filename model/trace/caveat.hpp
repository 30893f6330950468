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

}  // namespace wavecast

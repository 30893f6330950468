#include "report/caveat_words.hpp"

#include <filesystem>

#include "report/units.hpp"

namespace wavecast {
namespace {

using Kind = Caveat::Kind;

constexpr std::string_view no_time =
    "Occupancy still holds; 'wavecast measure' can time it on a GPU.";

std::string overwritten_words(const Caveat& caveat) {
  const std::string opening = text("the kernel overwrites '{}', which steers it", caveat.subject);
  constexpr std::string_view advice =
      "Add reset = true to that argument to time a launch on fresh data.";
  if (caveat.amount == 1)
    return text("{}, so repeated launches may differ from the first. {}", opening, advice);
  return text("{}. The time is that of repeated launches; the first does about {}× their work. {}",
              opening, amount_words(caveat.amount), advice);
}

std::string caveat_words(const Caveat& caveat) {
  switch (caveat.kind) {
    case Kind::not_modelled:
      return text(
          "{} is executed but not modelled, so no time is given, and the counts leave out what it "
          "moves. {}",
          caveat.subject, no_time);
    case Kind::steered_blindly:
      // The driver passes a grid barrier's counter in these registers.
      if (caveat.subject.starts_with("%envreg"))
        return text(
            "a grid-wide barrier needs cooperative = true, and is not modelled, so no time is "
            "given. {}",
            no_time);
      return text("{} is not modelled, and what follows depends on it, so no time is given. {}",
                  caveat.subject, no_time);
    case Kind::waits_for_others:
      return text(
          "this loop spins until another block writes to memory. Blocks are traced one at a time, "
          "so no time is given. {}",
          no_time);
    case Kind::too_long:
      return text("{}, so no time is given. Check that it ends, or try a smaller problem. {}",
                  caveat.amount > 0 ? text("this loop had not ended after {}",
                                           count_words(caveat.amount, "round"))
                                    : "a block is too large to follow",
                  no_time);
    case Kind::steered_by_clock:
      return text("the kernel's path depends on the clock, so no time is given. {}", no_time);
    case Kind::roughly_modelled:
      return text(
          "{} is executed, but only its issue is modelled. The time's range is wider for it.",
          caveat.subject);
    case Kind::guessed_loop:
      return "this loop is too long to follow, and is taken to run its full count although data "
             "could end it sooner. The time's range is wider for it.";
    case Kind::overwritten_input: return overwritten_words(caveat);
    case Kind::shared_counter:
      return "an atomic counter steers the kernel. Blocks are taken to reach it in launch order, "
             "and to share its work evenly.";
    case Kind::no_machine_code:
      return "There is no machine code to read, so instructions are estimated from the PTX. The "
             "time's range is wider for it.";
    case Kind::no_opcode_table:
      return text(
          "wavecast has no opcode table for {}, so instructions are estimated from the PTX. The "
          "time's range is wider for it.",
          caveat.subject);
    case Kind::counts_disagree:
      return text(
          "The machine code, as decoded, runs {}× as many {} as the PTX does, so instructions are "
          "estimated from the PTX instead. The time's range is wider for it.",
          amount_words(caveat.amount), caveat.subject);
    case Kind::idle_on_defaults:
      return caveat.subject.empty() ? "nearly all threads skip the work, steered by constant "
                                      "memory that holds only zeros. Fill it in [symbols]."
                                    : text(
                                          "nearly all threads skip the work, steered by '{}', "
                                          "which holds only zeros. Give it a fill or a file.",
                                          caveat.subject);
    case Kind::idle_threads:
      return "Nearly all blocks end at once, without touching memory. Check that the arguments "
             "give the sizes that the grid is meant for.";
    case Kind::never_reached: break;
  }
  return "";
}

}  // namespace

std::string source_words(const SourceLine& source) {
  return text("{}:{}", std::filesystem::path(source.file).filename().string(), source.line);
}

void describe_caveats(const std::vector<Caveat>& caveats, Prediction& prediction) {
  std::vector<std::string> unreached;
  for (const Caveat& caveat : caveats) {
    const std::string place = caveat.source ? source_words(*caveat.source) : "";
    if (caveat.kind == Kind::never_reached) {
      unreached.push_back(place);
      continue;
    }
    add_new(caveat.kind == Kind::shared_counter ? prediction.notes : prediction.warnings,
            {place + (place.empty() ? "" : ": ") + caveat_words(caveat)});
  }
  constexpr size_t most_listed = 12;
  if (const size_t count = unreached.size(); count > most_listed) {
    unreached.resize(most_listed);
    unreached.push_back(text("{} more", count - most_listed));
  }
  if (!unreached.empty())
    prediction.notes.push_back(
        text("No sampled block reached the memory accesses at {}.", in_words(unreached)));
}

}  // namespace wavecast

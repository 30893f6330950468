// One warp's progress through one loop. Of a long counted loop it runs a window at each end, which
// between them stand for all the rounds that it leaps over.
#pragma once

#include "model/trace/compute/step.hpp"
#include "model/trace/run/loop_facts.hpp"

namespace wavecast::trace {

// How far a warp has come. Rounds that it leaps over count too.
struct Clocks {
  double sectors = 0;  // Time as caches feel it.
  double instructions = 0;
  uint16_t visit = 0;  // Counts basic blocks, and wraps round.
};

// How much of a loop is run. The first warp to need it chooses for all, so that they touch alike.
struct LoopWindow {
  int64_t rounds = 0;
  int64_t cover =
      0;  // Run on the inner side of each window, for later loops to find their reuse in.
};

struct LoopContext {
  const Program& program;
  const LoopFacts& facts;
  const Function& function;
  Registers registers;
  LaneMask mask;
  Clocks& clocks;
  LoopWindow& window;
  double effort;     // Spent on this warp so far.
  double allowance;  // The effort that one pass through a loop deserves.
  bool may_leap;
  bool hurried;  // Leap even where data could end the loop sooner.
  uint64_t memory_version;
};

class LoopRun {
 public:
  LoopRun(uint32_t loop, double effort, const Clocks& clocks)
      : loop_(loop), entry_effort_(effort), entry_clocks_(clocks) {}

  enum class Outcome { goes_on, leapt, guessed, stalled, endless };
  Outcome finish_round(const LoopContext& context);

  uint32_t loop() const { return loop_; }
  int64_t rounds() const { return rounds_; }
  // How many rounds the present one stands for.
  double weight() const {
    return stage_ == Stage::first_window || stage_ == Stage::last_window ? weight_ : 1;
  }

 private:
  enum class Stage { watching, first_window, first_cover, last_cover, last_window };

  bool has_stalled(const LoopContext& context);
  void take_steps(const LoopContext& context);
  std::optional<double> rounds_until_flip(const LoopContext& context,
                                          const Instruction& test) const;
  Outcome plan(const LoopContext& context);
  Outcome next_stage(const LoopContext& context);

  uint32_t loop_;
  double entry_effort_;
  Clocks entry_clocks_;
  int64_t rounds_ = 0;
  int64_t watch_from_ = 1;
  Stage stage_ = Stage::watching;
  int64_t left_in_stage_ = 0;
  int64_t leap_ = 0;
  double weight_ = 1;
  uint64_t fingerprint_ = 0;
  // For each induction.
  std::vector<Lanes> values_;
  std::vector<Lanes> steps_;
  std::vector<bool> even_;
};

}  // namespace wavecast::trace

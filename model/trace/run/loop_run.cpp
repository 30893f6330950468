#include "model/trace/run/loop_run.hpp"

#include <algorithm>
#include <cmath>

#include "model/support/hash.hpp"

namespace wavecast::trace {
namespace {

constexpr double never = 1e18;
constexpr int64_t real_last_rounds = 2;

// Windows are powers of two, so that they hold whole periods of a walk through sectors and lines.
LoopWindow window_for(double affordable_rounds) {
  constexpr int64_t cover_factor = 4;  // A later loop may be unrolled this much further.
  for (const int64_t rounds : {32, 16}) {
    if (2.0 * (1 + cover_factor) * static_cast<double>(rounds) <= affordable_rounds)
      return {rounds, cover_factor * rounds};
  }
  int64_t rounds = 32;
  while (rounds > 2 && 2 * static_cast<double>(rounds) > affordable_rounds) rounds /= 2;
  return {rounds, 1};
}

}  // namespace

// The same steering values twice running, with no write in between, will come for ever.
bool LoopRun::has_stalled(const LoopContext& context) {
  const auto rounds = static_cast<uint64_t>(rounds_);
  if (context.facts.has_barrier || rounds < (context.facts.polls ? 2 : 256)) return false;
  const bool compares = rounds > 2 && std::has_single_bit(rounds - 1);
  if (!compares && !std::has_single_bit(rounds)) return false;
  uint64_t fingerprint = mix_bits(context.memory_version) ^ context.mask;
  for (const uint32_t index : context.facts.steering) {
    for_each_lane(context.mask, [&](size_t lane) {
      fingerprint = mix_bits(fingerprint ^ context.registers.own[index][lane]);
    });
  }
  const bool same = fingerprint == fingerprint_;
  fingerprint_ = fingerprint;
  return compares && same;
}

void LoopRun::take_steps(const LoopContext& context) {
  const std::vector<uint32_t>& inductions = context.facts.inductions;
  values_.resize(inductions.size());
  steps_.resize(inductions.size());
  even_.assign(inductions.size(), true);
  for (size_t i = 0; i < inductions.size(); ++i) {
    const Lanes& now = context.registers.own[inductions[i]];
    const unsigned bits = context.function.register_bits[inductions[i]];
    bool even = true;
    for_each_lane(context.mask, [&](size_t lane) {
      const auto step = static_cast<uint64_t>(sign_extended(now[lane] - values_[i][lane], bits));
      even &= step == steps_[i][lane];
      steps_[i][lane] = step;
    });
    even_[i] = even;
    values_[i] = now;
  }
}

// Nothing, if a side does not move evenly after all.
std::optional<double> LoopRun::rounds_until_flip(const LoopContext& context,
                                                 const Instruction& test) const {
  const std::vector<uint32_t>& inductions = context.facts.inductions;
  std::array<Lanes, 2> steps{};
  for (size_t side = 0; side < 2; ++side) {
    const auto found = std::ranges::find(inductions, test.input(side).index);
    if (!test.input(side).is_register() || found == inductions.end()) continue;
    const auto index = static_cast<size_t>(found - inductions.begin());
    if (!even_[index]) return std::nullopt;
    steps[side] = steps_[index];
  }
  const Type type = test.type();
  const bool is_equality = test.relation == equal || test.relation == (less | greater);
  double soonest = never;
  for_each_lane(context.mask, [&](size_t lane) {
    const auto value = [&](size_t side) {
      return extended(context.registers[test.input(side)][lane], type);
    };
    const auto reaches_zero = [&](uint64_t distance, uint64_t step) {
      const double rounds = -static_cast<double>(static_cast<int64_t>(distance)) /
                            static_cast<double>(static_cast<int64_t>(step));
      if (step != 0 && rounds >= 0) soonest = std::min(soonest, rounds);
    };
    const uint64_t gap = value(0) - value(1);
    reaches_zero(is_equality ? static_cast<uint64_t>(sign_extended(gap, type.bits)) : gap,
                 steps[0][lane] - steps[1][lane]);
    // An unsigned count may end by falling through zero.
    for (size_t side = 0; side < 2 && !type.is_signed() && !is_equality; ++side)
      reaches_zero(value(side), steps[side][lane]);
  });
  return std::floor(soonest);
}

LoopRun::Outcome LoopRun::plan(const LoopContext& context) {
  const LoopFacts& facts = context.facts;
  watch_from_ = 2 * rounds_;
  double until_exit = never;
  double until_change = never;
  for (const LoopFacts::Test& test : facts.tests) {
    const std::optional<double> rounds =
        rounds_until_flip(context, context.program.code[test.instruction]);
    if (!rounds && test.exits) return Outcome::goes_on;
    double& soonest = test.exits ? until_exit : until_change;
    soonest = std::min(soonest, rounds.value_or(never));
  }
  if (until_exit == never) return facts.is_counted ? Outcome::endless : Outcome::goes_on;
  if (!context.may_leap || !(facts.is_counted || context.hurried)) return Outcome::goes_on;

  const auto ahead = static_cast<int64_t>(std::min(until_exit, until_change));
  watch_from_ = rounds_ + std::max<int64_t>(ahead, 1) + 1;
  LoopWindow window = context.window;
  if (window.rounds == 0)
    window = window_for(context.allowance * static_cast<double>(rounds_) /
                        (context.effort - entry_effort_ + 1));
  const int64_t run = 2 * (window.rounds + window.cover);
  leap_ = ahead - real_last_rounds - run;
  if (leap_ < run / 2) return Outcome::goes_on;
  context.window = window;
  weight_ = 1 + static_cast<double>(leap_) / static_cast<double>(2 * window.rounds);
  stage_ = Stage::first_window;
  left_in_stage_ = window.rounds;
  return facts.is_counted ? Outcome::leapt : Outcome::guessed;
}

LoopRun::Outcome LoopRun::next_stage(const LoopContext& context) {
  stage_ = stage_ == Stage::last_window ? Stage::watching
                                        : static_cast<Stage>(static_cast<int>(stage_) + 1);
  left_in_stage_ = stage_ == Stage::last_window ? context.window.rounds : context.window.cover;
  if (stage_ != Stage::last_cover) return Outcome::goes_on;
  for (size_t i = 0; i < even_.size(); ++i) {
    if (!even_[i]) continue;
    Lanes& values = context.registers.own[context.facts.inductions[i]];
    for_each_lane(context.mask, [&](size_t lane) {
      values[lane] += steps_[i][lane] * static_cast<uint64_t>(leap_);
    });
  }
  for (const auto clock : {&Clocks::sectors, &Clocks::instructions}) {
    context.clocks.*clock += (context.clocks.*clock - entry_clocks_.*clock) *
                             static_cast<double>(leap_) / static_cast<double>(rounds_);
  }
  rounds_ += leap_;
  return Outcome::goes_on;
}

LoopRun::Outcome LoopRun::finish_round(const LoopContext& context) {
  ++rounds_;
  if (stage_ != Stage::watching)
    return --left_in_stage_ == 0 ? next_stage(context) : Outcome::goes_on;
  if (has_stalled(context)) return Outcome::stalled;
  if (rounds_ < watch_from_) return Outcome::goes_on;
  if (!context.facts.is_counted && !context.hurried) {
    watch_from_ = rounds_ + 1;
    return Outcome::goes_on;
  }
  // Three looks give two steps to compare.
  take_steps(context);
  return rounds_ == watch_from_ + 2 ? plan(context) : Outcome::goes_on;
}

}  // namespace wavecast::trace

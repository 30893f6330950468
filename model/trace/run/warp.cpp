#include "model/trace/run/warp.hpp"

#include <algorithm>

#include "model/support/hash.hpp"
#include "model/support/math.hpp"
#include "model/trace/compute/float_format.hpp"
#include "model/trace/run/block.hpp"

namespace wavecast::internal::trace {
namespace {

constexpr uint64_t max_sleep_ns = 1'000'000;  // The PTX ISA's limit.

// The rest are judgements.
// Efforts for a whole block: that one loop's windows deserve, and after which loops that data could
// end early are fast-forwarded too.
constexpr double loop_allowance = 150'000;
constexpr double guessing_effort = 2'000'000;
// Where following a block ends: the handovers of one warp, and the effort of them all.
constexpr size_t most_handovers = 2500;
constexpr double following_effort = 1'500'000;
// Each loop around another has it run many times, and leaves it this part of the allowance.
constexpr double nested_share = 1.0 / 8;
// A warp's turn ends once it has touched this many sectors, so that warps sweep memory together.
constexpr double turn_sectors = 16;
constexpr double sectors_per_instruction = 0.01;  // So that a turn of pure arithmetic ends too.
// What a global access and a sleep add to a path's length, a rough measure of its time.
constexpr double instructions_per_access = 30;
constexpr double instructions_per_sleeping_ns = 0.5;
constexpr double max_clock = 1e18;  // Fits a uint64_t.

// What an instruction that is not modelled does to the trace.
Caveat::Kind consequence_of(const Instruction& instruction, bool is_in_slice) {
  if (is_in_slice && !instruction.results.empty()) return Caveat::Kind::steered_blindly;
  const bool only_computes = instruction.addresses == 0 && !instruction.results.empty() &&
                             instruction.name.find("mma") == std::string::npos;
  return only_computes ? Caveat::Kind::roughly_modelled : Caveat::Kind::not_modelled;
}

bool takes_slow_path(const Step& step) {
  const Type type = step.instruction.type();
  bool is_slow = false;
  for (size_t input = 0; input < step.instruction.inputs.size(); ++input) {
    for_each_lane(step.mask, [&](size_t lane) {
      const double value = decode_float(step.in(input)[lane], type);
      is_slow |= !std::isfinite(value) || std::abs(value) < least_normal(type);
    });
  }
  return is_slow;
}

}  // namespace

Warp::Warp(BlockContext& block, size_t first_thread)
    : block_(block),
      state_(block.state),
      program_(block.state.program),
      records_(block.options.purpose == Purpose::record),
      follows_(block.options.purpose == Purpose::follow),
      slice_(block.knows_addresses()   ? state_.needed
             : block.group.keeps_order ? state_.handover_slice
                                       : state_.control_slice),
      first_thread_(first_thread),
      present_(static_cast<LaneMask>(low_bits(
          all_lanes,
          static_cast<unsigned>(static_cast<size_t>(state_.launch.block.count()) - first_thread)))),
      specials_(state_.specials[first_thread / warp_lanes]),
      async_(block, first_thread / warp_lanes) {
  for (size_t i = 0; i < specials_.size(); ++i) {
    const auto special = static_cast<Special>(i);
    if (differs_by_block(special))
      specials_[i].fill(state_.shape.value_of(special, block.block, 0));
  }
  const uint32_t rank = state_.shape.cluster_rank_of(block.block);
  for (uint64_t& address : specials_[static_cast<size_t>(Special::reserved_smem)])
    address = with_rank(address, rank);
  if (records_ || follows_) interval_.visits.resize(program_.blocks.size());
  push_frame(0, present_, none);
}

Registers Warp::registers_of(const Frame& frame) const {
  // Registers is a view: whether it is written through is up to its user.
  return {(block_.constants.empty() ? program_.constants : block_.constants).data(),
          specials_.data(), const_cast<Lanes*>(frame.registers.data())};
}

void Warp::go(uint32_t block, LaneMask mask, Path::State state) {
  if (mask == 0 || block == none) return;
  for (Path& path : frames_.back().paths) {
    if (path.block != block || path.state != state || state == Path::State::stalled) continue;
    path.mask |= mask;
    return;
  }
  frames_.back().paths.push_back({block, mask, state, block_.group.memory_version});
}

bool Warp::is_ready(const Path& path) const {
  return path.state == Path::State::ready ||
         (path.state == Path::State::stalled && path.memory_version != block_.group.memory_version);
}

bool Warp::can_run() const {
  return !finished() && !async_.is_waiting() &&
         std::ranges::any_of(frames_.back().paths,
                             [&](const Path& path) { return is_ready(path); });
}

void Warp::update_weight() {
  weight_ = 1;
  for (const Frame& frame : frames_) {
    for (const LoopRun& run : frame.loops) weight_ *= run.weight();
  }
}

void Warp::spend(double effort, uint32_t block) {
  effort_ += effort;
  block_.effort += effort;
  if (block_.effort < block_.options.most_effort) return;
  const LoopRun* longest = nullptr;
  for (const Frame& frame : frames_) {
    for (const LoopRun& run : frame.loops) {
      if (longest == nullptr || run.iterations() > longest->iterations()) longest = &run;
    }
  }
  const auto last = static_cast<uint32_t>(program_.code.size() - 1);
  state_.add_caveat(Caveat::Kind::too_long,
                    std::min(longest != nullptr ? state_.loops[longest->loop()].instruction
                                                : program_.blocks[block].first,
                             last),
                    "", longest != nullptr ? static_cast<double>(longest->iterations()) : 0);
  throw TraceStopped();
}

void Warp::enter(uint32_t block, LaneMask mask) {
  const BasicBlock& code = program_.blocks[block];
  std::vector<LoopRun>& loops = frames_.back().loops;
  while (!loops.empty() && !program_.loops[loops.back().loop()].holds(block)) {
    loops.pop_back();
    update_weight();
  }
  if (code.loop != none && (loops.empty() || loops.back().loop() != code.loop))
    loops.emplace_back(code.loop, mask, effort_, clocks_);

  const double size = code.end - code.first;
  state_.reached[block] = true;
  interval_.instructions += weight_ * size;
  lengthen(size);
  ++clocks_.visit;
  clocks_.instructions += size;
  clocks_.sectors += size * sectors_per_instruction;
  const int lanes = std::popcount(mask);
  block_.profile.threads[block] += weight_ * lanes;
  if (!records_ && !follows_) return;
  if (records_ && mask != present_ && last_divergence_ != none && size > 0)
    block_.profile.idle_lanes[last_divergence_] +=
        weight_ * size * (std::popcount(present_) - lanes);
  if (interval_.visits[block] == 0) interval_.blocks.push_back(block);
  interval_.visits[block] += weight_;
}

void Warp::lengthen(double instructions) {
  length_ += weight_ * instructions;
  interval_.length += weight_ * instructions;
}

void Warp::sleep(uint32_t index, const Step& step) {
  uint64_t longest_ns = 0;
  for_each_lane(step.mask, [&](size_t lane) {
    longest_ns = std::max(longest_ns, std::min(low_bits(step.in(0)[lane], 32), max_sleep_ns));
  });
  Pauses& sleeps = block_.profile.pauses[index];
  sleeps.count += weight_;
  sleeps.requested_ns += weight_ * static_cast<double>(longest_ns);
  lengthen(static_cast<double>(longest_ns) * instructions_per_sleeping_ns);
}

// All lanes get as much as the one that asks for most.
void Warp::log_handover(uint32_t instruction) {
  if (!follows_) return;
  for (const uint32_t block : interval_.blocks)
    async_.log().visits.emplace_back(block, std::exchange(interval_.visits[block], 0));
  interval_.blocks.clear();
  async_.log_handover(instruction);
  block_.group.is_cut_short |=
      async_.log().handovers.size() == most_handovers || block_.effort > following_effort;
}

void Warp::read_special(uint32_t index, const Step& step) {
  const Operand special = step.instruction.input(0);
  if (is_special(special, Special::clock)) {
    step.write(0, step.gather([&](size_t) {
      return static_cast<uint64_t>(std::min(clocks_.instructions, max_clock));
    }));
    if ((state_.flow.uses[index] & for_control) != 0 && !state_.backs_off_by_clock)
      state_.add_caveat(Caveat::Kind::steered_by_clock, index);
  } else if (is_special(special, Special::envreg1) && state_.shape.grid_barrier == 0) {
    state_.add_caveat(Caveat::Kind::steered_blindly, index, "%envreg1");
    throw TraceStopped();
  }
}

void Warp::execute(uint32_t index, LaneMask mask) {
  const Instruction& instruction = program_.code[index];
  const Frame& frame = frames_.back();
  Step step = {instruction, registers_of(frame), mask};
  if (instruction.guard) step.mask &= step.registers.lanes_where(*instruction.guard);
  if (step.mask == 0) return instruction.is_handover() ? log_handover(index) : void();
  const auto access = [&] {
    return WarpAccess{
        index,   step,   first_thread_, weight_,
        clocks_, local_, frame.top,     (state_.flow.uses[index] & block_.wanted_uses) != 0};
  };
  if (records_ && (instruction.is_device_fence() || instruction.op == Op::proxy_fence))
    block_.profile.pauses[index].count += weight_;
  if (state_.exact && instruction.has_slow_path()) {
    LaunchState::SlowPathCounts& counts = state_.slow_path_counts[index];
    ++counts.all;
    counts.slow += takes_slow_path(step) ? 1 : 0;
  }
  double effort = instruction.type().is_float() || !instruction.is_per_lane()
                      ? effort_of::slow_instruction
                      : effort_of::instruction;
  if (instruction.is_memory()) {
    if (instruction.may_be_global()) lengthen(instructions_per_access);
    if (!block_.knows_addresses() && (state_.flow.uses[index] & block_.wanted_uses) == 0) return;
    effort = block_.memory.execute(access());
  } else if (instruction.is_async()) {
    effort = async_.execute(access());
    if (instruction.is_handover()) log_handover(index);
  } else if (instruction.op == Op::nanosleep) {
    sleep(index, step);
  } else if (instruction.op == Op::fence) {
    block_.memory.locks().note_fence(first_thread_, instruction);
  } else if (instruction.op_class() == OpClass::stack) {
    change_stack(index, step);
  } else if (instruction.op == Op::unknown || (instruction.is_computation() && !compute(step))) {
    const Caveat::Kind kind = consequence_of(instruction, state_.flow.uses[index] != 0);
    state_.add_caveat(kind, index, instruction.name);
    if (kind == Caveat::Kind::steered_blindly) throw TraceStopped();
  } else if (instruction.op == Op::mma || instruction.op == Op::wmma_mma) {
    effort = effort_of::matrix_product;
  } else if (instruction.op == Op::mov && instruction.input(0).bank == Operand::Bank::special) {
    read_special(index, step);
  }
  spend(effort, instruction.block);
}

Warp::Arrival Warp::arrival(uint32_t instruction, LaneMask mask) const {
  const Step step = {program_.code[instruction], registers_of(frames_.back()), mask};
  const auto lane = static_cast<size_t>(std::countr_zero(mask));
  const std::vector<Operand>& inputs = step.instruction.inputs;
  const bool votes = step.has(Modifier::red) && !inputs.empty();
  Arrival result = {instruction, step.in(0)[lane] % named_barriers, std::nullopt, mask,
                    votes ? step.registers.lanes_where(inputs.back()) & mask : 0};
  if (inputs.size() > (votes ? 2U : 1U)) result.threads = low_bits(step.in(1)[lane], 32);
  return result;
}

void Warp::leave(uint32_t block, LaneMask mask) {
  const BasicBlock& code = program_.blocks[block];
  if (code.first == code.end || !program_.code[code.end - 1].ends_block())
    return go(code.next, mask);
  const uint32_t index = code.end - 1;
  const Instruction& last = program_.code[index];
  const Registers registers = registers_of(frames_.back());
  const LaneMask taken = last.guard ? mask & registers.lanes_where(*last.guard) : mask;
  go(code.next, mask & ~taken);
  if (taken == 0) return;
  if (taken != mask || last.op == Op::brx) last_divergence_ = index;
  if (taken != mask && records_) block_.profile.divergences[index] += weight_;
  switch (last.op) {
    case Op::bra: return go(code.targets[0], taken);
    case Op::brx:
      return for_each_lane(taken, [&](size_t lane) {
        go(code.targets[low_bits(registers[last.inputs[0]][lane], 32) % code.targets.size()],
           1U << lane);
      });
    case Op::bar:
      if (!last.has(Modifier::arrive)) return go(block, taken, Path::State::at_barrier);
      async_.note_barrier(arrivals_.emplace_back(arrival(index, taken)).barrier, false);
      log_handover(index);
      return go(code.next, taken);
    case Op::call: return call(index, taken);
    case Op::ret: frames_.back().returned |= taken; return;
    case Op::trap:
      throw state_.fault(index, "the kernel traps with these arguments",
                         "Check the arguments, their fills and the launch's shape.");
    default: return;
  }
}

void Warp::finish_iteration(uint32_t block, LaneMask mask) {
  Frame& frame = frames_.back();
  const uint32_t loop = program_.blocks[block].loop;
  const LoopFacts& facts = state_.loops[loop];
  const RunOptions& options = block_.options;
  if (facts.has_barrier && (follows_ || (state_.hands_over_in_loops && block_.group.keeps_order)))
    return go(program_.blocks[block].next, mask);
  const auto warps = static_cast<double>(options.only_warp ? 1 : state_.warps());
  double window_allowance = loop_allowance / warps;
  double draw_allowance = options.draw_effort / warps;
  for (const Frame& outer : frames_) {
    for (const LoopRun& around : outer.loops) {
      if (&around == &frame.loops.back()) break;
      draw_allowance *= nested_share;
      if (state_.histories[around.loop()].variance.squares > 0) window_allowance *= nested_share;
    }
  }
  // Runs of the control slice all draw the same iterations, so that blocks which are alike look
  // alike.
  const uint64_t seed = records_ ? mix_bits(static_cast<uint64_t>(block_.block)) : 0;
  const LoopRun::Outcome outcome = frame.loops.back().finish_iteration(
      {program_, facts, program_.functions[frame.function], options, registers_of(frame), mask,
       clocks_, state_.histories[loop], block_.iteration_efforts[loop], block_.profile.length_error,
       effort_, length_, window_allowance, draw_allowance,
       block_.effort > guessing_effort && !facts.has_barrier, block_.group.memory_version, seed});
  update_weight();
  if (outcome == LoopRun::Outcome::endless)
    throw state_.fault(facts.instruction, "this loop never ends",
                       "Check its condition, and the arguments that set its bound and its step.");
  if (outcome == LoopRun::Outcome::skipped) {
    block_.group.has_skipped = true;
    block_.group.has_skipped_handovers |= facts.has_barrier;
  }
  go(program_.blocks[block].next, mask,
     outcome == LoopRun::Outcome::stalled ? Path::State::stalled : Path::State::ready);
}

// Warps that swap in shared memory take turns, so that they get in each other's way as real ones
// do.
bool Warp::yields_before(uint32_t block) {
  const bool spins = std::ranges::any_of(state_.control_slice[block], [&](uint32_t index) {
    return state_.spins[index] != Spin::no && program_.code[index].space == Space::shared;
  });
  has_yielded_ = spins && !has_yielded_;
  return has_yielded_;
}

void Warp::run() {
  const double turn_end = clocks_.sectors + turn_sectors;
  while (!finished() && !async_.is_waiting() && !block_.group.is_cut_short) {
    std::vector<Path>& paths = frames_.back().paths;
    if (paths.empty()) {
      pop_frame();
      continue;
    }
    // Stalled lanes go last, so that those who hold a lock get to give it up.
    const auto rank = [&](const Path& path) {
      return std::pair(path.state == Path::State::ready ? 0 : is_ready(path) ? 1 : 2, path.block);
    };
    const auto chosen = std::ranges::min_element(paths, {}, rank);
    if (!is_ready(*chosen) || (state_.spins_in_shared && yields_before(chosen->block))) return;
    const Path path = *chosen;
    paths.erase(chosen);
    enter(path.block, path.mask);
    spend(effort_of::basic_block, path.block);
    const uint32_t loop = program_.blocks[path.block].loop;
    if (loop != none && program_.loops[loop].latch == path.block) {
      finish_iteration(path.block, path.mask);
      // A log that is cut short must find all warps equally far.
      if (follows_ || clocks_.sectors >= turn_end) return;
      continue;
    }
    for (const uint32_t index : slice_[path.block]) execute(index, path.mask);
    leave(path.block, path.mask);
  }
}

std::optional<Warp::Arrival> Warp::waiting_at() const {
  if (finished()) return std::nullopt;
  std::optional<Arrival> all;
  for (const Path& path : frames_.back().paths) {
    if (path.state != Path::State::at_barrier) return std::nullopt;
    const Arrival part = arrival(program_.blocks[path.block].end - 1, path.mask);
    if (!all) all = part;
    all->lanes |= part.lanes;
    all->votes |= part.votes;
  }
  return all;
}

void Warp::pass_barrier(uint64_t votes, uint64_t voters) {
  if (follows_) {
    const Arrival at = waiting_at().value();
    async_.note_barrier(at.barrier, true);
    log_handover(at.instruction);
  }
  for (const Path& path : std::exchange(frames_.back().paths, {})) {
    const BasicBlock& code = program_.blocks[path.block];
    const Step step = {program_.code[code.end - 1], registers_of(frames_.back()), path.mask};
    const uint64_t result = step.has(Modifier::popc)                                      ? votes
                            : (step.has(Modifier::bit_and) ? votes == voters : votes > 0) ? 1
                                                                                          : 0;
    if (step.has(Modifier::red)) step.write(0, step.gather([&](size_t) { return result; }));
    go(code.next, path.mask);
  }
}

std::optional<uint32_t> Warp::stalled_loop() const {
  if (finished()) return std::nullopt;
  const std::vector<Path>& paths = frames_.back().paths;
  const auto stalled = std::ranges::find(paths, Path::State::stalled, &Path::state);
  return stalled == paths.end() ? std::nullopt
                                : std::optional(program_.blocks[stalled->block].loop);
}

}  // namespace wavecast::internal::trace

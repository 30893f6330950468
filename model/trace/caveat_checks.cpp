#include "model/trace/caveat_checks.hpp"

#include <algorithm>
#include <set>

#include "model/trace/retries.hpp"

namespace wavecast::internal::trace {
namespace {

// A judgement: launches whose work differs by less than this ratio count as the same.
constexpr double same_work_ratio = 1.1;

// The factors by which a caveat says that the time may be shorter and longer. They are judgements,
// set by looking at the irregular kernels' errors, and none is fitted.
struct Widening {
  double faster = 1;
  double slower = 1;
};
constexpr Widening for_unknown_arithmetic = {1, 1.3};  // It was costed as one instruction.
constexpr Widening for_unknown_trip_counts = {2, 2};
// Work that is claimed may be another block's already, and a slot that looks free may be taken.
constexpr Widening for_contested_claims = {5, 4};
constexpr Widening for_unseen_work = {1, 1.5};         // What was missed can only add.
constexpr Widening for_shared_spins = {1.3, 1.6};      // Retries depend on the warps' order.
constexpr Widening for_assumed_schedule = {1.1, 1.3};  // The one assumed is near the best.
constexpr Widening for_assumed_order = {1.1, 1.1};
constexpr Widening for_estimated_sass = {1.3, 1.5};
// The model lets all parts of a phase overlap, and knows nothing of the cost of divergence and
// reconvergence. Loops with many such branches were measured this far beyond the usual range.
constexpr Widening for_divergent_loops = {1, 1.25};

Widening widening_for(const Caveat& caveat) {
  using enum Caveat::Kind;
  switch (caveat.kind) {
    case slow_path:  // Its shortest way through was costed.
    case roughly_modelled: return for_unknown_arithmetic;
    case guessed_loop:
    case settling_swap: return {caveat.amount, 1};
    case carried_state: return for_unknown_trip_counts;
    case contested_claim: return for_contested_claims;
    case partial_census:
    case unreached_work: return for_unseen_work;
    // The range holds four times in five, so it takes about half of a bound that nearly always
    // holds.
    case sampled: return {1 + caveat.amount / 2, 1 + caveat.amount / 2};
    case retried_atomic:
    case shared_spin: return for_shared_spins;
    case warp_groups:
    case assumed_arrivals:
    case assumed_predecessors:
    case sm_assumed: return for_assumed_schedule;
    case overwritten_input:
      return {same_work_ratio / std::min(caveat.amount, 1.0),
              same_work_ratio * std::max(caveat.amount, 1.0)};
    case shared_counter: return for_assumed_order;
    case no_opcode_table:
    case counts_disagree:
    case no_flow:
    case no_machine_code: return for_estimated_sass;
    default: return {};
  }
}

void note_claims(LaunchState& state, const Profile& profile) {
  const Program& program = state.program;
  const auto claims = [&](uint32_t index) {
    const Instruction& instruction = program.code[index];
    return instruction.is_atomic() && state.spins[index] == Spin::no &&
           (instruction.has(Modifier::cas) || instruction.has(Modifier::exch)) &&
           (state.flow.result_uses(program, index) & for_loops) != 0;
  };
  // The compiler may peel the first try off its loop, and then that is all that a lone block runs.
  bool has_loop = false;
  for (uint32_t i = 0; i < program.code.size(); ++i)
    has_loop |= program.blocks[program.code[i].block].loop != none && claims(i);
  if (!has_loop || state.launch.grid.count() == 1) return;
  for (const auto& [key, counts] : profile.streams) {
    if (claims(key.first))
      state.add_caveat(Caveat::Kind::contested_claim, key.first, state.buffers[key.second].name);
  }
}

bool is_unfilled(const BufferRecipe& buffer) {
  return !buffer.contents && std::ranges::all_of(buffer.fields, [](const BufferField& field) {
    return field.fill == Fill::zeros;
  });
}

// A load of data that nobody supplied, on which a branch depends.
std::optional<std::pair<uint32_t, std::string>> find_unfilled_control(const LaunchState& state,
                                                                      const Profile& mean) {
  for (const auto& [key, counts] : mean.streams) {
    const Instruction& instruction = state.program.code[key.first];
    if (instruction.op == Op::ld && key.second >= state.program.global_variables &&
        (state.flow.uses[key.first] & for_control) != 0 && is_unfilled(state.buffers[key.second]))
      return std::pair(key.first, state.buffers[key.second].name);
  }
  return std::nullopt;
}

// Whether the block loads just what it stores, so that running it twice shows what the store does.
bool updates_in_place(const LaunchState& state, const Footprint& footprint,
                      const StreamKey& store) {
  const StreamFootprint& stored = footprint.streams.at(store);
  return std::ranges::all_of(footprint.streams, [&](const auto& entry) {
    const auto& [key, other] = entry;
    return key.second != store.second ||
           (!state.program.code[key.first].is_atomic() && other.lowest == stored.lowest &&
            other.highest == stored.highest);
  });
}

// Whether nearly all blocks end within a few instructions, without a global access.
bool leave_at_once(const LaunchState& state, const Sampling& sampling) {
  // Judgements.
  constexpr double few_instructions = 100;  // For each warp: an index and a bounds check.
  constexpr double nearly_all = 0.98;
  constexpr double least_idle_share = 0.25;  // Of the launch's work.
  const auto warps = static_cast<double>(state.warps());
  int64_t idle = 0;
  double idle_length = 0;
  double length = 0;
  for (const BlockSample& sample : sampling.samples) {
    const double own = static_cast<double>(sample.blocks) * sample.profile.length;
    length += own;
    if (!sample.profile.streams.empty() || sample.profile.instructions >= few_instructions * warps)
      continue;
    idle += sample.blocks;
    idle_length += own;
  }
  // Where the few other blocks do most of the work, the sizes are probably as meant.
  return static_cast<double>(idle) >= nearly_all * static_cast<double>(state.launch.grid.count()) &&
         idle_length > least_idle_share * length;
}

}  // namespace

void note_idleness(LaunchState& state, const Sampling& sampling) {
  const Program& program = state.program;
  Profile mean;
  for (const BlockSample& sample : sampling.samples)
    add_to(mean, sample.profile, 1.0 / static_cast<double>(sampling.samples.size()));
  // By source line: unrolling leaves copies that a launch may well not need.
  std::map<uint32_t, std::pair<uint32_t, double>> lines;
  for (uint32_t i = 0; i < program.code.size(); ++i) {
    const Instruction& instruction = program.code[i];
    if (!(instruction.is_memory() || instruction.is_bulk_copy()) ||
        !is_one_of(instruction.space, Space::generic, Space::global, Space::shared))
      continue;
    lines.try_emplace(instruction.source, i, 0).first->second.second +=
        mean.threads[instruction.block];
  }
  size_t idle_lines = 0;
  for (const auto& [source, line] : lines) {
    constexpr double few_threads = 0.02;  // A judgement: one thread in fifty blocks.
    if (line.second < few_threads) ++idle_lines;
    if (line.second == 0)
      state.caveats.push_back({Caveat::Kind::never_reached, program.source_of(line.first)});
  }
  // About half of the lines, or more, must be idle.
  const auto unfilled = find_unfilled_control(state, mean);
  if (unfilled && idle_lines > 0 && 2 * idle_lines + 1 >= lines.size())
    state.add_caveat(Caveat::Kind::idle_on_defaults, unfilled->first, unfilled->second);
  else if (!state.is_recorded && !lines.empty() && leave_at_once(state, sampling))
    state.caveats.push_back({Caveat::Kind::idle_threads});
}

bool later_launches_differ(LaunchState& state, const Sampling& sampling) {
  const BlockSample& reference = sampling.samples[sampling.reference];
  std::set<uint32_t> sliced_buffers;
  for (const auto& [key, counts] : reference.profile.streams) {
    const Instruction& instruction = state.program.code[key.first];
    const bool reads =
        !instruction.is_store() && state.flow.result_uses(state.program, key.first) != 0;
    if (reads && !state.buffers[key.second].reset) sliced_buffers.insert(key.second);
  }
  // A program clears the flags that blocks wait on before each launch.
  if (state.has_caveat(Caveat::Kind::assumed_predecessors) ||
      state.has_caveat(Caveat::Kind::assumed_arrivals))
    return false;
  // A lock is given back before the launch ends.
  for (const auto& [key, counts] : reference.profile.streams) {
    if (state.spins[key.first] == Spin::lock) sliced_buffers.erase(key.second);
  }
  std::vector<StreamKey> overwrites;
  for (const auto& [key, counts] : reference.profile.streams) {
    const Instruction& instruction = state.program.code[key.first];
    if ((instruction.is_store() || instruction.is_atomic()) &&
        sliced_buffers.contains(key.second) && key.first != reference.ticket)
      overwrites.push_back(key);
  }
  if (overwrites.empty()) return false;
  double ratio = 1;
  bool is_unmoved = false;
  try {
    // Whether some block winds a counter back is out of sight, so such a kernel counts as fresh.
    if (!reference.ticket) {
      ratio =
          size_of(reference.profile) / size_of(run_sample(state, reference.block, true).profile);
      is_unmoved = ratio == 1 && std::ranges::all_of(overwrites, [&](const StreamKey& key) {
                     return state.spins[key.first] == Spin::retry ||
                            updates_in_place(state, reference.footprint, key);
                   });
    }
  } catch (const Error&) {
    ratio = 1;  // The first launch is all that there is to go by.
  }
  if (is_unmoved) return false;
  const bool differs = std::max(ratio, 1 / ratio) > same_work_ratio;
  for (const StreamKey& key : overwrites)
    state.add_caveat(Caveat::Kind::overwritten_input, key.first, state.buffers[key.second].name,
                     differs ? ratio : 1);
  return differs;
}

void note_counters(LaunchState& state, const Sampling& sampling) {
  const std::optional<uint32_t> ticket = sampling.samples[sampling.reference].ticket;
  if (ticket) state.add_caveat(Caveat::Kind::shared_counter, *ticket);
  for (uint32_t i = 0; i < state.spins.size() && state.warps() > 1; ++i) {
    const Instruction& instruction = state.program.code[i];
    if (state.spins[i] != Spin::no && instruction.space == Space::shared &&
        state.reached[instruction.block])
      state.add_caveat(Caveat::Kind::shared_spin, i);
  }
  const Profile& profile = sampling.samples[sampling.reference].profile;
  note_claims(state, profile);
  for (const auto& [index, counts] : profile.retries) {
    // Judgements: enough retries to be worth changing the code for.
    constexpr double notable_tries = 2;
    constexpr double notable_share = 0.02;
    const double tries = mean_tries(profile, index, static_cast<double>(state.warps()));
    if (tries >= notable_tries && counts.requests * tries > notable_share * profile.length)
      state.add_caveat(Caveat::Kind::retried_atomic, index, "", tries);
  }
}

void note_unset_symbols(LaunchState& state, const Arguments& arguments) {
  for (const auto& [address, instruction] : state.sliced_reads) {
    for (const PlacedVariable& placed : state.program.variables) {
      const Variable& variable = placed.variable;
      const bool is_global = variable.space == Space::global;
      if (variable.space == Space::shared || address - placed.address >= variable.bytes ||
          !variable.initial.empty() ||
          std::ranges::count(arguments.symbols, variable.name, &BufferRecipe::name) > 0 ||
          (is_global && (state.flow.written & alias_set_of_buffer(buffer_at(address))) != 0))
        continue;
      state.add_caveat(Caveat::Kind::unset_symbol, instruction, variable.name);
    }
  }
}

void note_sampling_error(LaunchState& state, const Sampling& sampling) {
  // Judgements: a bound that nearly always holds, unless it is far below the model's own error.
  constexpr double deviations = 3;
  constexpr double negligible = 0.02;
  const double bound = deviations * sampling.relative_error;
  if (bound > negligible) state.caveats.push_back({Caveat::Kind::sampled, {}, "", bound});
}

void widen(Work& work, const LaunchState& state) {
  const auto allow = [&](Widening widening) {
    work.may_be_faster = std::max(work.may_be_faster, widening.faster);
    work.may_be_slower = std::max(work.may_be_slower, widening.slower);
  };
  constexpr size_t regular_classes = 2;  // The grid's interior and its edge.
  const bool blocks_differ =
      state.has_caveat(Caveat::Kind::sampled) || work.classes.size() > regular_classes;
  for (size_t i = 0; i < state.loops.size(); ++i) {
    const IterationVariance& variance = state.histories[i].variance;
    if (state.loops[i].may_vary && state.reached[state.program.loops[i].latch] &&
        (variance.is_known() ? !variance.is_zero() : blocks_differ))
      allow(for_divergent_loops);
  }
  for (const Caveat& caveat : state.caveats) allow(widening_for(caveat));
}

}  // namespace wavecast::internal::trace

#include "model/trace/pitfalls.hpp"

#include <algorithm>
#include <set>

#include "model/support/math.hpp"

namespace wavecast::trace {
namespace {

constexpr double telling_ratio = 1.1;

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
    if (instruction.op == Op::ld && (state.flow.uses[key.first] & for_control) != 0 &&
        is_unfilled(state.buffers[key.second]))
      return std::pair(key.first, state.buffers[key.second].name);
  }
  const bool constants_unfilled =
      std::ranges::all_of(state.constants, [](std::byte value) { return value == std::byte{0}; });
  for (const auto& [key, counts] : mean.passes) {
    if (key.second == Space::constant && constants_unfilled &&
        (state.flow.uses[key.first] & for_control) != 0)
      return std::pair(key.first, "");
  }
  return std::nullopt;
}

// Whether nearly all blocks end within a few instructions, without a global access.
bool leave_at_once(const LaunchState& state, const Sampling& sampling) {
  constexpr double few_instructions = 100;
  constexpr double nearly_all = 0.98;
  const auto warps =
      static_cast<double>(divide_up<int64_t>(state.launch.block.count(), warp_lanes));
  int64_t idle = 0;
  for (const BlockSample& sample : sampling.samples) {
    if (sample.profile.streams.empty() && sample.profile.instructions < few_instructions * warps)
      idle += sample.blocks;
  }
  return static_cast<double>(idle) >= nearly_all * static_cast<double>(state.launch.grid.count());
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
    if (!instruction.is_memory() || instruction.space > Space::shared) continue;
    lines.try_emplace(instruction.source, i, 0).first->second.second +=
        mean.threads[instruction.block];
  }
  size_t idle_lines = 0;
  for (const auto& [source, line] : lines) {
    constexpr double few_threads = 0.02;
    if (line.second < few_threads) ++idle_lines;
    if (line.second == 0)
      state.caveats.push_back({Caveat::Kind::never_reached, program.source_of(line.first)});
  }
  const auto unfilled = find_unfilled_control(state, mean);
  if (unfilled && idle_lines > 0 && 2 * idle_lines + 1 >= lines.size())
    state.add_caveat(Caveat::Kind::idle_on_defaults, unfilled->first, unfilled->second);
  else if (!lines.empty() && leave_at_once(state, sampling))
    state.caveats.push_back({Caveat::Kind::idle_threads});
}

bool later_launches_differ(LaunchState& state, const Sampling& sampling) {
  const BlockSample& reference = sampling.samples[sampling.reference];
  std::set<uint32_t> steering;
  for (const auto& [key, counts] : reference.profile.streams) {
    const Instruction& instruction = state.program.code[key.first];
    const bool reads =
        !instruction.is_store() && !instruction.results.empty() &&
        state.flow.register_uses[state.program.register_id(instruction, instruction.results[0])] !=
            0;
    if (reads && !state.buffers[key.second].reset) steering.insert(key.second);
  }
  std::vector<StreamKey> overwrites;
  for (const auto& [key, counts] : reference.profile.streams) {
    const Instruction& instruction = state.program.code[key.first];
    if ((instruction.is_store() || instruction.is_atomic()) && steering.contains(key.second) &&
        key.first != reference.ticket)
      overwrites.push_back(key);
  }
  if (overwrites.empty()) return false;
  double ratio = 1;
  try {
    // Whether some block winds a counter back is out of sight, so such a kernel counts as fresh.
    if (!reference.ticket)
      ratio =
          size_of(reference.profile) / size_of(run_sample(state, reference.block, true).profile);
  } catch (const Error&) {
    ratio = 1;  // The first launch is all that there is to go by.
  }
  const bool differs = std::max(ratio, 1 / ratio) > telling_ratio;
  for (const StreamKey& key : overwrites)
    state.add_caveat(Caveat::Kind::overwritten_input, key.first, state.buffers[key.second].name,
                     differs ? ratio : 1);
  return differs;
}

void note_counters(LaunchState& state, const Sampling& sampling) {
  const std::optional<uint32_t> ticket = sampling.samples[sampling.reference].ticket;
  if (ticket) state.add_caveat(Caveat::Kind::shared_counter, *ticket);
}

void widen(Work& work, const std::vector<Caveat>& caveats) {
  const auto allow = [&](double faster, double slower) {
    work.may_be_faster = std::max(work.may_be_faster, faster);
    work.may_be_slower = std::max(work.may_be_slower, slower);
  };
  for (const Caveat& caveat : caveats) {
    switch (caveat.kind) {
      case Caveat::Kind::roughly_modelled:
        allow(1, caveat.subject == "printf" || caveat.subject == "nanosleep" ? 10 : 1.3);
        break;
      case Caveat::Kind::guessed_loop: allow(3, 1); break;
      case Caveat::Kind::overwritten_input:
        allow(telling_ratio / std::min(caveat.amount, 1.0),
              telling_ratio * std::max(caveat.amount, 1.0));
        break;
      case Caveat::Kind::shared_counter: allow(telling_ratio, telling_ratio); break;
      case Caveat::Kind::no_opcode_table:
      case Caveat::Kind::counts_disagree:
      case Caveat::Kind::no_machine_code: allow(1.3, 1.3); break;
      default: break;
    }
  }
}

}  // namespace wavecast::trace

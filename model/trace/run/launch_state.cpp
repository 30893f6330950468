#include "model/trace/run/launch_state.hpp"

#include <algorithm>
#include <cstring>

#include "model/support/enumerators.hpp"
#include "model/support/math.hpp"

namespace wavecast::internal::trace {
namespace {

// The recipe that the launch file gives for a variable, or else its own initial value.
BufferRecipe contents_of(const Variable& variable, const Arguments& arguments) {
  const auto given = std::ranges::find(arguments.symbols, variable.name, &BufferRecipe::name);
  BufferRecipe recipe = {variable.name, variable.bytes, 1};
  if (given != arguments.symbols.end() && given->bytes() == variable.bytes) return *given;
  if (given == arguments.symbols.end() && variable.initial.empty()) return recipe;
  constexpr uint64_t most_bytes = 64 << 20;  // A judgement: all of it is then held in memory.
  if (variable.bytes > most_bytes)
    throw Error("", text("'{}' is over 64 MiB, and only partly filled", variable.name),
                "Fill all of it, or none.");
  std::string bytes = variable.initial;
  bytes.resize(variable.bytes);
  if (given != arguments.symbols.end())
    given->read(
        0,
        std::as_writable_bytes(std::span(bytes)).first(std::min(given->bytes(), variable.bytes)));
  recipe.contents = std::make_shared<const std::string>(std::move(bytes));
  return recipe;
}

bool is_needed(const Instruction& instruction, uint8_t uses) {
  if (instruction.ends_block()) return false;
  if (uses != 0 || instruction.is_async() || is_one_of(instruction.op, Op::unknown, Op::fence))
    return true;
  return instruction.is_memory() && !instruction.is_on_parameters();
}

bool is_in_control_slice(const Instruction& instruction, uint8_t uses) {
  return !instruction.ends_block() && ((uses & for_control) != 0 || instruction.may_be_global());
}

bool is_in_handover_slice(const Instruction& instruction, uint8_t uses) {
  return is_in_control_slice(instruction, uses) || instruction.is_async() ||
         (!instruction.ends_block() && (uses & for_handovers) != 0);
}

void examine_handovers(LaunchState& state) {
  const Program& program = state.program;
  bool has_waits = false;
  bool names_other_blocks = false;
  for (const Instruction& instruction : program.code) {
    const Op op = instruction.op;
    has_waits |= op == Op::mbarrier_wait || op == Op::cluster_wait;
    state.has_handovers |=
        instruction.is_handover() && !is_one_of(op, Op::cluster_arrive, Op::cluster_wait);
    names_other_blocks |= op == Op::mapa || instruction.has(Modifier::multicast) ||
                          instruction.has(Modifier::block_pair) ||
                          (instruction.has(Modifier::in_cluster) && !instruction.is_bulk_copy());
    state.backs_off_by_clock |=
        op == Op::mbarrier_wait && !instruction.spins &&
        std::ranges::any_of(program.loop_around(instruction), [](const Instruction& other) {
          return is_special(other.input(0), Special::clock);
        });
  }
  state.signals_other_blocks = names_other_blocks && state.cluster.count() > 1;
  state.waits_carry_values = has_waits && state.flow.reads_own_writes;
  state.hands_over_in_loops = std::ranges::any_of(state.loops, &LoopFacts::hands_over_values);
}

std::vector<Lanes> specials_of(const LaunchShape& shape, int64_t first_thread) {
  std::vector<Lanes> specials(enumerator_count<Special>());
  for (size_t i = 0; i < specials.size(); ++i) {
    const auto special = static_cast<Special>(i);
    specials[i].fill(shape.value_of(special, 0, first_thread));
    for (size_t lane = 1; lane < warp_lanes && differs_by_thread(special); ++lane)
      specials[i][lane] = shape.value_of(special, 0, first_thread + static_cast<int64_t>(lane));
  }
  return specials;
}

}  // namespace

LaunchState::LaunchState(const Program& of_program, const Launch& of_launch,
                         const Arguments& arguments, const MemoryGeometry& of_geometry, Slice slice,
                         const Chip& of_chip)
    : program(of_program),
      launch(of_launch),
      geometry(of_geometry),
      chip(of_chip),
      shape(program, launch, chip.sms, 0),
      cluster(shape.cluster),
      exact(slice == Slice::everything),
      is_recorded(arguments.is_recorded),
      flow(find_dataflow(program, arguments, slice)),
      loops(find_loop_facts(program, flow)),
      spins(find_spins(program, loops)),
      constants(program.constant_bytes),
      needed(program.blocks.size()),
      control_slice(program.blocks.size()),
      handover_slice(program.blocks.size()),
      sass_bytes(program.code.size()),
      batches(program.code.size()),
      histories(program.loops.size()),
      reached(program.blocks.size()) {
  if (launch.grid.x % cluster.x != 0 || launch.grid.y % cluster.y != 0 ||
      launch.grid.z % cluster.z != 0)
    throw Error("",
                text("a cluster of {}x{}x{} blocks does not divide the grid along each axis",
                     cluster.x, cluster.y, cluster.z),
                "Give the cluster's shape, as in cluster = [1, 2], or change the grid.");
  examine_handovers(*this);
  std::vector<uint64_t> addresses;
  for (size_t i = 0; i < arguments.buffers.size(); ++i)
    addresses.push_back(buffer_address(program.global_variables + i));
  const Arguments filled = arguments.placed_at(addresses);
  for (const PlacedVariable& placed : program.variables) {
    const Variable& variable = placed.variable;
    if (variable.space == Space::global) {
      buffers.push_back(contents_of(variable, filled));
    } else if (variable.space != Space::shared && variable.bytes > 0) {
      contents_of(variable, filled)
          .read(0, std::span(constants).subspan(placed.address, variable.bytes));
    }
  }
  buffers.insert(buffers.end(), filled.buffers.begin(), filled.buffers.end());
  if (launch.options.cooperative && program.reads(Special::envreg1)) {
    shape.grid_barrier = buffer_address(buffers.size());
    buffers.push_back({"the grid barrier", sizeof(uint64_t), 1});
  }
  for (int64_t first = 0; first < launch.block.count(); first += warp_lanes)
    specials.push_back(specials_of(shape, first));
  const std::vector<Slot>& slots = program.functions[0].parameters;
  for (size_t i = 0; i < slots.size(); ++i) {
    parameters.resize(slots[i].offset + slots[i].bytes);
    if (i >= arguments.parameters.size()) continue;
    std::vector<std::byte> bytes = arguments.parameters[i].with_addresses(addresses);
    for (const Texture& texture : arguments.parameters[i].textures) {
      textures.emplace_back(texture).buffer += program.global_variables;
      const uint64_t handle = textures.size();
      std::memcpy(&bytes[texture.at], &handle, sizeof handle);
    }
    std::copy_n(bytes.begin(), std::min<size_t>(bytes.size(), slots[i].bytes),
                parameters.data() + slots[i].offset);
    for (const Argument::Pointer& pointer : arguments.parameters[i].pointers) {
      std::string& name = buffers[program.global_variables + pointer.buffer].name;
      if (name.empty()) name = text("argument {}", i + 1);
    }
  }
  for (uint32_t i = 0; i < program.code.size(); ++i) {
    const Instruction& instruction = program.code[i];
    spins_in_shared |= spins[i] != Spin::no && instruction.space == Space::shared;
    if (is_needed(instruction, flow.uses[i])) needed[instruction.block].push_back(i);
    if (is_in_control_slice(instruction, flow.uses[i]))
      control_slice[instruction.block].push_back(i);
    if (is_in_handover_slice(instruction, flow.uses[i]))
      handover_slice[instruction.block].push_back(i);
  }
}

void LaunchState::add_caveat(Caveat::Kind kind, uint32_t instruction, std::string_view subject,
                             double amount) {
  const bool known = std::ranges::any_of(caveats, [&](const Caveat& caveat) {
    return caveat.kind == kind && caveat.subject == subject;
  });
  if (!known)
    caveats.push_back({kind, program.source_of(instruction), std::string(subject), amount});
}

Error LaunchState::fault(uint32_t instruction, std::string_view problem,
                         std::string_view remedy) const {
  const SourceLine& source = program.source_of(instruction);
  return {text("{}:{}", source.file, source.line), std::string(problem), std::string(remedy)};
}

}  // namespace wavecast::internal::trace

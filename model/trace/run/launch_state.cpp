#include "model/trace/run/launch_state.hpp"

#include <algorithm>
#include <cstring>

namespace wavecast::trace {
namespace {

// The recipe that the launch file gives for a variable, or else its own initial value.
BufferRecipe contents_of(const Variable& variable, const Arguments& arguments) {
  const auto given = std::ranges::find(arguments.symbols, variable.name, &BufferRecipe::name);
  BufferRecipe recipe = {variable.name, variable.bytes, 1};
  if (given != arguments.symbols.end() && given->bytes() == variable.bytes) return *given;
  if (given == arguments.symbols.end() && variable.initial.empty()) return recipe;
  constexpr uint64_t most_bytes = 64 << 20;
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
  if (uses != 0 || instruction.op == Op::unknown || instruction.op == Op::nanosleep) return true;
  return instruction.is_memory() && instruction.space != Space::param &&
         instruction.space != Space::frame;
}

}  // namespace

LaunchState::LaunchState(const Program& of_program, const Launch& of_launch,
                         const Arguments& arguments, const MemoryGeometry& of_geometry,
                         bool is_exact)
    : program(of_program),
      launch(of_launch),
      geometry(of_geometry),
      exact(is_exact),
      flow(find_dataflow(program, arguments, exact)),
      loops(find_loop_facts(program, flow)),
      constants(program.constant_bytes),
      needed(program.blocks.size()),
      machine_bytes(program.code.size()),
      windows(program.loops.size()) {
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
  const std::vector<Slot>& slots = program.functions[0].parameters;
  for (size_t i = 0; i < slots.size(); ++i) {
    parameters.resize(slots[i].offset + slots[i].bytes);
    if (i >= arguments.parameters.size()) continue;
    const std::vector<std::byte> bytes = arguments.parameters[i].with_addresses(addresses);
    std::copy_n(bytes.begin(), std::min<size_t>(bytes.size(), slots[i].bytes),
                parameters.data() + slots[i].offset);
    for (const Argument::Pointer& pointer : arguments.parameters[i].pointers) {
      std::string& name = buffers[program.global_variables + pointer.buffer].name;
      if (name.empty()) name = text("argument {}", i + 1);
    }
  }
  for (uint32_t i = 0; i < program.code.size(); ++i) {
    if (is_needed(program.code[i], flow.uses[i])) needed[program.code[i].block].push_back(i);
  }
}

void LaunchState::add_caveat(Caveat::Kind kind, uint32_t instruction, const std::string& subject,
                             double amount) {
  const bool known = std::ranges::any_of(caveats, [&](const Caveat& caveat) {
    return caveat.kind == kind && caveat.subject == subject;
  });
  if (!known) caveats.push_back({kind, program.source_of(instruction), subject, amount});
}

Error LaunchState::fault(uint32_t instruction, const std::string& problem,
                         const std::string& remedy) const {
  const SourceLine& source = program.source_of(instruction);
  return {text("{}:{}", source.file, source.line), problem, remedy};
}

}  // namespace wavecast::trace

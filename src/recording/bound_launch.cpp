#include "recording/bound_launch.hpp"

namespace wavecast::internal::recording {
namespace {

class Binder {
 public:
  Binder(BoundLaunch& bound, const Surroundings& around)
      : bound_(bound), around_(around), program_(*bound.kernel->program) {}

  void bind() {
    const trace::KernelUses& uses = find_references();
    bound_.uses = &uses;
    for (size_t i = 0; i < uses.buffers.size(); ++i) bound_.buffers[i].use = uses.buffers[i];
    for (size_t i = 0; i < program_.variables.size(); ++i) {
      const trace::PlacedVariable& placed = program_.variables[i];
      if (placed.variable.space == trace::Space::shared) continue;
      const BufferPointer buffer = around_.variable(*bound_.kernel->unit, placed.variable.name);
      if (buffer == nullptr) continue;
      BoundBuffer& own = bound_.buffers[index_of(buffer)];
      own.variable = &placed;
      own.use.add(uses.variables[i]);
    }
    if (uses.elsewhere.reads || uses.elsewhere.writes) follow_pointers(uses.elsewhere);
    if (uses.prints) {
      // A format's strings are read by printf itself.
      for (BoundBuffer& own : bound_.buffers) own.use.reads = true;
    }
  }

 private:
  size_t index_of(const BufferPointer& buffer) {
    const auto [known, is_new] = indexes_.emplace(buffer->id, bound_.buffers.size());
    if (is_new) bound_.buffers.push_back({buffer});
    return known->second;
  }

  std::optional<BoundLaunch::Reference> reference_in(uint64_t word) {
    const uint64_t handle = word - execution::first_texture_handle;
    const execution::BoundTexture* texture =
        handle < around_.textures.size() ? &around_.textures[handle] : nullptr;
    const uint64_t address = texture != nullptr ? texture->address : word;
    const BufferPointer buffer = around_.buffers.around(address);
    if (buffer == nullptr) return std::nullopt;
    return BoundLaunch::Reference{index_of(buffer), address - buffer->address, texture};
  }

  const trace::KernelUses& uses_with(const Arguments& arguments, const std::string& pattern) {
    std::map<std::string, trace::KernelUses>& known = bound_.kernel->uses;
    const auto found = known.find(pattern);
    return found != known.end() ? found->second
                                : known[pattern] = trace::find_uses(program_, arguments);
  }

  // Padding may hold a stale address, so only what the kernel loads counts.
  const trace::KernelUses& find_references() {
    const trace::KernelUses& plain = uses_with({}, "");
    Arguments arguments;
    std::string pattern;
    for (const trace::Slot& slot : program_.functions[0].parameters) {
      Argument& argument = arguments.parameters.emplace_back();
      bound_.parameters.resize(
          std::max<size_t>(bound_.parameters.size(), slot.offset + slot.bytes));
      for (uint64_t at = 0; at + sizeof at <= slot.bytes && slot.offset % sizeof at == 0;
           at += sizeof at) {
        uint64_t word = 0;
        std::memcpy(&word, &bound_.parameters[slot.offset + at], sizeof word);
        if (!plain.indexes_parameters && !plain.parameter_loads.contains(slot.offset + at))
          continue;
        const std::optional<BoundLaunch::Reference> reference = reference_in(word);
        if (!reference) continue;
        bound_.references[slot.offset + at] = *reference;
        argument.pointers.push_back({at, reference->buffer});
        pattern += text("{}:{} ", slot.offset + at, reference->buffer);
      }
    }
    arguments.buffers.resize(bound_.buffers.size());
    return uses_with(arguments, pattern);
  }

  void follow_pointers(const trace::MemoryUse& use) {
    if (program_.has_any(std::mem_fn(&trace::Instruction::is_texture_access))) {
      for (size_t i = 0; i < around_.textures.size(); ++i)
        reference_in(execution::first_texture_handle + i);
    }
    for (size_t i = 0; i < bound_.buffers.size(); ++i) {
      const BufferPointer holder = bound_.buffers[i].buffer;
      bound_.buffers[i].use.add(use);
      around_.buffers.find_targets(holder, around_.read);
      for (const std::weak_ptr<Buffer>& weak : holder->targets) {
        const BufferPointer target = weak.lock();
        if (target == nullptr) continue;
        bound_.buffers[index_of(target)].is_target = true;
        bound_.buffers[i].holds_pointers = bound_.buffers[i].use.steers = true;
      }
    }
  }

  BoundLaunch& bound_;
  const Surroundings& around_;
  const trace::Program& program_;
  std::map<uint64_t, size_t> indexes_;  // By a buffer's id.
};

}  // namespace

BoundLaunch bind_launch(Kernel& kernel, const Launch& launch, std::string parameters,
                        const Surroundings& around) {
  BoundLaunch bound = {&kernel, launch, std::move(parameters)};
  if (kernel.program) {
    Binder(bound, around).bind();
    return bound;
  }
  // It may do anything with whatever it is given.
  for (size_t at = 0; at + sizeof(uint64_t) <= bound.parameters.size(); at += sizeof(uint64_t)) {
    uint64_t word = 0;
    std::memcpy(&word, &bound.parameters[at], sizeof word);
    if (BufferPointer buffer = around.buffers.around(word))
      bound.buffers.push_back({std::move(buffer), {true, true}});
  }
  return bound;
}

const execution::KernelCode& prepared_code(Kernel& kernel, int64_t threads) {
  std::shared_ptr<const execution::KernelCode>& code = kernel.prepared[threads];
  if (code != nullptr) return *code;
  execution::Linkage linkage;
  for (const trace::PlacedVariable& placed : kernel.program->variables) {
    const BufferPointer& buffer = kernel.unit->variables[placed.variable.name];
    if (placed.variable.space == trace::Space::global)
      linkage.global_variables.push_back(buffer == nullptr ? 0 : buffer->address);
  }
  for (const trace::Function& function : kernel.program->functions)
    linkage.functions.push_back(kernel.unit->address_of_function(function.name));
  return *(code = execution::prepare(*kernel.program, std::move(linkage), threads));
}

execution::LaunchInputs inputs_of(const BoundLaunch& bound) {
  const auto bytes = std::as_bytes(std::span(bound.parameters));
  return {.launch = bound.launch,
          .parameters = {bytes.begin(), bytes.end()},
          .constants = std::vector<std::byte>(bound.kernel->program->constant_bytes)};
}

}  // namespace wavecast::internal::recording

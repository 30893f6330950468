#include "engine/launch/trace_store.hpp"

#include "formats/gpu/instruction_set.hpp"
#include "formats/trace/trace_file.hpp"
#include "formats/trace/trace_table.hpp"
#include "text/units.hpp"
#include "toolchain/kernel_names.hpp"

namespace wavecast::internal {
namespace {

std::string buffer_key(const BufferRecipe& buffer) {
  std::string key = text("{} {} {} {} {} {} {}", buffer.name, buffer.count, buffer.record_bytes,
                         buffer.reset, buffer.array_count, buffer.array_pitch,
                         buffer.contents ? hash_of(*buffer.contents) : "");
  for (const BufferField& field : buffer.fields) {
    key += text(" {} {} {} {} {} {}", name_of(field.type), field.offset_bytes, name_of(field.fill),
                field.low, field.high, field.seed);
    if (const std::optional<BufferField::Target>& target = field.target)
      key += text(" to {} {} {}", target->buffer, target->offset_bytes, target->stride_bytes);
  }
  std::string pointers;
  for (const PointerToBuffer& one : buffer.pointers)
    pointers += text("{} {} {},", one.at, one.buffer, one.offset_bytes);
  return pointers.empty() ? key : key + hash_of(pointers);
}

Cache::Parts launch_key(const Launch& launch, const Arguments& arguments,
                        const MemoryGeometry& geometry, bool cold) {
  Cache::Parts key = {text("trace {} {} {} {} {} {} {} {} {} {}", shape_words(launch.grid),
                           shape_words(launch.options.cluster()), launch.options.cooperative,
                           shape_words(launch.block), launch.options.dynamic_shared_bytes, cold,
                           geometry.sector_bytes, geometry.burst_bytes, geometry.line_bytes,
                           geometry.page_bytes)};
  if (arguments.is_recorded) key.emplace_back("recorded");
  for (const Argument& argument : arguments.parameters) {
    key.emplace_back(reinterpret_cast<const char*>(argument.bytes.data()), argument.bytes.size());
    for (const Argument::Pointer& pointer : argument.pointers)
      key.push_back(text("pointer {} {} {}", pointer.at, pointer.buffer, pointer.offset_bytes));
    for (const Texture& one : argument.textures)
      key.push_back(text("texture {} {} {} {} {} {} {} {} {} {} {}", one.at, one.buffer,
                         name_of(one.type), one.channels, one.axes, one.size[0], one.size[1],
                         one.size[2], one.is_surface, one.interpolates, one.is_normalized));
  }
  for (const BufferRecipe& buffer : arguments.buffers) key.push_back(buffer_key(buffer));
  for (const BufferRecipe& symbol : arguments.symbols)
    key.push_back("symbol " + buffer_key(symbol));
  return key;
}

// What `a` points to is `a[]`.
void name_targets(const BufferRecipe& holder, const std::string& name, Arguments& all) {
  for (const BufferField& field : holder.fields) {
    if (field.target && all.buffers[field.target->buffer].name.empty())
      all.buffers[field.target->buffer].name = name + "[]";
  }
}

void name_targets(Arguments& all) {
  for (size_t i = 0; i < all.parameters.size(); ++i) {
    for (const Argument::Pointer& pointer : all.parameters[i].pointers) {
      const BufferRecipe& holder = all.buffers[pointer.buffer];
      name_targets(holder, holder.name.empty() ? text("argument {}", i + 1) : holder.name, all);
    }
  }
  for (const BufferRecipe& symbol : all.symbols) name_targets(symbol, symbol.name, all);
}

}  // namespace

const Tracer& TraceStore::tracer(const CompiledKernel& compiled) {
  return tracers_.get(compiled.hash, [&] {
    const std::string& entry = compiled.kernel.mangled_name;
    const trace::Sass machine =
        compiled.cubin.empty() ? trace::Sass{} : read_sass(compiled.cubin, entry);
    return Tracer(compiled.ptx, compiled.ptx_name, entry, machine,
                  read_instruction_set(machine.architecture));
  });
}

Trace TraceStore::trace(const CompiledKernel& compiled, const Launch& launch,
                        const Arguments& arguments, const MemoryGeometry& geometry, bool cold,
                        const Chip& chip) {
  Cache::Parts key = launch_key(launch, arguments, geometry, cold);
  key.push_back(compiled.hash);
  if (tracer(compiled).depends_on_chip())
    key.push_back(text("chip {} {}", chip.sms, chip.resident_blocks));
  if (const std::optional<Cache::Parts> entry = cache_.find(key))
    return read_trace(*parse_document({"the cache", entry->at(0)}).find("trace")).trace;
  StoredTrace stored = {compiled.architecture, launch.grid, launch.block,
                        tracer(compiled).trace(launch, arguments, geometry, cold, chip)};
  for (Caveat& caveat : stored.trace.caveats) {
    if (caveat.kind == Caveat::Kind::unset_symbol) caveat.subject = short_name(caveat.subject);
  }
  // What is quicker to trace than to read back is not kept.
  constexpr double worth_keeping = 100'000;
  if (stored.trace.effort >= worth_keeping)
    cache_.store(key, {write_work_file("", launch, stored)});
  return std::move(stored.trace);
}

Arguments TraceStore::arguments(const CompiledKernel& compiled, const ArgumentList& list,
                                const Names& names) {
  const bool assembled = !compiled.cubin.empty();
  Arguments all = list.converted(compiled.parameters)
                      .laid_out(names, assembled ? compiled.kernel.parameter_bytes
                                                 : tracer(compiled).parameter_bytes());
  if (compiled.ptx.empty()) return all;
  for (size_t i = 0; i < compiled.parameters.size(); ++i) {
    const Argument& argument = all.parameters[i];
    if (argument.pointers.size() + argument.textures.size() != 1) continue;
    std::string& name = all.buffers[argument.textures.empty() ? argument.pointers[0].buffer
                                                              : argument.textures[0].buffer]
                            .name;
    if (name.empty()) name = compiled.parameters[i].name;
  }
  name_targets(all);
  std::vector<BufferRecipe> used;
  for (BufferRecipe& symbol : all.symbols) {
    const Place& place = std::ranges::find(list.symbols, symbol.name, &ArgumentSpec::name)->place;
    std::vector<std::string> known;
    for (const auto& [mangled, bytes] : tracer(compiled).symbols()) {
      known.push_back(short_name(mangled));
      if (mangled != symbol.name && known.back() != symbol.name &&
          !known.back().ends_with("::" + symbol.name))
        continue;
      if (symbol.bytes() > bytes)
        throw place.error(
            text("'{}' has {} bytes, and is given {}", symbol.name, bytes, symbol.bytes()),
            "Check its type and count.");
      used.emplace_back(symbol).name = mangled;
    }
    // One that this kernel does not use may be there for another.
    if (compiled.ptx.find(symbol.name.substr(symbol.name.rfind(':') + 1)) == std::string::npos)
      throw place.error(
          text("the source has no __constant__ or __device__ variable '{}'", symbol.name),
          suggest(symbol.name, known));
  }
  all.symbols = std::move(used);
  return all;
}

}  // namespace wavecast::internal

#include "formats/launch/starter_file.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "model/support/hash.hpp"
#include "model/support/math.hpp"
#include "text/lines.hpp"
#include "text/lists.hpp"
#include "text/numbers.hpp"
#include "text/toml_text.hpp"

namespace wavecast::internal {
namespace {

constexpr int usual_elements = 1 << 20;
constexpr int usual_side = 2048;
constexpr int usual_volume_side = 256;
constexpr int64_t boundless_elements = int64_t{1} << 36;
constexpr int usual_batch = 16;
constexpr int usual_thread_elements = 256;  // Of an array that one thread has to itself.
// For arrays of pointers, whose product must still fit the address space.
constexpr int64_t boundless_threads = 1 << 30;
constexpr int64_t boundless_batch = 1 << 16;
constexpr int64_t boundless_array_elements = 1 << 23;
constexpr std::string_view digest_label = "# Digest of the guesses: ";

// Random values there would give every row of a sparse matrix a third of all its entries.
bool holds_row_offsets(const KernelParameter& parameter) {
  const std::string name = replaced(lowercase(parameter.name), "_");
  return parameter.is_read && parameter.type && is_integer(*parameter.type) &&
         size_of(*parameter.type) >= 4 && parameter.components == 1 &&
         std::ranges::any_of(split("rowptr colptr indptr rowoffsets rowstart", ' '),
                             [&](const std::string& part) { return mentions(name, part); });
}

ArgumentSpec argument_for(const KernelParameter& parameter, const std::string& elements,
                          const std::string& size, const std::string& pointers,
                          const Place& place) {
  const auto expression = [&](const char* key, auto form) { return Expression{key, form, place}; };
  ArgumentSpec argument = {place, parameter.name, parameter.type.value_or(ScalarType::f32)};
  if (!parameter.is_pointer) {
    argument.type = parameter.type.value_or(ScalarType::u8);
    argument.value = parameter.type
                         ? std::vector(parameter.components, expression("value", parameter.name))
                         : std::vector(parameter.bytes, expression("value", 0.0L));
    return argument;
  }
  argument.count = expression("count", elements);
  if (parameter.is_read) argument.fill = Fill::uniform;
  if (parameter.is_read && is_integer(*argument.type))
    argument.max =
        size_of(*argument.type) < 4 ? expression("max", 128.0L) : expression("max", size);
  if (holds_row_offsets(parameter) && !parameter.is_pointer_array && elements == size) {
    argument.count = expression("count", elements + " + 1");
    argument.fill = Fill::offsets;
  }
  if (!parameter.is_pointer_array) return argument;
  ArgumentSpec array = {
      place, std::exchange(argument.name, ""), {}, {}, expression("count", pointers)};
  array.points_to = std::make_shared<const ArgumentSpec>(std::move(argument));
  return array;
}

bool has_pointer_array(const Starter& starter) {
  return std::ranges::any_of(starter.parameters, &KernelParameter::is_pointer_array);
}

std::optional<std::string> size_parameter(const Starter& starter) {
  std::optional<std::string> first;
  for (const KernelParameter& parameter : starter.parameters) {
    if (!is_integer_scalar(parameter) || parameter.bytes < 4) continue;
    const std::string name = lowercase(parameter.name);
    if (mentions(name, "batch") && has_pointer_array(starter)) continue;
    if (is_any_of(name, "n size count") || name.starts_with("len") || name.starts_with("num"))
      return parameter.name;
    if (!first && !mentions(name, "seed")) first = parameter.name;
  }
  return first;
}

std::optional<std::string> integer_called(const Starter& starter, std::string_view names) {
  for (const std::string& name : split(names, ' ')) {
    for (const KernelParameter& parameter : starter.parameters) {
      if (is_integer_scalar(parameter) && lowercase(parameter.name) == name) return parameter.name;
    }
  }
  return std::nullopt;
}

// By CUDA's custom, a pitch of type size_t counts bytes.
bool is_byte_pitch(const KernelParameter& parameter) {
  const std::string name = lowercase(parameter.name);
  return is_integer_scalar(parameter) && parameter.bytes == 8 && parameter.components == 1 &&
         mentions(name.substr(name.rfind('.') + 1), "pitch");
}

// The same kernel, with the members of structs as parameters of their own. Those of one name share
// a value, so that an input and an output have the same size. A pitch depends on its buffer's type.
Starter flattened(const Starter& starter) {
  Starter flat = starter;
  flat.parameters.clear();
  for (const KernelParameter& parameter : starter.parameters) {
    if (parameter.fields.empty()) flat.parameters.push_back(parameter);
    for (KernelParameter field : parameter.fields) {
      field.name = is_byte_pitch(field) ? join(plain_words(field.name), "_")
                                        : field.name.substr(field.name.rfind('.') + 1);
      flat.parameters.push_back(std::move(field));
    }
  }
  return flat;
}

// How threads cover the problem.
struct Cover {
  std::string size;
  std::string elements;
  std::string batch;               // How many pointers an array of them has.
  std::vector<std::string> block;  // A parameter for each side, or 1.
  std::vector<std::string> grid;
  std::vector<std::string> extents;  // Of the problem.

  void add_axis(const AxisUse& use, const std::string& threads, const std::string& extent) {
    block.push_back(use.threads ? threads : "1");
    grid.push_back(!use.blocks   ? "1"
                   : use.threads ? text("ceil({} / {})", extent, threads)
                                 : extent);
    if (use.any()) extents.push_back(extent);
    elements = join(extents, " * ");
  }
};

Cover cover_of(const Starter& starter) {
  const auto unused = [&](std::string name) {
    while (std::ranges::count(starter.parameters, name, &KernelParameter::name) > 0) name += '_';
    return name;
  };
  const auto [y, z] = starter.axes;
  const AxisUse both = {true, true};
  const std::string batches =
      "batch batches batch_size batchsize batch_count batchcount num_batches";
  Cover cover = {size_parameter(starter).value_or(unused("n"))};
  cover.batch = integer_called(starter, batches).value_or(unused("batch"));
  if (!y.any() && !z.any()) {
    cover.add_axis(both, unused("threads"), cover.size);
    return cover;
  }
  const std::string width = cover.size =
      integer_called(starter, "width w cols nx dimx dim_x sizex size_x n").value_or(cover.size);
  const std::string height =
      integer_called(starter, "height h rows ny dimy dim_y sizey size_y m").value_or(width);
  cover.add_axis(both, unused("bx"), width);
  cover.add_axis(y, unused("by"), height);
  if (!z.any()) return cover;
  const auto depth = integer_called(
      starter, "depth nz dimz dim_z sizez size_z d slices planes layers channels " + batches);
  cover.add_axis(z, unused("bz"),
                 depth.value_or(!z.blocks   ? unused("bz")
                                : z.threads ? height
                                            : unused("depth")));
  return cover;
}

size_t element_bytes_of(const KernelParameter& pointer) {
  return std::max(pointer.element_bytes,
                  size_of(pointer.type.value_or(ScalarType::f32)) * pointer.components);
}

// The elements of a buffer, or those of each array and the number of pointers to them.
std::pair<std::string, std::string> counts_of(size_t index, const Starter& starter,
                                              const Cover& cover) {
  const KernelParameter& parameter = starter.parameters[index];
  const bool boundless = starter.boundless_buffers;
  const size_t numbers =
      boundless ? parameter.components
                : element_bytes_of(parameter) / size_of(parameter.type.value_or(ScalarType::f32));
  const std::string factor = numbers == 1 ? "" : text("{} * ", numbers);
  if (parameter.is_pointer_array) {
    if (parameter.has_pointer_per_thread)
      return {factor + std::to_string(usual_thread_elements),
              boundless ? std::to_string(boundless_threads) : cover.elements};
    if (!boundless) return {factor + cover.elements, cover.batch};
    return {factor + std::to_string(boundless_array_elements), std::to_string(boundless_batch)};
  }
  if (boundless) return {factor + std::to_string(boundless_elements), ""};
  // With an element for each byte, the buffer also holds rows whose pitch counts elements.
  std::vector<std::string> extents = cover.extents;
  for (size_t i = index + 1; i < starter.parameters.size() && !starter.parameters[i].is_pointer;
       ++i) {
    if (extents.size() > 1 && is_byte_pitch(starter.parameters[i]))
      extents[0] = starter.parameters[i].name;
  }
  return {factor + join(extents, " * "), ""};
}

// From the arguments of its fields, with zeros in the gaps that C's own padding does not explain.
ArgumentSpec struct_of(const KernelParameter& parameter, std::span<const ArgumentSpec> arguments,
                       const Place& place) {
  std::vector<ArgumentSpec> members;
  size_t end = 0;
  const auto pad = [&](size_t offset, size_t alignment) {
    if (round_up(end, alignment) == offset) return;
    const size_t size = end % 4 == 0 && offset % 4 == 0 && parameter.bytes % 4 == 0 ? 4 : 1;
    members.push_back({place, "", size == 4 ? ScalarType::u32 : ScalarType::u8,
                       std::vector((offset - end) / size, Expression{"value", 0.0L, place})});
  };
  size_t widest = 1;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const KernelParameter& field = parameter.fields[i];
    const size_t alignment = field.bytes / (field.is_pointer ? 1 : field.components);
    pad(field.offset, alignment);
    members.emplace_back(arguments[i]).name = field.name;
    end = field.offset + field.bytes;
    widest = std::max(widest, alignment);
  }
  pad(parameter.bytes, widest);
  ArgumentSpec whole = {place, parameter.name};
  whole.fields = std::make_shared<const std::vector<ArgumentSpec>>(std::move(members));
  return whole;
}

std::vector<ArgumentSpec> arguments_of(const Starter& starter, const Starter& flat,
                                       const Cover& cover, const Place& place) {
  std::vector<ArgumentSpec> arguments;
  size_t index = 0;
  for (const KernelParameter& parameter : starter.parameters) {
    std::vector<ArgumentSpec> own;
    for (; own.size() < std::max<size_t>(parameter.fields.size(), 1); ++index) {
      const auto [elements, pointers] = counts_of(index, flat, cover);
      own.push_back(argument_for(flat.parameters[index], elements, cover.size, pointers, place));
    }
    arguments.push_back(parameter.fields.empty() ? own[0] : struct_of(parameter, own, place));
  }
  return arguments;
}

bool is_side(const KernelParameter& parameter) {
  const std::string name = lowercase(parameter.name);
  return is_integer_scalar(parameter) && parameter.bytes > 1 &&
         (name.starts_with("ld") ||
          is_any_of(name, "width w cols nx n height h rows ny m k pitch stride"));
}

// A block has 256 threads, on however many sides.
void add_block_params(std::vector<std::string> sides, const Place& place, LaunchSpec& spec) {
  std::erase(sides, "1");
  const auto add = [&](size_t side, Number value, const std::vector<Number>& to_try) {
    spec.params.definitions.push_back({sides[side], value, place});
    for (const Number candidate : to_try)
      spec.tune[sides[side]].push_back({sides[side], candidate, place});
  };
  if (sides.size() == 1) {
    add(0, 256, {64, 128, 256, 512, 1024});
  } else if (sides.size() == 2) {
    add(0, 16, {16, 32, 64, 128});
    add(1, 16, {2, 4, 8, 16});
  } else {
    add(0, 8, {8, 16, 32, 64});
    add(1, 8, {2, 4, 8});
    add(2, 4, {1, 2, 4});
  }
}

void add_params(const Starter& starter, const Cover& cover, const Place& place, LaunchSpec& spec) {
  const auto add = [&](const std::string& name, decltype(Expression::form) value) {
    if (spec.params.find(name) == nullptr && !has(cover.block, name))
      spec.params.definitions.push_back({name, std::move(value), place});
  };
  const bool has_rows = cover.block.size() > 1;
  const Number side = !has_rows                 ? usual_elements
                      : cover.block.size() == 2 ? usual_side
                                                : usual_volume_side;
  // One block is all that lies along an axis whose blocks the kernel does not tell apart.
  for (size_t i = 1; i < cover.block.size() && cover.extents.size() == cover.block.size(); ++i) {
    if (cover.grid[i] == "1" && cover.extents[i] != cover.size)
      add(cover.extents[i], cover.block[i]);
  }
  for (const std::string& extent : cover.extents) add(extent, side);
  size_t element_bytes = sizeof(float);  // Of the last buffer.
  for (const KernelParameter& parameter : starter.parameters) {
    if (parameter.is_pointer) element_bytes = element_bytes_of(parameter);
    if (parameter.is_pointer || !parameter.type) continue;
    if (has_rows && is_byte_pitch(parameter))
      add(parameter.name, text("{} * {}", element_bytes, cover.size));
    const bool is_batch = parameter.name == cover.batch && has_pointer_array(starter);
    add(parameter.name, is_batch ? usual_batch : has_rows && is_side(parameter) ? side : 1);
  }
  if (has_pointer_array(starter)) add(cover.batch, Number{usual_batch});
  add_block_params(cover.block, place, spec);
}

uint64_t digest_of(const Node& node, uint64_t digest) {
  for (const char letter :
       text("{}={}{};{}", node.key, node.string, number_text(node.number), node.children.size()))
    digest = mix_bits(digest ^ static_cast<unsigned char>(letter));
  for (const Node& child : node.children) digest = digest_of(child, digest);
  return digest;
}

// Of values, not of text, so that a new comment, layout or path does not count as a correction.
std::string digest_line(const Node& root) {
  uint64_t digest = 0;
  for (const char* key : {"block", "grid", "dynamic_shared", "args", "params"}) {
    if (const Node* node = root.find(key)) digest = digest_of(*node, digest);
  }
  return text("{}{:08x}", digest_label, digest >> 32);
}

std::string toml_of(const Expression& value) {
  const std::string* written = std::get_if<std::string>(&value.form);
  return written != nullptr ? toml_string(*written) : number_text(value.value({}));
}

std::string toml_of(const std::vector<Expression>& values) {
  std::vector<std::string> items;
  for (const Expression& value : values) items.push_back(toml_of(value));
  return items.size() == 1 ? items[0] : "[" + join(items, ", ") + "]";
}

std::string toml_of(const ArgumentSpec& argument) {
  std::vector<std::string> pairs;
  if (!argument.name.empty()) pairs.push_back("name = " + toml_string(argument.name));
  if (argument.type) pairs.push_back("type = " + toml_string(name_of(*argument.type)));
  if (argument.value) pairs.push_back("value = " + toml_of(*argument.value));
  if (argument.count) pairs.push_back("count = " + toml_of(*argument.count));
  if (argument.fill) pairs.push_back("fill = " + toml_string(name_of(*argument.fill)));
  if (argument.max) pairs.push_back("max = " + toml_of(*argument.max));
  if (argument.points_to) pairs.push_back("points_to = " + toml_of(*argument.points_to));
  if (argument.fields) {
    std::string lines;
    for (const ArgumentSpec& field : *argument.fields) lines += text("    {},\n", toml_of(field));
    pairs.push_back("fields = [\n" + lines + "  ]");
  }
  return "{ " + join(pairs, ", ") + " }";
}

}  // namespace

bool is_integer_scalar(const KernelParameter& parameter) {
  return !parameter.is_pointer && parameter.type && is_integer(*parameter.type);
}

LaunchSpec starter_spec(const Starter& starter) {
  const Starter flat = flattened(starter);
  const Cover cover = cover_of(flat);
  const Place place = Place::named(starter.source);
  LaunchSpec spec = {
      .name = starter.source,
      .params = {starter.source},
      .source = {{starter.source, place}},
      .kernel = {{starter.kernel, place}},
      .include_folders = {starter.include_folders.begin(), starter.include_folders.end()},
      .arguments = {place}};
  std::vector<Expression>& block = spec.keys.block.emplace().sides;
  std::vector<Expression>& grid = spec.keys.grid.emplace().sides;
  const auto side = [&](const char* key, const std::string& form) {
    return form == "1" ? Expression{key, 1.0L, place} : Expression{key, form, place};
  };
  for (size_t i = 0; i < cover.block.size(); ++i) {
    block.push_back(side("block", cover.block[i]));
    grid.push_back(side("grid", cover.grid[i]));
  }
  if (starter.batch_axis == Starter::BatchAxis::z) grid.resize(2, {"grid", "1", place});
  if (starter.batch_axis != Starter::BatchAxis::none) grid.push_back({"grid", cover.batch, place});
  if (starter.uses_dynamic_shared)
    spec.keys.set({"dynamic_shared", "16 * " + join(cover.block, " * "), place});
  spec.arguments.parameters = arguments_of(starter, flat, cover, place);
  add_params(flat, cover, place, spec);
  for (const auto& [name, value] : starter.defines) spec.defines.push_back({name, value, place});
  return spec;
}

// Written by hand, since its order and its comments are meant for a reader.
std::string write_starter_file(const Starter& starter) {
  const LaunchSpec spec = starter_spec(starter);
  std::string file =
      text("source = {}\nkernel = {}\n", toml_string(starter.source), toml_string(starter.kernel));
  std::vector<std::string> folders;
  for (const std::string& folder : starter.include_folders) folders.push_back(toml_string(folder));
  if (!folders.empty()) file += text("include = [{}]\n", join(folders, ", "));
  file += text("block = {}\ngrid = {}\n", toml_of(spec.keys.block->sides),
               toml_of(spec.keys.grid->sides));
  if (spec.keys.dynamic_shared)
    file += text("dynamic_shared = {}  # A guess, in bytes.\n", toml_of(*spec.keys.dynamic_shared));
  file += "args = [\n";
  for (size_t i = 0; i < starter.parameters.size(); ++i) {
    const KernelParameter& parameter = starter.parameters[i];
    const bool is_opaque = !parameter.is_pointer && !parameter.type && parameter.fields.empty();
    file += text("  {},{}\n", toml_of(spec.arguments.parameters->at(i)),
                 is_opaque ? "  # A struct: list its members as fields = [...]." : "");
  }
  file += "]\n\n[params]\n";
  for (const Expression& param : spec.params.definitions)
    file += text("{} = {}\n", param.key, toml_of(param));
  if (!spec.defines.empty()) file += "\n[defines]\n";
  for (const Expression& macro : spec.defines)
    file += text("{} = {}\n", toml_string(macro.key), toml_of(macro));
  file += "\n[tune]\n";
  for (const auto& [name, values] : spec.tune) file += text("{} = {}\n", name, toml_of(values));
  return text(
      "# A starting point: set the sizes, the grid and the fills to those of the real launch.\n"
      "{}. Predictions carry a warning until one of them changes.\n{}",
      digest_line(parse_document({starter.source + ".toml", file})), file);
}

bool has_unedited_guesses(const TextFile& file, const Node& root) {
  return mentions(file.text, digest_label) && mentions(file.text, digest_line(root));
}

}  // namespace wavecast::internal

#include "recording/launch_text.hpp"

#include <cmath>

#include "text/numbers.hpp"
#include "text/toml_text.hpp"

namespace wavecast::internal::recording {
namespace {

constexpr char number_gap = 1;
constexpr char other_gap = 2;
constexpr char contents_gap = 3;
constexpr std::string_view offset_mark = ", offset = ";
constexpr size_t most_buffers = 512;  // A program with more has one for each node or row.

// Not every float can be written as a number, and no half is read as one by its kernel's code.
std::pair<ScalarType, Number> value_of(ScalarType type, const char* bytes) {
  uint64_t bits = 0;
  std::memcpy(&bits, bytes, size_of(type));
  const double real = type == ScalarType::f32 ? std::bit_cast<float>(static_cast<uint32_t>(bits))
                                              : std::bit_cast<double>(bits);
  if ((type == ScalarType::f32 || type == ScalarType::f64) && (std::isnormal(real) || bits == 0) &&
      std::abs(real) < 1e300)
    return {type,
            type == ScalarType::f32 ? *exact_double(text("{}", static_cast<float>(real))) : real};
  if (size_of(type) == 1) return {ScalarType::u8, bits};
  return {size_of(type) == 2   ? ScalarType::i16
          : size_of(type) == 4 ? ScalarType::i32
                               : ScalarType::i64,
          trace::sign_extended(bits, static_cast<unsigned>(8 * size_of(type)))};
}

class TextBuilder {
 public:
  explicit TextBuilder(const BoundLaunch& bound) : bound_(bound), names_(bound.buffers.size()) {}

  LaunchText build() {
    const Launch& launch = bound_.launch;
    result_.number_names = {"grid_x", "grid_y", "grid_z", "shared_bytes"};
    for (const int64_t number :
         {launch.grid.x, launch.grid.y, launch.grid.z, launch.options.dynamic_shared_bytes})
      result_.numbers.push_back(static_cast<Number>(number));
    if (!bound_.kernel->program || bound_.buffers.size() > most_buffers) return std::move(result_);
    std::string& pattern = result_.pattern = "args = [\n";
    const std::vector<trace::Slot>& slots = bound_.kernel->program->functions[0].parameters;
    for (size_t i = 0; i < slots.size(); ++i)
      pattern += text("  {},\n", argument(slots[i], text("arg{}", i + 1)));
    pattern += "]\n";
    std::string others;
    for (size_t i = 0; i < bound_.buffers.size(); ++i) {
      const BoundBuffer& own = bound_.buffers[i];
      if (names_[i].empty() && own.variable == nullptr && own.is_target)
        others += text("  {{ {} }},\n", buffer(i, text("buffer{}", i + 1)));
    }
    if (!others.empty()) pattern += "buffers = [\n" + others + "]\n";
    std::string symbols;
    for (size_t i = 0; i < bound_.buffers.size(); ++i) {
      const BoundBuffer& own = bound_.buffers[i];
      // One that nothing has written has the value that the code gives it.
      if (own.variable != nullptr && own.use.reads &&
          (own.buffer->version > 0 || own.buffer->is_host_visible))
        symbols += text("{} = {{ {} }}\n", toml_string(own.variable->variable.name),
                        buffer(i, text("symbol{}", i + 1)));
    }
    if (!symbols.empty()) pattern += "\n[symbols]\n" + symbols;
    return std::move(result_);
  }

 private:
  char number(const std::string& name, Number value) {
    result_.number_names.push_back(name);
    result_.numbers.push_back(value);
    return number_gap;
  }

  ScalarType type_of(size_t index) const {
    const BoundBuffer& own = bound_.buffers[index];
    ScalarType type = own.holds_pointers ? ScalarType::u64 : own.use.type.value_or(ScalarType::f32);
    bool divides = own.buffer->bytes % size_of(type) == 0;
    for (const auto& [at, reference] : bound_.references) {
      if (reference.buffer == index && reference.texture != nullptr)
        type = reference.texture->view.type;
      divides &= reference.buffer != index || reference.offset_bytes % size_of(type) == 0;
    }
    return !divides                                     ? ScalarType::u8
           : type == ScalarType::bf16 && own.use.steers ? ScalarType::u16
                                                        : type;
  }

  std::string buffer(size_t index, const std::string& name) {
    const BoundBuffer& own = bound_.buffers[index];
    const ScalarType type = type_of(index);
    names_[index] = name;
    std::string keys = text("type = \"{}\", ", name_of(type));
    if (own.use.steers) {
      result_.stored.push_back({own.buffer, type});
      keys += contents_gap;
      if (own.use.writes && own.variable == nullptr) keys += ", reset = true";
      if (own.holds_pointers) keys += ", holds_pointers = true";
    } else {
      keys += text("count = {}",
                   number(name + "_count", static_cast<Number>(own.buffer->bytes) / size_of(type)));
      if (own.use.reads)
        keys +=
            is_integer(type) ? ", fill = \"uniform\", min = 1, max = 100" : ", fill = \"uniform\"";
    }
    return own.is_target ? keys + text(", address = {:#x}", own.buffer->address) : keys;
  }

  static std::string view_of(const execution::BoundTexture& texture) {
    const Texture& view = texture.view;
    std::vector<std::string> sides;
    for (size_t axis = view.axes; axis-- > 0;) sides.push_back(std::to_string(view.size[axis]));
    return text(", {} = {{ shape = [{}], channels = {}{}{} }}",
                view.is_surface ? "surface" : "texture", join(sides, ", "), view.channels,
                view.interpolates && !is_integer(view.type) ? ", interpolate = true" : "",
                view.is_normalized ? ", normalized = true" : "");
  }

  std::string pointer(const BoundLaunch::Reference& reference, const std::string& name) {
    const size_t index = reference.buffer;
    const auto mentions = std::ranges::count(bound_.references, index,
                                             [](const auto& entry) { return entry.second.buffer; });
    std::string keys = !names_[index].empty() ? text("alias = \"{}\"", names_[index])
                       : mentions > 1         ? text("name = \"{}\", {}", name, buffer(index, name))
                                              : buffer(index, name);
    if (reference.texture != nullptr)
      return text("{{ {}{}{} }}", keys,
                  keys.starts_with("alias") ? text(", type = \"{}\"", name_of(type_of(index))) : "",
                  view_of(*reference.texture));
    return text("{{ {}{}{} }}", keys, offset_mark,
                number(name + "_offset",
                       static_cast<Number>(reference.offset_bytes) / size_of(type_of(index))));
  }

  std::string scalar(uint64_t at, const trace::ParameterLoad& load, const std::string& name) {
    const auto [type, value] = value_of(load.type, &bound_.parameters[at]);
    if (load.steers)
      return text("{{ type = \"{}\", value = {} }}", name_of(type), number(name, value));
    result_.others.push_back(
        text("{{ type = \"{}\", value = {} }}", name_of(type), number_text(value)));
    return {other_gap};
  }

  // Bytes that the kernel never loads by name.
  std::string filler(uint64_t first, uint64_t end) const {
    const size_t size = first % 4 == 0 && end % 4 == 0 ? 4 : 1;
    const ScalarType type = size == 4 ? ScalarType::i32 : ScalarType::u8;
    std::vector<std::string> values;
    for (uint64_t at = first; at < end; at += size)
      values.push_back(bound_.uses->indexes_parameters
                           ? number_text(value_of(type, &bound_.parameters[at]).second)
                           : "0");
    return text("{{ type = \"{}\", value = {} }}", name_of(type),
                values.size() == 1 ? values[0] : "[" + join(values, ", ") + "]");
  }

  std::optional<trace::ParameterLoad> load_at(uint64_t at, const trace::Slot& slot) const {
    const auto found = bound_.uses->parameter_loads.find(at);
    if (bound_.uses->indexes_parameters || found == bound_.uses->parameter_loads.end())
      return std::nullopt;
    const size_t size = size_of(found->second.type);
    const bool fits = (at - slot.offset) % size == 0 && slot.bytes % size == 0;
    return fits ? found->second : trace::ParameterLoad{ScalarType::u8, found->second.steers};
  }

  std::string argument(const trace::Slot& slot, const std::string& name) {
    std::vector<std::string> fields;
    const uint64_t end = slot.offset + slot.bytes;
    for (uint64_t at = slot.offset; at < end;) {
      const std::string own_name = at == slot.offset ? name : text("{}_{}", name, at - slot.offset);
      if (const auto reference = bound_.references.find(at); reference != bound_.references.end()) {
        fields.push_back(pointer(reference->second, own_name));
        at += sizeof(uint64_t);
      } else if (const std::optional<trace::ParameterLoad> load = load_at(at, slot)) {
        fields.push_back(scalar(at, *load, own_name));
        at += size_of(load->type);
      } else {
        const uint64_t first = at;
        while (++at < end && !bound_.references.contains(at) && !load_at(at, slot)) {
        }
        fields.push_back(filler(first, at));
      }
    }
    return fields.size() == 1 ? fields[0]
                              : "{ fields = [\n    " + join(fields, ",\n    ") + ",\n  ] }";
  }

  const BoundLaunch& bound_;
  std::vector<std::string> names_;  // By buffer, once it is written.
  LaunchText result_;
};

}  // namespace

std::string LaunchText::filled(const std::vector<std::string>& number_words,
                               const std::vector<std::string>& contents) const {
  std::string file;
  size_t numbers_used = launch_numbers;
  size_t others_used = 0;
  size_t contents_used = 0;
  for (const char letter : pattern) {
    if (letter == number_gap)
      file += number_words[numbers_used++];
    else if (letter == other_gap)
      file += others[others_used++];
    else if (letter == contents_gap)
      file += contents[contents_used++];
    else
      file += letter;
  }
  return replaced(file, text("{}0 }}", offset_mark), " }");
}

LaunchText text_of(const BoundLaunch& bound) { return TextBuilder(bound).build(); }

}  // namespace wavecast::internal::recording

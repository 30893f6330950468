// From arguments as they are described to their bytes and buffers, laid out as C does.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "formats/launch/argument_spec.hpp"
#include "model/support/hash.hpp"
#include "model/support/math.hpp"

namespace wavecast::internal {
namespace {

constexpr size_t pointer_bytes = 8;
constexpr uint64_t allocation_alignment_bytes = 256;  // As cudaMalloc promises.
constexpr Number most_batch_bytes = 1LL << 44;
constexpr Bounds element_count = {1, 1LL << 40, true};
constexpr Bounds member_length = {1, 4096, true};

template <class Type>
const Type& required(const ArgumentSpec& spec, const std::optional<Type>& value, const char* key,
                     const char* remedy) {
  if (!value) throw spec.place.error(text("'{}' is missing", key), remedy);
  return *value;
}

ScalarType type_of(const ArgumentSpec& spec) {
  return required(spec, spec.type, "type", "Add one, such as type = \"f32\".");
}

// Of one value of the type; `past_end` allows the bound of a half-open range.
Bounds bounds_of(ScalarType type, bool past_end = false) {
  if (!is_integer(type)) return {-1e308L, 1e308L};
  const Number values = std::ldexp(1.0L, 8 * static_cast<int>(size_of(type)));
  const Number lowest = is_signed_integer(type) ? -values / 2 : 0;
  return {lowest, lowest + values - (past_end ? 0 : 1), true};
}

Number number_or(const std::optional<Expression>& given, const Names& names, const Bounds& bounds,
                 Number usual) {
  return given ? given->value(names, bounds) : usual;
}

BufferField read_fill(const ArgumentSpec& spec, const Names& names, uint64_t count, uint64_t seed) {
  const bool is_pointer = spec.points_to != nullptr;
  BufferField field = {is_pointer ? ScalarType::u64 : type_of(spec)};
  field.fill = spec.fill.value_or(spec.value   ? Fill::constant
                                  : is_pointer ? Fill::iota
                                               : Fill::zeros);
  field.seed = mix_bits(static_cast<uint64_t>(number_or(spec.seed, names, {0, 1e18L, true}, seed)));
  const bool counts = is_pointer || field.fill == Fill::iota ||
                      (field.fill == Fill::sorted && is_integer(field.type));
  field.low = number_or(spec.min, names, bounds_of(field.type), 0);
  field.high =
      number_or(spec.max, names, bounds_of(field.type, true), counts ? field.low + count : 1);
  switch (field.fill) {
    case Fill::zeros:
      if (spec.min || spec.max)
        throw spec.place.error("'min' and 'max' mean nothing for a buffer of zeros",
                               "Add fill = \"uniform\".");
      break;
    case Fill::constant:
      if (required(spec, spec.value, "value", "A constant fill needs value = NUMBER.").size() != 1)
        throw spec.place.error("'value' must be a number or an expression", "Give one value.");
      field.low = spec.value->front().value(names, bounds_of(field.type));
      break;
    case Fill::bernoulli: field.low = number_or(spec.p, names, {0, 1}, 0.5L); break;
    case Fill::permutation: break;
    case Fill::offsets:
      required(spec, spec.max, "max",
               "Offsets run from min to max: add max = the number of entries.");
      [[fallthrough]];
    default:
      if (field.high <= field.low)
        throw spec.place.error("'max' is not above 'min'",
                               "Values lie from min up to, but not including, max.");
  }
  return field;
}

bool holds_pointers(const ArgumentSpec& spec) {
  return spec.points_to || (spec.fields && std::ranges::any_of(*spec.fields, holds_pointers));
}

// From one array to as many of its kind, each aligned as an allocation of its own would be.
void make_batch(const ArgumentSpec& spec, uint64_t arrays, BufferRecipe& buffer) {
  buffer.array_count = buffer.count;
  buffer.array_pitch = round_up(
      buffer.count, allocation_alignment_bytes /
                        std::gcd<uint64_t>(allocation_alignment_bytes, buffer.record_bytes));
  if (1.0L * arrays * buffer.array_pitch * buffer.record_bytes > most_batch_bytes)
    throw spec.place.error(text("{} such arrays take over 16 TiB", arrays),
                           "This count is that of one array, not of them all.");
  buffer.count = arrays * buffer.array_pitch;
}

class Packer {
 public:
  explicit Packer(const Names& names) : names_(names) {}

  Arguments pack(const ArgumentList& list) {
    for (size_t i = 0; list.parameters && i < list.parameters->size(); ++i) {
      Argument argument;
      append((*list.parameters)[i], argument);
      result_.parameters.push_back(std::move(argument));
    }
    for (const ArgumentSpec& spec : list.buffers) add_buffer(spec);
    for (const ArgumentSpec& spec : list.symbols) {
      BufferRecipe& symbol = result_.symbols.emplace_back(read_symbol(spec));
      symbol.name = spec.name;
      if (spec.holds_pointers) find_pointers(symbol);
    }
    for (const size_t holder : holders_) find_pointers(result_.buffers[holder]);
    result_.is_recorded = list.is_recorded;
    return std::move(result_);
  }

 private:
  // Any aligned eight bytes that lie within a buffer's `address` point there.
  void find_pointers(BufferRecipe& holder) const {
    for (size_t at = 0; holder.contents && at + pointer_bytes <= holder.contents->size();
         at += pointer_bytes) {
      uint64_t word = 0;
      std::memcpy(&word, &(*holder.contents)[at], sizeof word);
      auto found = by_address_.upper_bound(word);
      if (found == by_address_.begin()) continue;
      --found;
      if (word - found->first <= result_.buffers[found->second].bytes())
        holder.pointers.push_back({at, found->second, word - found->first});
    }
  }

  BufferRecipe read_symbol(const ArgumentSpec& spec) {
    if (spec.view)
      throw spec.place.error("a symbol cannot be a tensor map or a texture",
                             "Pass it as an argument.");
    if (spec.is_buffer()) return read_buffer(spec, std::nullopt);
    Argument value;
    append(spec, value);
    if (!value.pointers.empty() || !value.textures.empty())
      throw spec.place.error(
          "a symbol cannot hold a buffer's address",
          "Write it as an array of one pointer: { count = 1, points_to = { ... } }.");
    const std::string bytes(reinterpret_cast<const char*>(value.bytes.data()), value.bytes.size());
    return {"", bytes.size(), 1, {}, std::make_shared<const std::string>(bytes)};
  }

  // Lays the value out as C does, and returns its alignment.
  size_t append(const ArgumentSpec& spec, Argument& to) {
    const bool is_buffer = spec.is_buffer();
    if (!is_buffer && spec.points_to)
      throw spec.place.error("an array of pointers has no count",
                             "Add count = the number of pointers.");
    if (!is_buffer && spec.fields) return append_struct(*spec.fields, to);
    if (spec.view) {
      if (!spec.alias && !is_buffer)
        required(spec, spec.count, "count", "Add the number of elements, a file or an alias.");
      const Argument::Pointer pointer = pointer_to(spec, is_buffer, 0);
      return spec.view->append(names_, type_of(spec), pointer,
                               result_.buffers[pointer.buffer].bytes(), to);
    }
    const bool is_pointer = is_buffer || spec.alias || spec.is_null;
    const size_t size = is_pointer ? pointer_bytes : size_of(type_of(spec));
    const size_t at = round_up(to.bytes.size(), size);
    if (is_pointer) {
      to.bytes.resize(at + size);
      if (!spec.is_null) to.pointers.push_back(pointer_to(spec, is_buffer, at));
      return size;
    }
    const std::vector<Expression>& values =
        required(spec, spec.value, "value", "A scalar needs a value, and a buffer a count.");
    to.bytes.resize(at + size * values.size());
    for (size_t i = 0; i < values.size(); ++i) {
      const uint64_t bits =
          encode(type_of(spec), values[i].value(names_, bounds_of(type_of(spec))));
      std::memcpy(&to.bytes[at + i * size], &bits, size);
    }
    return size;
  }

  size_t append_struct(const std::vector<ArgumentSpec>& fields, Argument& to) {
    Argument inner;
    size_t alignment = 1;
    for (const ArgumentSpec& field : fields) alignment = std::max(alignment, append(field, inner));
    const size_t at = round_up(to.bytes.size(), alignment);
    to.bytes.resize(at + round_up(inner.bytes.size(), alignment));
    std::ranges::copy(inner.bytes, to.bytes.begin() + static_cast<ptrdiff_t>(at));
    for (const Argument::Pointer& pointer : inner.pointers)
      to.pointers.push_back({at + pointer.at, pointer.buffer, pointer.offset_bytes});
    for (const size_t map : inner.tensor_maps) to.tensor_maps.push_back(at + map);
    for (const Texture& texture : inner.textures) to.textures.emplace_back(texture).at += at;
    return alignment;
  }

  size_t buffer_named(const Given<std::string>& alias) const {
    std::vector<std::string> known;
    for (const BufferRecipe& buffer : result_.buffers) known.push_back(buffer.name);
    const auto found = std::ranges::find(known, alias.value);
    if (found != known.end() && !found->empty()) return static_cast<size_t>(found - known.begin());
    std::erase(known, "");
    throw alias.place.error(text("no earlier buffer has name = \"{}\"", alias.value),
                            suggest(alias.value, known));
  }

  // It takes its place first, since its records may point to further buffers, or to each other.
  size_t add_buffer(const ArgumentSpec& spec) {
    const size_t index = result_.buffers.size();
    result_.buffers.push_back({spec.name});
    BufferRecipe buffer = read_buffer(spec, index);
    result_.buffers[index] = std::move(buffer);
    if (spec.address)
      by_address_[static_cast<uint64_t>(spec.address->value(names_, {1, 0x1p63L, true}))] = index;
    if (spec.holds_pointers) holders_.push_back(index);
    return index;
  }

  uint64_t offset_bytes(const ArgumentSpec& spec, const BufferRecipe& buffer) const {
    return buffer.record_bytes *
           static_cast<uint64_t>(
               number_or(spec.offset, names_, {0, static_cast<Number>(buffer.count), true}, 0));
  }

  Argument::Pointer pointer_to(const ArgumentSpec& spec, bool is_new, size_t at) {
    const size_t index = is_new ? add_buffer(spec) : buffer_named(*spec.alias);
    return {at, index, offset_bytes(spec, result_.buffers[index])};
  }

  // `index` is its place among the buffers. A symbol has none.
  BufferRecipe read_buffer(const ArgumentSpec& spec, std::optional<size_t> index) {
    BufferRecipe buffer;
    buffer.name = spec.name;
    buffer.reset = spec.reset;
    if (spec.file || spec.contents) return from_array(spec, std::move(buffer));
    buffer.count = static_cast<uint64_t>(
        required(spec, spec.count, "count", "Add the number of elements, a file or an alias.")
            .value(names_, element_count));
    const size_t number = index.value_or(result_.buffers.size()) + result_.symbols.size();
    size_t alignment = 1;
    const std::vector<ArgumentSpec> record = spec.fields ? *spec.fields : std::vector{spec};
    std::vector<const ArgumentSpec*> members;
    for (const ArgumentSpec& member : record) {
      const auto length = static_cast<size_t>(number_or(member.length, names_, member_length, 1));
      for (size_t i = 0; i < length; ++i) {
        BufferField field =
            read_fill(member, names_, buffer.count, number << 20 | buffer.fields.size());
        const size_t size = size_of(field.type);
        field.offset_bytes = round_up(buffer.record_bytes, size);
        buffer.record_bytes = field.offset_bytes + size;
        alignment = std::max(alignment, size);
        buffer.fields.push_back(field);
        members.push_back(&member);
      }
    }
    if (buffer.fields.empty())
      throw spec.place.error("'fields' is empty", "List the members of a record.");
    buffer.record_bytes = round_up(buffer.record_bytes, alignment);
    if (index) result_.buffers[*index] = buffer;
    for (size_t i = 0; i < members.size(); ++i) {
      if (members[i]->points_to) buffer.fields[i].target = read_target(*members[i], buffer.count);
    }
    return buffer;
  }

  BufferField::Target read_target(const ArgumentSpec& member, uint64_t pointers) {
    const ArgumentSpec& spec = *member.points_to;
    if (!spec.alias && holds_pointers(spec))
      throw spec.place.error(
          "what 'points_to' describes cannot hold pointers itself",
          "Make that a buffer of its own with a name, and point to it with an alias.");
    const size_t index = spec.alias ? buffer_named(*spec.alias) : add_buffer(spec);
    BufferRecipe& buffer = result_.buffers[index];
    const uint64_t first_bytes = offset_bytes(spec, buffer);
    const std::optional<Expression>& stride = member.stride;
    if (!stride && !spec.alias && !buffer.contents) make_batch(spec, pointers, buffer);
    if (!stride && buffer.count % pointers != 0)
      throw spec.place.error(
          text("{} elements cannot be shared evenly among {} pointers", buffer.count, pointers),
          "Add stride = the number of elements from one pointer to the next.");
    const Number elements = stride ? stride->value(names_, {0, 1LL << 40, true})
                                   : static_cast<Number>(buffer.count) / pointers;
    const Number last_bytes = first_bytes + elements * buffer.record_bytes * (pointers - 1);
    if (!member.max && last_bytes > buffer.bytes())
      throw spec.place.error(
          text("the last of {} pointers lies past the end of these {} elements", pointers,
               buffer.count),
          "With a stride, the count is that of the whole buffer that they point into.");
    return {index, first_bytes, static_cast<uint64_t>(elements) * buffer.record_bytes};
  }

  BufferRecipe from_array(const ArgumentSpec& spec, BufferRecipe buffer) const {
    const HostArray array = spec.contents ? *spec.contents : read_npy(spec.file->value);
    const Given<std::string> origin = spec.file.value_or(Given<std::string>{"array", spec.place});
    buffer.record_bytes = size_of(array.type);
    buffer.count = array.bytes->size() / buffer.record_bytes;
    // NumPy has no bfloat16, so those are saved as 16-bit integers.
    const bool as_bits =
        spec.type == ScalarType::bf16 && buffer.record_bytes == 2 && is_integer(array.type);
    if (spec.type && spec.type != array.type && !as_bits)
      throw origin.place.error(
          text("'{}' holds {}, not {}", origin.value, name_of(array.type), name_of(*spec.type)),
          "Correct the type, or save the array with astype().");
    if (number_or(spec.count, names_, element_count, buffer.count) != buffer.count)
      throw origin.place.error(
          text("'{}' holds {} elements, which is not its count", origin.value, buffer.count),
          "Leave the count out.");
    buffer.contents = array.bytes;
    return buffer;
  }

  const Names& names_;
  Arguments result_;
  std::map<uint64_t, size_t> by_address_;  // Buffers, as is the next.
  std::vector<size_t> holders_;
};

}  // namespace

Arguments ArgumentList::laid_out(const Names& names,
                                 const std::vector<size_t>& parameter_bytes) const {
  if (fault) throw Error(*fault);
  Arguments arguments = Packer(names).pack(*this);
  if (arguments.parameters.size() != parameter_bytes.size())
    throw place.error(text("the kernel takes {} arguments, and 'args' has {}",
                           parameter_bytes.size(), arguments.parameters.size()),
                      "List one for each parameter, in order.");
  for (size_t i = 0; i < parameter_bytes.size(); ++i) {
    const size_t given = arguments.parameters[i].bytes.size();
    if (given == parameter_bytes[i]) continue;
    throw(*parameters)[i].place.error(
        text("{} is {} bytes, and the kernel takes {} there",
             converts_numbers ? "it" : text("argument {}", i + 1), given, parameter_bytes[i]),
        parameter_bytes[i] == TensorMap::bytes && given == pointer_bytes
            ? "For a CUtensorMap, give the buffer a tensor map, with a shape and a box."
            : "Check its type, and the order of the arguments. A buffer is passed as 8 bytes.");
  }
  return arguments;
}

}  // namespace wavecast::internal

#include "model/kernel/arguments.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "model/support/hash.hpp"
#include "model/support/small_float.hpp"

namespace wavecast::internal {
namespace {

static_assert(std::endian::native == std::endian::little, "GPUs are little-endian");

// In [0, 1), with few enough digits that a float cannot round it up to 1.
double random_share(const BufferField& field, uint64_t index) {
  const uint64_t bits = mix_bits(index ^ field.seed);
  const int digits = is_integer(field.type) || field.type == ScalarType::f64
                         ? std::numeric_limits<double>::digits
                         : std::numeric_limits<float>::digits;
  return static_cast<double>(bits >> (64 - digits)) / static_cast<double>(uint64_t{1} << digits);
}

// A Feistel network shuffles a power of four; walking on from values past the end shuffles the
// rest.
uint64_t shuffled(uint64_t index, uint64_t count, uint64_t seed) {
  // Fewer rounds leave patterns. Each has its own key, which differs in the seed's top byte.
  constexpr uint64_t rounds = 4;
  constexpr int top_byte = 56;
  const int half_bits = static_cast<int>(std::bit_width(count - 1) + 1) / 2;
  const uint64_t mask = (uint64_t{1} << half_bits) - 1;
  do {
    for (uint64_t round = 0; round < rounds; ++round) {
      const uint64_t low = index & mask;
      index = low << half_bits |
              ((index >> half_bits) ^ (mix_bits(low ^ (seed + (round << top_byte))) & mask));
    }
  } while (index >= count);
  return index;
}

bool is_unit_float(const BufferField& field) {
  return field.type == ScalarType::f32 && field.fill == Fill::uniform && field.low == 0 &&
         field.high == 1;
}

long double element(const BufferField& field, uint64_t index, uint64_t count) {
  const long double range = field.high - field.low;
  const auto position = static_cast<long double>(index);
  switch (field.fill) {
    case Fill::zeros: return 0;
    case Fill::constant: return field.low;
    case Fill::iota: return field.low + (position < range ? position : std::fmod(position, range));
    case Fill::uniform: return field.low + range * random_share(field, index);
    case Fill::sorted: return field.low + range * (position + random_share(field, index)) / count;
    case Fill::permutation: return field.low + shuffled(index, count, field.seed);
    case Fill::bernoulli: return random_share(field, index) < field.low ? 1 : 0;
    case Fill::offsets: break;
  }
  if (index == 0 || index + 1 == count) return index == 0 ? field.low : field.high;
  return field.low + range * (position + random_share(field, index) - 0.5) / (count - 1);
}

uint64_t element_bits(const BufferRecipe& buffer, const BufferField& field, uint64_t index) {
  if (const std::optional<BufferField::Target>& target = field.target) {
    return target->buffer_address + target->offset_bytes +
           target->stride_bytes * encode(field.type, element(field, index, buffer.count));
  }
  if (buffer.array_pitch == 0) return encode(field.type, element(field, index, buffer.count));
  if (index % buffer.array_pitch >= buffer.array_count) return 0;
  BufferField own = field;
  own.seed = mix_bits(field.seed + index / buffer.array_pitch);
  return encode(field.type, element(own, index % buffer.array_pitch, buffer.array_count));
}

}  // namespace

size_t size_of(ScalarType type) {
  using enum ScalarType;
  switch (type) {
    case i8:
    case u8: return 1;
    case i16:
    case u16:
    case f16:
    case bf16: return 2;
    case i32:
    case u32:
    case f32: return 4;
    case i64:
    case u64:
    case f64: break;
  }
  return 8;
}

uint64_t encode(ScalarType type, long double value) {
  switch (type) {
    case ScalarType::f16: return half_format.encode(static_cast<double>(value));
    case ScalarType::bf16: return bfloat_format.encode(static_cast<double>(value));
    case ScalarType::f32: return std::bit_cast<uint32_t>(static_cast<float>(value));
    case ScalarType::f64: return std::bit_cast<uint64_t>(static_cast<double>(value));
    default: break;
  }
  return value < 0 ? static_cast<uint64_t>(static_cast<int64_t>(std::floor(value)))
                   : static_cast<uint64_t>(value);
}

void BufferRecipe::read(uint64_t offset_bytes, std::span<std::byte> to) const {
  if (contents) {
    std::memcpy(to.data(), contents->data() + offset_bytes, to.size());
    return;
  }
  // The commonest read by far, and one that needs no arithmetic in long double.
  if (fields.size() == 1 && is_unit_float(fields[0]) && record_bytes == sizeof(float) &&
      to.size() == sizeof(float) && offset_bytes % sizeof(float) == 0) {
    const auto value = static_cast<float>(random_share(fields[0], offset_bytes / sizeof(float)));
    std::memcpy(to.data(), &value, sizeof value);
    return;
  }
  std::ranges::fill(to, std::byte{0});
  const uint64_t end_bytes = offset_bytes + to.size();
  for (const BufferField& field : fields) {
    if (field.fill == Fill::zeros && !field.target) continue;
    const size_t size = size_of(field.type);
    for (uint64_t index = offset_bytes / record_bytes; index * record_bytes < end_bytes; ++index) {
      const uint64_t start = index * record_bytes + field.offset_bytes;
      const uint64_t first = std::max(start, offset_bytes);
      const uint64_t last = std::min(start + size, end_bytes);
      if (first >= last) continue;
      const uint64_t bits = element_bits(*this, field, index) >> (8 * (first - start));
      std::memcpy(&to[first - offset_bytes], &bits, last - first);
    }
  }
}

std::vector<std::byte> Argument::with_addresses(std::span<const uint64_t> buffer_addresses) const {
  std::vector<std::byte> result = bytes;
  for (const Pointer& pointer : pointers) {
    const uint64_t address = buffer_addresses[pointer.buffer] + pointer.offset_bytes;
    std::memcpy(&result[pointer.at], &address, sizeof address);
  }
  return result;
}

Arguments Arguments::placed_at(std::span<const uint64_t> buffer_addresses) const {
  Arguments placed = *this;
  for (std::vector<BufferRecipe>* recipes : {&placed.buffers, &placed.symbols}) {
    for (BufferRecipe& recipe : *recipes) {
      for (BufferField& field : recipe.fields) {
        if (field.target) field.target->buffer_address = buffer_addresses[field.target->buffer];
      }
      if (recipe.pointers.empty()) continue;
      std::string bytes = *recipe.contents;
      for (const PointerToBuffer& pointer : recipe.pointers) {
        const uint64_t address = buffer_addresses[pointer.buffer] + pointer.offset_bytes;
        std::memcpy(&bytes[pointer.at], &address, sizeof address);
      }
      recipe.contents = std::make_shared<const std::string>(std::move(bytes));
    }
  }
  return placed;
}

}  // namespace wavecast::internal

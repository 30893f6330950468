// A kernel's arguments. Buffers are recipes, not data: any element is a function of its index.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/kernel/views.hpp"
#include "model/support/names.hpp"

namespace wavecast::internal {

// The value's bytes, lowest first. Integers are rounded down, and wrap.
uint64_t encode(ScalarType type, long double value);

enum class Fill { zeros, iota, uniform, constant, sorted, permutation, bernoulli, offsets };
template <>
inline constexpr auto names_of<Fill> = std::to_array<std::string_view>(
    {"zeros", "iota", "uniform", "constant", "sorted", "permutation", "bernoulli", "offsets"});

// One member of a buffer's records. A plain buffer has just one.
struct BufferField {
  ScalarType type = ScalarType::f32;
  size_t offset_bytes = 0;
  Fill fill = Fill::zeros;
  long double low = 0;  // Also the value of `constant`, and the chance of a 1 for `bernoulli`.
  long double high = 1;
  uint64_t seed = 0;

  // For a pointer. Its fill then counts strides into another buffer, or into its own.
  struct Target {
    size_t buffer = 0;
    uint64_t offset_bytes = 0;
    uint64_t stride_bytes = 0;
    uint64_t buffer_address = 0;  // Known once the arguments are placed.
  };
  std::optional<Target> target;
};

struct PointerToBuffer {
  size_t at = 0;  // Among its holder's bytes.
  size_t buffer = 0;
  uint64_t offset_bytes = 0;  // Within that buffer.
};

struct BufferRecipe {
  std::string name;
  uint64_t count = 0;
  size_t record_bytes = 0;
  std::vector<BufferField> fields;
  std::shared_ptr<const std::string> contents;  // From a file, in place of the fills.
  bool reset = false;                           // Refilled before each launch, untimed.
  // For a batch of arrays, each filled on its own: the records in one, and from one to the next.
  uint64_t array_count = 0;
  uint64_t array_pitch = 0;
  std::vector<PointerToBuffer> pointers;  // Among its contents.

  uint64_t bytes() const { return count * record_bytes; }
  // Any range within the buffer.
  void read(uint64_t offset_bytes, std::span<std::byte> to) const;
};

// One kernel parameter: its bytes, with the buffers' addresses still to be put in.
struct Argument {
  using Pointer = PointerToBuffer;
  std::vector<std::byte> bytes;
  std::vector<Pointer> pointers;
  std::vector<size_t> tensor_maps;  // Where each lies within `bytes`. Its address is a pointer.
  std::vector<Texture> textures;

  std::vector<std::byte> with_addresses(std::span<const uint64_t> buffer_addresses) const;
};

struct Arguments {
  std::vector<Argument> parameters;
  std::vector<BufferRecipe> buffers;
  std::vector<BufferRecipe> symbols;  // For the constant and global variables of their names.
  // A real program made this launch, so a stray access is one that a GPU lets pass.
  bool is_recorded = false;

  // With the addresses put into every buffer and symbol that holds pointers.
  Arguments placed_at(std::span<const uint64_t> buffer_addresses) const;
};

}  // namespace wavecast::internal

// Fetches from textures, and loads and stores on surfaces. Arrays are stored row by row.
#include <cmath>

#include "model/execute/operation.hpp"
#include "model/trace/compute/float_format.hpp"

namespace wavecast::internal::execution {
namespace {

using Edge = BoundTexture::Edge;
using Texel = std::array<int64_t, 3>;

// Null beyond a border.
std::byte* find_texel(const BlockState& state, const BoundTexture& texture, Texel at) {
  const Texture& view = texture.view;
  for (size_t axis = 0; axis < view.axes; ++axis) {
    const int64_t size = view.size[axis];
    const auto wrapped = [&](int64_t period) { return (at[axis] % period + period) % period; };
    // Only coordinates from 0 to 1 can repeat.
    const Edge edge = texture.edges[axis] == Edge::border || view.is_normalized
                          ? texture.edges[axis]
                          : Edge::clamp;
    if (edge == Edge::border && (at[axis] < 0 || at[axis] >= size)) return nullptr;
    at[axis] = edge == Edge::wrap ? wrapped(size)
               : edge == Edge::mirror
                   ? std::min(wrapped(2 * size), 2 * size - 1 - wrapped(2 * size))
                   : std::clamp<int64_t>(at[axis], 0, size - 1);
  }
  const uint64_t offset =
      static_cast<uint64_t>(at[2] * view.size[1] + at[1]) * texture.pitch_bytes +
      static_cast<uint64_t>(at[0]) * view.texel_bytes();
  return state.find(Space::global, texture.address + offset, view.texel_bytes(), 0);
}

double channel_of(const BoundTexture& texture, const std::byte* texel, size_t channel) {
  const Type type = type_of(texture.view.type);
  uint64_t bits = 0;
  std::memcpy(&bits, texel + channel * type.bytes(), type.bytes());
  if (type.is_float()) return decode_float(bits, type);
  const auto whole = static_cast<double>(static_cast<int64_t>(extended(bits, type)));
  const double most = std::ldexp(1, type.bits - (type.is_signed() ? 1 : 0)) - 1;
  return texture.reads_fractions ? std::max(whole / most, -1.0) : whole;
}

void fetch(const Operation& operation, const Tile& tile, uint32_t warp, size_t lane,
           const BoundTexture& texture) {
  const Texture& view = texture.view;
  Texel first{};
  std::array<double, 3> next_weights{};
  for (size_t axis = 0; axis < view.axes; ++axis)
    std::tie(first[axis], next_weights[axis]) =
        texel_at(view, axis, tile.read(operation.inputs[1 + axis], warp, lane),
                 operation.instruction->types[1]);
  std::array<double, 4> sums{};
  for (unsigned corner = 0; corner < (view.interpolates ? 1U << view.axes : 1); ++corner) {
    Texel at = first;
    double weight = 1;
    for (size_t axis = 0; axis < view.axes; ++axis) {
      const bool is_next = (corner >> axis & 1) != 0;
      at[axis] += is_next ? 1 : 0;
      weight *= is_next ? next_weights[axis] : 1 - next_weights[axis];
    }
    const std::byte* texel = weight == 0 ? nullptr : find_texel(tile.state, texture, at);
    for (size_t i = 0; i < view.channels && texel != nullptr; ++i)
      sums.at(i) += weight * channel_of(texture, texel, i);
  }
  const bool gives_integers = is_integer(view.type) && !texture.reads_fractions;
  for (size_t i = 0; i < std::min(operation.results.size(), sums.size()); ++i)
    tile.write(operation.results[i], warp, lane,
               gives_integers ? static_cast<uint64_t>(static_cast<int64_t>(sums[i]))
                              : std::bit_cast<uint32_t>(static_cast<float>(sums[i])));
}

void move_texel(const Operation& operation, const Tile& tile, uint32_t warp, size_t lane,
                BoundTexture surface) {
  const Instruction& instruction = *operation.instruction;
  const uint32_t bytes = instruction.type().bytes();
  surface.edges.fill(instruction.has(Modifier::clamp) ? Edge::clamp : Edge::border);
  Texel at{};
  for (size_t axis = 0; axis < surface.view.axes; ++axis)
    at[axis] = sign_extended(tile.read(operation.inputs[1 + axis], warp, lane), 32);
  at[0] /= static_cast<int64_t>(surface.view.texel_bytes());  // It is given in bytes.
  std::byte* texel = find_texel(tile.state, surface, at);
  if ((texel == nullptr && !instruction.has(Modifier::zero)) ||
      uint64_t{bytes} * instruction.vector != surface.view.texel_bytes())
    throw tile.state.fault(instruction, "goes outside its surface, or accesses part of a texel");
  for (size_t i = 0; i < instruction.vector; ++i) {
    uint64_t value = instruction.is_store()
                         ? tile.read(operation.inputs[1 + instruction.coordinates + i], warp, lane)
                         : 0;
    if (texel != nullptr && instruction.is_store()) std::memcpy(texel + i * bytes, &value, bytes);
    if (texel != nullptr) std::memcpy(&value, texel + i * bytes, bytes);
    if (i < operation.results.size()) tile.write(operation.results[i], warp, lane, value);
  }
}

}  // namespace

void access_texture(const Operation& operation, const Tile& tile) {
  const Instruction& instruction = *operation.instruction;
  const std::span<const BoundTexture> textures = tile.state.inputs.textures;
  for (uint32_t warp = 0; warp < tile.warps; ++warp) {
    for_each_lane(tile.masks[warp], [&](size_t lane) {
      const uint64_t index = tile.read(operation.inputs[0], warp, lane) - first_texture_handle;
      if (index >= textures.size() || instruction.coordinates < textures[index].view.axes)
        throw tile.state.fault(instruction, "uses a handle that is of no such texture or surface");
      if (instruction.op == Op::tex) return fetch(operation, tile, warp, lane, textures[index]);
      move_texel(operation, tile, warp, lane, textures[index]);
    });
  }
}

}  // namespace wavecast::internal::execution

#include "model/trace/compute/float_format.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace wavecast::internal::trace {
namespace {

using Kind = Type::Kind;

// The PTX ISA's formats: bits of exponent, fraction and padding, and whether it has infinity and
// NaN.
FloatFormat format_of(Type type) {
  switch (type.kind) {
    case Kind::e2m1: return {2, 1, 0, false, false};
    case Kind::e2m3: return {2, 3, 0, false, false};
    case Kind::e3m2: return {3, 2, 0, false, false};
    case Kind::e4m3: return {4, 3, 0, false};
    case Kind::e5m2: return {5, 2};
    case Kind::f16: return half_format;
    case Kind::bf16: return bfloat_format;
    case Kind::tf32: return {8, 10, 13};
    case Kind::f64: return {11, 52};
    default: return {8, 23};
  }
}

// ue8m0 is a bare exponent: it has no sign, no zero and no infinity.
constexpr int scale_bias = 127;
constexpr uint64_t scale_nan = 255;

double decode_scale(uint64_t bits) {
  return bits == scale_nan ? std::numeric_limits<double>::quiet_NaN()
                           : std::ldexp(1.0, static_cast<int>(bits) - scale_bias);
}

uint64_t encode_scale(double size, Rounding rounding) {
  if (!std::isfinite(size)) return scale_nan;
  if (size <= decode_scale(0)) return 0;
  const int exponent = std::ilogb(size);
  const int step = rounding == Rounding::up && size > std::ldexp(1.0, exponent) ? 1 : 0;
  return std::min(static_cast<uint64_t>(exponent + step + scale_bias), scale_nan);
}

}  // namespace

Rounding rounding_of(const Instruction& instruction) {
  if (instruction.has(Modifier::rz) || instruction.has(Modifier::rzi)) return Rounding::zero;
  if (instruction.has(Modifier::rm) || instruction.has(Modifier::rmi)) return Rounding::down;
  if (instruction.has(Modifier::rp) || instruction.has(Modifier::rpi)) return Rounding::up;
  return instruction.has(Modifier::rna) ? Rounding::nearest_away : Rounding::nearest;
}

double decode_float(uint64_t bits, Type type) {
  if (type.kind == Kind::f32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (type.kind == Kind::f64) return std::bit_cast<double>(bits);
  if (type.kind == Kind::ue8m0) return decode_scale(low_bits(bits, type.bits));
  return format_of(type).decode(bits);
}

uint64_t encode_float(double value, Type type, Rounding rounding) {
  if (type.kind == Kind::f64) return std::bit_cast<uint64_t>(value);
  if (type.kind == Kind::ue8m0) return encode_scale(std::abs(value), rounding);
  if (type.kind == Kind::f32 && rounding == Rounding::nearest && !std::isnan(value))
    return std::bit_cast<uint32_t>(static_cast<float>(value));
  return format_of(type).encode(value, rounding);
}

Type type_of(ScalarType scalar) {
  const auto bits = static_cast<uint8_t>(8 * size_of(scalar));
  if (is_integer(scalar))
    return {is_signed_integer(scalar) ? Type::Kind::integer : Type::Kind::unsigned_integer, bits};
  return {scalar == ScalarType::f16    ? Type::Kind::f16
          : scalar == ScalarType::bf16 ? Type::Kind::bf16
          : scalar == ScalarType::f32  ? Type::Kind::f32
                                       : Type::Kind::f64,
          bits};
}

std::pair<int64_t, double> texel_at(const Texture& texture, size_t axis, uint64_t coordinate,
                                    Type type) {
  if (!type.is_float()) return {sign_extended(coordinate, 32), 0};
  double at = decode_float(coordinate, type) * (texture.is_normalized ? texture.size[axis] : 1);
  at = std::isnan(at) ? 0 : std::clamp(at - (texture.interpolates ? 0.5 : 0), -0x1p31, 0x1p31);
  // The hardware keeps eight bits of the weight.
  return {static_cast<int64_t>(std::floor(at)),
          texture.interpolates ? std::round(256 * (at - std::floor(at))) / 256 : 0};
}

double largest_finite(Type type) {
  if (type.kind == Kind::ue8m0) return decode_scale(scale_nan - 1);
  return format_of(type).largest_finite();
}

double least_normal(Type type) { return std::ldexp(1.0, format_of(type).least_exponent()); }

double flushed(double value, Type type) {
  return std::abs(value) < least_normal(type) ? std::copysign(0.0, value) : value;
}

}  // namespace wavecast::internal::trace

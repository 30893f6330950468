// The commonest arithmetic, as loops that a compiler can vectorise. They also run on idle lanes, so
// no value may make them trap. Subnormals are kept even where the PTX allows them to be flushed.
#include <cmath>
#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "model/execute/vectors.hpp"
#include "model/trace/compute/float_format.hpp"

namespace wavecast::internal::execution {
namespace {

using u32 = uint32_t;
using u64 = uint64_t;
using i32 = int32_t;
using i64 = int64_t;

// An operand of this type is the operation's constant, and not a register.
struct Immediate {
  u64 bits;
};

template <class Value>
Value operand(std::byte* row, size_t lane, const Operation& operation) {
  if constexpr (std::is_same_v<Value, Immediate>)
    return {operation.immediate};
  else
    return Row<Value>::at(row)[lane];
}

template <class Function, class Result, class... Inputs>
void map_lanes(const Operation& operation, const Tile& tile) {
  const std::array<Place, 3> places = operation.first_inputs;
  std::array rows = {tile.at(places[0]), tile.at(places[1]), tile.at(places[2])};
  std::byte* to = tile.at(operation.result);
  const size_t stride = operation.result.warp_stride;
  for (uint32_t left = tile.warps; left > 0; --left, to += stride) {
    [&]<size_t... Index>(std::index_sequence<Index...>) {
      // A result is in the very place of an input, or apart from it.
      WAVECAST_INDEPENDENT_ROUNDS
      for (size_t lane = 0; lane < warp_lanes; ++lane)
        Row<Result>::at(to)[lane] = Function{}(operand<Inputs>(rows[Index], lane, operation)...);
      ((rows[Index] += places[Index].warp_stride), ...);
    }
    (std::index_sequence_for<Inputs...>{});
  }
}

template <class Function, class Result, class... Inputs>
Form form_from(Result (Function::*)(Inputs...) const, u64 immediate) {
  return {Versions<map_lanes<Function, Result, Inputs...>>::best(),
          sizeof(Result),
          {(std::is_same_v<Inputs, Immediate> ? 0 : sizeof(Inputs))...},
          true,
          immediate};
}

// The function's own types say how wide its operands are.
template <class Function>
Form lanes(Function, u64 immediate = 0) {
  return form_from(&Function::operator(), immediate);
}

template <class Real>
Form real_form(const Instruction& instruction) {
  switch (instruction.op) {
    case Op::add: return lanes([](Real a, Real b) { return a + b; });
    case Op::sub: return lanes([](Real a, Real b) { return a - b; });
    case Op::mul: return lanes([](Real a, Real b) { return a * b; });
    case Op::div: return lanes([](Real a, Real b) { return a / b; });
    case Op::mad:
    case Op::fma: return lanes([](Real a, Real b, Real c) { return std::fma(a, b, c); });
    case Op::neg: return lanes([](Real a) { return -a; });
    case Op::abs: return lanes([](Real a) { return std::abs(a); });
    case Op::rcp: return lanes([](Real a) { return 1 / a; });
    case Op::sqrt: return lanes([](Real a) { return std::sqrt(a); });
    case Op::rsqrt:
      return lanes([](Real a) { return static_cast<Real>(1 / std::sqrt(double{a})); });
    case Op::copysign: return lanes([](Real a, Real b) { return std::copysign(b, a); });
    case Op::min:
      return lanes([](Real a, Real b) {
        return b < a || std::isnan(a) || (b == a && std::signbit(b)) ? b : a;
      });
    case Op::max:
      return lanes([](Real a, Real b) {
        return b > a || std::isnan(a) || (b == a && std::signbit(a)) ? b : a;
      });
    default: return {};
  }
}

// The math library's expf and roundf are made of these.
Form directed_form(const Instruction& instruction, Rounding rounding) {
  const auto step_down = [](double exact) {
    const auto near = static_cast<float>(exact);
    const u32 step = near <= exact ? 0 : std::signbit(near) ? 1 : UINT32_MAX;
    return std::bit_cast<float>(std::bit_cast<u32>(near) + step);
  };
  using StepDown = decltype(step_down);
  if (instruction.op == Op::fma && rounding == Rounding::down)
    return lanes([](float a, float b, float c) {
      const double product = double{a} * b;
      const double sum = product + c;
      // A product too small to show in the sum still decides which way it rounds.
      const bool hides_less = sum == c && product < 0;
      return StepDown{}(hides_less ? sum - std::abs(sum) * 0x1p-40 : sum);
    });
  return {};
}

Form float_form(const Instruction& instruction) {
  const Type type = instruction.type();
  const bool is_plain =
      !instruction.has(Modifier::sat) && !instruction.has(Modifier::nan) &&
      !instruction.has(Modifier::xorsign) && !instruction.types[1].is_float() &&
      (instruction.inputs.size() < 3 || is_one_of(instruction.op, Op::fma, Op::mad));
  if (!is_plain || !is_one_of(type.kind, Type::Kind::f32, Type::Kind::f64)) return {};
  const Rounding rounding = rounding_of(instruction);
  if (type.bits == 64)
    return rounding == Rounding::nearest ? real_form<double>(instruction) : Form{};
  if (rounding != Rounding::nearest) return directed_form(instruction, rounding);
  switch (instruction.op) {
    case Op::ex2: return lanes([](float a) { return std::exp2(a); });
    case Op::lg2: return lanes([](float a) { return std::log2(a); });
    case Op::sin: return lanes([](float a) { return std::sin(a); });
    case Op::cos: return lanes([](float a) { return std::cos(a); });
    default: return real_form<float>(instruction);
  }
}

// Those that are the same for signed and unsigned values, whatever lies above their width.
template <class Bits>
Form bitwise_form(const Instruction& instruction) {
  const bool is_low = instruction.has(Modifier::lo);
  switch (instruction.op) {
    case Op::add: return lanes([](Bits a, Bits b) { return a + b; });
    case Op::sub: return lanes([](Bits a, Bits b) { return a - b; });
    case Op::neg: return lanes([](Bits a) { return 0 - a; });
    case Op::mul: return is_low ? lanes([](Bits a, Bits b) { return a * b; }) : Form{};
    case Op::mad: return is_low ? lanes([](Bits a, Bits b, Bits c) { return a * b + c; }) : Form{};
    case Op::bit_and: return lanes([](Bits a, Bits b) { return a & b; });
    case Op::bit_or: return lanes([](Bits a, Bits b) { return a | b; });
    case Op::bit_xor: return lanes([](Bits a, Bits b) { return a ^ b; });
    case Op::bit_not: return lanes([](Bits a) { return ~a; });
    case Op::selp: return lanes([](Bits a, Bits b, u32 c) { return (c & 1) != 0 ? a : b; });
    case Op::shl: return lanes([](Bits a, u32 b) { return b < 8 * sizeof a ? a << Bits{b} : 0; });
    case Op::mov:
    case Op::cvta: {
      const u64 window = instruction.op == Op::cvta ? window_of(instruction.space) : 0;
      return lanes([](Bits a, Immediate b) { return a + static_cast<Bits>(b.bits); },
                   static_cast<u64>(instruction.offsets[0]) +
                       (instruction.has(Modifier::to) ? 0 - window : window));
    }
    default: return {};
  }
}

// Doubles hold 32-bit quotients exactly, and vector units can divide those.
template <class Whole>
Whole quotient(Whole a, Whole b) {
  if constexpr (sizeof(Whole) == 4)
    return static_cast<Whole>(static_cast<i64>(static_cast<double>(a) / (b == 0 ? 1 : b)));
  else if (std::is_signed_v<Whole> && b == static_cast<Whole>(-1))
    return static_cast<Whole>(0 - static_cast<u64>(a));
  else
    return a / (b == 0 ? 1 : b);
}

template <class Whole>
Form whole_form(const Instruction& instruction) {
  using Bits = std::make_unsigned_t<Whole>;
  constexpr u32 bits = 8 * sizeof(Whole);
  switch (instruction.op) {
    case Op::min: return lanes([](Whole a, Whole b) { return std::min(a, b); });
    case Op::max: return lanes([](Whole a, Whole b) { return std::max(a, b); });
    case Op::shr:
      return lanes([](Whole a, u32 b) -> Whole {
        return b < bits || std::is_signed_v<Whole> ? a >> Bits{std::min(b, bits - 1)} : 0;
      });
    // PTX leaves division by zero open. This is what the hardware gives.
    case Op::div:
      return lanes([](Whole a, Whole b) { return b == 0 ? ~Whole{0} : quotient(a, b); });
    case Op::rem:
      return lanes([](Whole a, Whole b) -> Bits {
        return b == 0 ? ~Bits{0}
                      : static_cast<Bits>(a) -
                            static_cast<Bits>(quotient(a, b)) * static_cast<Bits>(b);
      });
    default: break;
  }
  if constexpr (bits == 32) {
    using Long = std::conditional_t<std::is_signed_v<Whole>, i64, u64>;
    if (instruction.op == Op::mul && instruction.has(Modifier::wide))
      return lanes([](Whole a, Whole b) { return Long{a} * b; });
    if (instruction.op == Op::mad && instruction.has(Modifier::wide))
      return lanes([](Whole a, Whole b, u64 c) { return static_cast<u64>(Long{a} * b) + c; });
    if (instruction.op == Op::mul && instruction.has(Modifier::hi))
      return lanes([](Whole a, Whole b) { return static_cast<Whole>(Long{a} * b >> bits); });
  }
  return {};
}

Form word_form(const Instruction& instruction) {
  const bool wraps = instruction.has(Modifier::wrap);
  switch (instruction.op) {
    case Op::abs:
      return lanes([](i32 a) { return a < 0 ? 0 - static_cast<u32>(a) : static_cast<u32>(a); });
    case Op::popc: return lanes([](u32 a) { return std::popcount(a); });
    case Op::clz: return lanes([](u32 a) { return std::countl_zero(a); });
    case Op::shf:
      if (!wraps) return {};
      if (instruction.has(Modifier::left))
        return lanes([](u32 a, u32 b, u32 c) { return b << c % 32 | a >> 1 >> (31 - c % 32); });
      return lanes([](u32 a, u32 b, u32 c) { return a >> c % 32 | b << 1 << (31 - c % 32); });
    default: return {};
  }
}

Form integer_form(const Instruction& instruction) {
  const Type type = instruction.type();
  if (instruction.has(Modifier::sat) || instruction.has(Modifier::relu)) return {};
  const Form bitwise =
      type.bits == 64 ? bitwise_form<u64>(instruction) : bitwise_form<u32>(instruction);
  if (bitwise.run != nullptr || type.bits < 32) return bitwise;
  if (type.bits == 64)
    return type.is_signed() ? whole_form<i64>(instruction) : whole_form<u64>(instruction);
  const Form whole = type.is_signed() ? whole_form<i32>(instruction) : whole_form<u32>(instruction);
  return whole.run != nullptr ? whole : word_form(instruction);
}

// The relation's bits say which outcomes make it true. A 16-bit value is compared in the upper
// half.
template <class Value, u32 SpareBits = 0>
Form comparison_form(const Instruction& instruction) {
  if constexpr (std::is_integral_v<Value> && sizeof(Value) == 4 && SpareBits == 0) {
    switch (instruction.relation & (less | equal | greater)) {
      case less: return lanes([](Value a, Value b) -> u32 { return a < b; });
      case greater: return lanes([](Value a, Value b) -> u32 { return a > b; });
      case equal | greater: return lanes([](Value a, Value b) -> u32 { return a >= b; });
      case equal: return lanes([](u32 a, u32 b) -> u32 { return a == b; });
      case less | greater: return lanes([](u32 a, u32 b) -> u32 { return a != b; });
      default: break;
    }
  }
  return lanes(
      [](Value a, Value b, Immediate wanted) -> u32 {
        if constexpr (SpareBits > 0) {
          a <<= SpareBits;
          b <<= SpareBits;
        }
        const auto relation = static_cast<u32>(wanted.bits);
        return (a < b    ? relation
                : a == b ? relation >> 1
                : a > b  ? relation >> 2
                         : relation >> 3) &
               1;
      },
      instruction.relation);
}

Form setp_form(const Instruction& instruction) {
  const Type type = instruction.type();
  if (instruction.inputs.size() != 2) return {};
  if (type.kind == Type::Kind::f32) return comparison_form<float>(instruction);
  if (type.kind == Type::Kind::f64) return comparison_form<double>(instruction);
  if (type.is_float()) return {};
  if (type.bits == 16)
    return type.is_signed() ? comparison_form<i32, 16>(instruction)
                            : comparison_form<u32, 16>(instruction);
  if (type.bits == 32)
    return type.is_signed() ? comparison_form<i32>(instruction) : comparison_form<u32>(instruction);
  return type.is_signed() ? comparison_form<i64>(instruction) : comparison_form<u64>(instruction);
}

Form resizing_form(Type to, Type from) {
  if (from.bits == 64)
    return to.bits == 32 ? lanes([](u64 a) { return static_cast<u32>(a); }) : Form{};
  if (to.bits == 64 && from.bits == 32)
    return from.is_signed() ? lanes([](i32 a) { return i64{a}; })
                            : lanes([](u32 a) { return u64{a}; });
  if (to.bits == 64 || (to.bits > from.bits && to.bits < 32)) return {};
  const Type narrower = to.bits <= from.bits ? to : from;
  const u64 spare_bits = 32U - narrower.bits;
  if (narrower.is_signed())
    return lanes([](i32 a, Immediate b) { return a << b.bits >> b.bits; }, spare_bits);
  return lanes([](u32 a, Immediate b) { return a << b.bits >> b.bits; }, spare_bits);
}

template <class Real>
Form rounding_form(const Instruction& instruction) {
  if (instruction.has(Modifier::rzi)) return lanes([](Real a) { return std::trunc(a); });
  if (instruction.has(Modifier::rmi)) return lanes([](Real a) { return std::floor(a); });
  if (instruction.has(Modifier::rpi)) return lanes([](Real a) { return std::ceil(a); });
  return instruction.has(Modifier::rni) ? lanes([](Real a) { return std::nearbyint(a); }) : Form{};
}

template <class Real>
Form to_real_form(const Instruction& instruction, Type from) {
  const bool is_same = from.is_float() && from.bits == 8 * sizeof(Real);
  if (is_same) return rounding_form<Real>(instruction);
  if (rounding_of(instruction) != Rounding::nearest) return {};
  if (from.kind == Type::Kind::f32) return lanes([](float a) { return static_cast<Real>(a); });
  if (from.kind == Type::Kind::f64) return lanes([](double a) { return static_cast<Real>(a); });
  if (from.is_float() || from.bits > 32) return {};
  const u64 spare_bits = 32U - from.bits;
  if (from.is_signed())
    return lanes([](i32 a, Immediate b) { return static_cast<Real>(a << b.bits >> b.bits); },
                 spare_bits);
  return lanes([](u32 a, Immediate b) { return static_cast<Real>(a << b.bits >> b.bits); },
               spare_bits);
}

Form conversion_form(const Instruction& instruction) {
  const Type to = instruction.types[0];
  const Type from = instruction.types[1];
  if (instruction.inputs.size() != 1 || from.elements != 1 || instruction.has(Modifier::relu))
    return {};
  const bool from_float = from.kind == Type::Kind::f32;
  if (instruction.has(Modifier::sat)) {
    const bool only_clamps =
        from_float && to.kind == from.kind && rounding_form<float>(instruction).run == nullptr;
    return only_clamps ? lanes([](float a) { return a > 0 ? std::min(a, 1.0F) : 0.0F; }) : Form{};
  }
  if (!to.is_float() && !from.is_float()) return resizing_form(to, from);
  if (to.kind == Type::Kind::f32) return to_real_form<float>(instruction, from);
  if (to.kind == Type::Kind::f64) return to_real_form<double>(instruction, from);
  if (!from_float || !to.is_signed() || to.bits != 32 || !instruction.has(Modifier::rzi)) return {};
  return lanes([](float a) {
    return std::isnan(a) ? 0 : static_cast<i32>(std::clamp<double>(a, INT32_MIN, INT32_MAX));
  });
}

template <class Bits>
void merge_lanes(const Operation& operation, const Tile& tile) {
  for (uint32_t warp = 0; warp < tile.warps; ++warp) {
    const Row<Bits>& from = Row<Bits>::at(tile.at(operation.first_inputs[0], warp));
    Row<Bits>& to = Row<Bits>::at(tile.at(operation.result, warp));
    const LaneMask mask = tile.masks[warp];
    WAVECAST_INDEPENDENT_ROUNDS
    for (size_t lane = 0; lane < warp_lanes; ++lane) {
      const Bits changes = (mask & lane_bits[lane]) != 0 ? ~Bits{0} : 0;
      to[lane] ^= (to[lane] ^ from[lane]) & changes;
    }
  }
}

void test_lanes(const Place& predicate, const Tile& tile, LaneMask* where) {
  for (uint32_t warp = 0; warp < tile.warps; ++warp) {
    const Row<u32>& truth = Row<u32>::at(tile.at(predicate, warp));
    LaneMask mask = 0;
    for (size_t lane = 0; lane < warp_lanes; ++lane)
      mask |= (0 - (truth[lane] & 1)) & lane_bits[lane];
    where[warp] = mask;
  }
}

#ifdef __x86_64__
// A compiler does not find the instructions that gather a bit from each lane.
[[gnu::target("avx2")]] void test_lanes_by_signs(const Place& predicate, const Tile& tile,
                                                 LaneMask* where) {
  const std::byte* row = tile.at(predicate);
  const size_t stride = predicate.warp_stride;
  for (const LaneMask* end = where + tile.warps; where != end; ++where, row += stride) {
    LaneMask mask = 0;
    for (size_t lane = 0; lane < warp_lanes; lane += 8) {
      const __m256i truth =
          _mm256_loadu_si256(reinterpret_cast<const __m256i*>(row + lane * sizeof(u32)));
      mask |= static_cast<LaneMask>(
                  _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_slli_epi32(truth, 31))))
              << lane;
    }
    *where = mask;
  }
}

[[gnu::target("avx512f")]] void test_lanes_by_masks(const Place& predicate, const Tile& tile,
                                                    LaneMask* where) {
  const std::byte* row = tile.at(predicate);
  const size_t stride = predicate.warp_stride;
  const __m512i one = _mm512_set1_epi32(1);
  for (const LaneMask* end = where + tile.warps; where != end; ++where, row += stride)
    *where = _mm512_test_epi32_mask(_mm512_loadu_si512(row), one) |
             LaneMask{_mm512_test_epi32_mask(_mm512_loadu_si512(row + sizeof one), one)} << 16;
}
#endif

}  // namespace

Form lanewise_form(const Instruction& instruction) {
  if (!instruction.is_per_lane() || instruction.results.size() != 1 || instruction.takes_carry() ||
      instruction.type().elements != 1 ||
      std::ranges::any_of(instruction.inputs, &Operand::negated))
    return {};
  if (instruction.op == Op::setp) return setp_form(instruction);
  if (instruction.op == Op::cvt) return conversion_form(instruction);
  if (instruction.op == Op::mov && instruction.inputs.size() != 1) return {};
  const bool only_moves = is_one_of(instruction.op, Op::mov, Op::selp);
  return instruction.type().is_float() && !only_moves ? float_form(instruction)
                                                      : integer_form(instruction);
}

Handler merging_handler(uint16_t lane_bytes) {
  return lane_bytes == sizeof(u64) ? Versions<merge_lanes<u64>>::best()
                                   : Versions<merge_lanes<u32>>::best();
}

LaneTest lane_test() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return test_lanes_by_masks;
  if (__builtin_cpu_supports("avx2")) return test_lanes_by_signs;
#endif
  return test_lanes;
}

}  // namespace wavecast::internal::execution

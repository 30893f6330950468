// Instructions whose lanes exchange values.
#include <algorithm>
#include <cmath>

#include "model/trace/compute/float_format.hpp"

namespace wavecast::internal::trace {
namespace {

// The lanes that take part with this one. The last input names them.
LaneMask members(const Step& step, size_t lane) {
  const size_t count = step.instruction.inputs.size();
  return count < 2 ? step.mask : step.mask & static_cast<LaneMask>(step.in(count - 1)[lane]);
}

void shuffle(const Step& step) {
  using enum Modifier;
  const Modifier mode = step.has(up) ? up : step.has(down) ? down : step.has(bfly) ? bfly : idx;
  Lanes in_range{};
  step.write(0, step.gather([&](size_t own) {
    const ShuffleSource source =
        shuffle_source(mode, static_cast<int>(own), static_cast<uint32_t>(step.in(1)[own]),
                       static_cast<uint32_t>(step.in(2)[own]));
    in_range[own] = source.is_in_range ? 1 : 0;
    return step.in(0)[static_cast<size_t>(source.lane)];
  }));
  step.write(1, in_range);
}

void vote(const Step& step) {
  const LaneMask in_favour = step.registers.lanes_where(step.instruction.input(0));
  step.write(0, step.gather([&](size_t lane) -> LaneMask {
    const LaneMask voters = members(step, lane);
    const LaneMask ayes = in_favour & voters;
    if (step.has(Modifier::ballot)) return ayes;
    if (step.has(Modifier::any)) return ayes != 0 ? 1 : 0;
    return ayes == voters || (step.has(Modifier::uni) && ayes == 0) ? 1 : 0;
  }));
}

void match(const Step& step) {
  Lanes all_same{};
  step.write(0, step.gather([&](size_t lane) {
    LaneMask same = 0;
    for_each_lane(members(step, lane), [&](size_t other) {
      if (low_bits(step.in(0)[lane] ^ step.in(0)[other], step.instruction.type().bits) == 0)
        same |= 1U << other;
    });
    all_same[lane] = same == members(step, lane) ? 1 : 0;
    return step.has(Modifier::any) || all_same[lane] != 0 ? same : 0;
  }));
  step.write(1, all_same);
}

// NaNs are passed over, unless .NaN makes one of them the result. -0 is less than 0.
uint64_t reduce_floats(const Step& step, LaneMask lanes) {
  const Type type = step.instruction.type();
  double result = NAN;
  bool has_nan = false;
  for_each_lane(lanes, [&](size_t lane) {
    double value = decode_float(step.in(0)[lane], type);
    if (step.has(Modifier::abs)) value = std::abs(value);
    has_nan |= std::isnan(value);
    if (std::isnan(value)) return;
    const bool is_less = value < result || (value == result && std::signbit(value));
    if (std::isnan(result) || is_less == step.has(Modifier::min)) result = value;
  });
  return encode_float(has_nan && step.has(Modifier::nan) ? NAN : result, type);
}

int64_t reduce(const Step& step, LaneMask lanes) {
  if (step.instruction.type().is_float()) return static_cast<int64_t>(reduce_floats(step, lanes));
  std::optional<int64_t> result;
  for_each_lane(lanes, [&](size_t lane) {
    const auto value =
        static_cast<int64_t>(extended(step.in(0)[lane], {step.instruction.type().kind, 32}));
    result = !result                       ? value
             : step.has(Modifier::add)     ? *result + value
             : step.has(Modifier::min)     ? std::min(*result, value)
             : step.has(Modifier::max)     ? std::max(*result, value)
             : step.has(Modifier::bit_and) ? *result & value
             : step.has(Modifier::bit_or)  ? *result | value
                                           : *result ^ value;
  });
  return result.value_or(0);
}

}  // namespace

void compute_collective(const Step& step) {
  const auto leader = static_cast<size_t>(std::countr_zero(step.mask));
  switch (step.instruction.op) {
    case Op::shfl: return shuffle(step);
    case Op::vote: return vote(step);
    case Op::match: return match(step);
    case Op::redux:
      return step.write(
          0, step.gather([&](size_t lane) { return reduce(step, members(step, lane)); }));
    case Op::activemask: return step.write(0, step.gather([&](size_t) { return step.mask; }));
    default: break;
  }
  step.write(0, step.gather([&](size_t) { return leader; }));
  step.write(1, step.gather([&](size_t lane) { return lane == leader; }));
}

}  // namespace wavecast::internal::trace

// One instruction, as one warp executes it.
#pragma once

#include <bit>

#include "model/trace/ptx/program.hpp"

namespace wavecast::internal::trace {

using LaneMask = uint32_t;
inline constexpr LaneMask all_lanes = UINT32_MAX;

template <class Visit>
void for_each_lane(LaneMask mask, const Visit& visit) {
  for (; mask != 0; mask &= mask - 1) visit(static_cast<size_t>(std::countr_zero(mask)));
}

// Bits above a register's width are left as they fall, so readers extend what they need.
constexpr uint64_t low_bits(uint64_t value, unsigned bits) {
  return bits >= 64 ? value : value & ((uint64_t{1} << bits) - 1);
}
constexpr int64_t sign_extended(uint64_t value, unsigned bits) {
  return static_cast<int64_t>(value << (64 - bits)) >> (64 - bits);
}
constexpr uint64_t extended(uint64_t value, Type type) {
  return type.kind == Type::Kind::integer ? static_cast<uint64_t>(sign_extended(value, type.bits))
                                          : low_bits(value, type.bits * type.elements);
}

struct Registers {
  const Lanes* constants = nullptr;
  const Lanes* specials = nullptr;
  Lanes* own = nullptr;

  const Lanes& operator[](Operand operand) const {
    if (operand.is_register()) return own[operand.index];
    return (operand.bank == Operand::Bank::special ? specials : constants)[operand.index];
  }
  LaneMask lanes_where(Operand predicate) const {
    const Lanes& values = (*this)[predicate];
    LaneMask mask = 0;
    for (size_t lane = 0; lane < warp_lanes; ++lane)
      mask |= static_cast<LaneMask>(values[lane] & 1) << lane;
    return predicate.negated ? ~mask : mask;
  }
};

struct Step {
  const Instruction& instruction;
  Registers registers;
  LaneMask mask = 0;

  const Lanes& in(size_t index) const { return registers[instruction.input(index)]; }
  bool has(Modifier modifier) const { return instruction.has(modifier); }

  void write(size_t result, const Lanes& values) const {
    if (result >= instruction.results.size()) return;
    Lanes& to = registers.own[instruction.results[result].index];
    if (mask == all_lanes) {
      to = values;
    } else {
      for_each_lane(mask, [&](size_t lane) { to[lane] = values[lane]; });
    }
  }

  // For operations so cheap that idle lanes may as well take part.
  template <class Function>
  void map(const Function& function) const {
    const Lanes& a = in(0);
    const Lanes& b = in(1);
    const Lanes& c = in(2);
    Lanes values;
    for (size_t lane = 0; lane < warp_lanes; ++lane)
      values[lane] = static_cast<uint64_t>(function(a[lane], b[lane], c[lane]));
    write(0, values);
  }

  template <class Function>
  Lanes gather(const Function& of_lane) const {
    Lanes values{};
    for_each_lane(mask, [&](size_t lane) { values[lane] = static_cast<uint64_t>(of_lane(lane)); });
    return values;
  }
};

struct ShuffleSource {
  int lane;
  bool is_in_range;
};
constexpr ShuffleSource shuffle_source(Modifier mode, int lane, uint32_t b, uint32_t c) {
  const auto distance = static_cast<int>(b & 31);
  const auto segment = static_cast<int>(c >> 8 & 31);
  const int edge = (lane & segment) | (static_cast<int>(c & 31) & ~segment);
  const int from = mode == Modifier::up     ? lane - distance
                   : mode == Modifier::down ? lane + distance
                   : mode == Modifier::bfly ? lane ^ distance
                                            : (lane & segment) | (distance & ~segment);
  const bool is_in_range = mode == Modifier::up ? from >= edge : from <= edge;
  return {is_in_range ? from : lane, is_in_range};
}

// Executes an instruction that only reads and writes registers. False for a form that is unknown.
bool compute(const Step& step);

// Its parts.
void compute_integer(const Step& step);
void compute_bits(const Step& step);
void compute_float(const Step& step);
void compute_comparison(const Step& step);
void compute_conversion(const Step& step);
void compute_video(const Step& step);
void compute_collective(const Step& step);
bool compute_matrix(const Step& step);

}  // namespace wavecast::internal::trace

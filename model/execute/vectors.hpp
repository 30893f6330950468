// Compiles a loop for each kind of vector unit, and picks the widest that this CPU has.
#pragma once

#include "model/execute/operation.hpp"

// Tells the compiler that no round of the next loop reads what another writes.
#ifdef __clang__
#define WAVECAST_INDEPENDENT_ROUNDS _Pragma("clang loop vectorize(assume_safety)")
#else
#define WAVECAST_INDEPENDENT_ROUNDS _Pragma("GCC ivdep")
#endif

namespace wavecast::internal::execution {

// Registers are raw bytes, which operations see as lanes of any type.
template <class Value>
struct [[gnu::may_alias]] Row {
  Value lanes[warp_lanes];  // NOLINT(modernize-avoid-c-arrays): the attribute must reach its
                            // elements.

  static Row& at(std::byte* bytes) { return *reinterpret_cast<Row*>(bytes); }
  Value& operator[](size_t lane) { return lanes[lane]; }
  Value operator[](size_t lane) const { return lanes[lane]; }
};

inline constexpr Row<uint32_t> lane_bits = [] {
  Row<uint32_t> bits{};
  for (size_t lane = 0; lane < warp_lanes; ++lane) bits.lanes[lane] = 1U << lane;
  return bits;
}();

template <class Bits>
Bits any_bits(const Row<Bits>& row) {
  Bits all = 0;
  for (size_t lane = 0; lane < warp_lanes; ++lane) all |= row[lane];
  return all;
}

template <auto Body>
struct Versions;

template <class... Parameters, void (*Body)(Parameters...)>
struct Versions<Body> {
#ifdef __x86_64__
  [[gnu::target("avx512f,avx512bw,avx512dq,avx512vl,fma,bmi,bmi2,popcnt"),
    gnu::flatten]] static void
  with_avx512(Parameters... arguments) {
    Body(arguments...);
  }
  [[gnu::target("avx2,fma,bmi,bmi2,popcnt"), gnu::flatten]] static void with_avx2(
      Parameters... arguments) {
    Body(arguments...);
  }
#endif

  static auto best() -> void (*)(Parameters...) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq"))
      return with_avx512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return with_avx2;
#endif
    return Body;
  }
};

}  // namespace wavecast::internal::execution

// Between the bits of each of PTX's floating-point types and doubles, which hold them all exactly.
#pragma once

#include "model/kernel/views.hpp"
#include "model/support/small_float.hpp"
#include "model/trace/compute/step.hpp"

namespace wavecast::internal::trace {

Rounding rounding_of(const Instruction& instruction);

// One element, in the low bits.
double decode_float(uint64_t bits, Type type);
uint64_t encode_float(double value, Type type, Rounding rounding = Rounding::nearest);

Type type_of(ScalarType scalar);
// Where a fetch falls along one axis: a texel, and the weight of the next.
std::pair<int64_t, double> texel_at(const Texture& texture, size_t axis, uint64_t coordinate,
                                    Type type);

double largest_finite(Type type);
double least_normal(Type type);
// Zero, with its sign, in place of a subnormal.
double flushed(double value, Type type);

}  // namespace wavecast::internal::trace

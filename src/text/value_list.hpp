// The values of a sweep, as users write them.
#pragma once

#include "text/expression.hpp"

namespace wavecast::internal {

// `a,b,c`, `lo:hi`, `lo:hi:step` or `lo:hi:x2`, or several of those with commas between.
// Ranges include `hi`, if their steps land on it.
std::vector<Number> parse_values(std::string_view values);

// Such a list with shapes in it: `32x8,16x16,256`. Empty if it has only numbers.
std::vector<Shape> parse_shapes(std::string_view values, std::string_view what);

}  // namespace wavecast::internal

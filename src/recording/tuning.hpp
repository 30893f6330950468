// The block and grid of a recorded launch file, written so that `tune` can change them where that
// is safe.
#pragma once

#include "model/execute/reshaping.hpp"
#include "recording/bound_launch.hpp"

namespace wavecast::internal::recording {

struct Tuning {
  std::string why_fixed;                       // Empty if the block may change.
  std::array<bool, 2> allows_extra_threads{};  // Along x and y.
};

Tuning tuning_of(const BoundLaunch& bound);

struct ShapeText {
  std::string keys;
  std::string params;  // Lines of [params], as the next is of [tune].
  std::string candidates;
};
// Each of `grid` is a number, or a parameter's name.
ShapeText shape_text(const Shape& block, const std::array<std::string, 3>& grid,
                     const Tuning& tuning);

}  // namespace wavecast::internal::recording

#include "recording/tuning.hpp"

namespace wavecast::internal::recording {
namespace {

std::string sides_text(std::vector<std::string> sides) {
  while (sides.size() > 1 && sides.back() == "1") sides.pop_back();
  for (std::string& side : sides) side = exact_double(side) ? side : '"' + side + '"';
  return sides.size() == 1 ? sides[0] : "[" + join(sides, ", ") + "]";
}

std::string candidates_text(int64_t own, int64_t least, int64_t most) {
  std::set<int64_t> sizes = {own};
  for (int64_t size = least; size <= most; size *= 2) sizes.insert(size);
  std::vector<std::string> words;
  for (const int64_t size : sizes) words.push_back(std::to_string(size));
  return "[" + join(words, ", ") + "]";
}

}  // namespace

Tuning tuning_of(const BoundLaunch& bound) {
  using execution::Reshaping;
  const Launch& launch = bound.launch;
  if (!bound.kernel->program) return {"its code is unknown"};
  if (launch.options.cooperative || launch.options.cluster_blocks > 1)
    return {"its blocks work together"};
  const Reshaping reshaping = execution::reshaping_of(*bound.kernel->program, launch.block);
  if (reshaping == Reshaping::shares_memory) return {"its threads share memory or barriers"};
  if (reshaping == Reshaping::works_by_warps) return {"its warps work together"};
  if (reshaping == Reshaping::uses_own_place) return {"its threads use their place in the block"};
  const bool bounds_are_in_memory = std::ranges::any_of(bound.buffers, [](const BoundBuffer& one) {
    return one.variable != nullptr && one.use.steers;
  });
  Tuning tuning;
  for (size_t axis = 0; axis < (launch.block.y > 1 ? 2U : 1U) && !bounds_are_in_memory; ++axis)
    tuning.allows_extra_threads[axis] = execution::ignores_extra_threads(
        prepared_code(*bound.kernel, launch.block.count()), inputs_of(bound), axis);
  return tuning;
}

ShapeText shape_text(const Shape& block, const std::array<std::string, 3>& grid,
                     const Tuning& tuning) {
  std::vector<std::string> block_sides = {std::to_string(block.x), std::to_string(block.y),
                                          std::to_string(block.z)};
  std::vector<std::string> grid_sides(grid.begin(), grid.end());
  ShapeText result;
  std::vector<std::string> conditions;
  const bool is_flat = block.y == 1;
  for (size_t axis = 0; axis < (is_flat ? 1U : 2U) && tuning.why_fixed.empty(); ++axis) {
    const int64_t own = axis == 0 ? block.x : block.y;
    const std::string name = is_flat ? "threads" : axis == 0 ? "threads_x" : "threads_y";
    const std::optional<double> blocks = exact_double(grid[axis]);
    const std::string all =
        blocks ? number_text(1.0L * *blocks * own) : text("{} * {}", grid[axis], own);
    block_sides[axis] = name;
    grid_sides[axis] = text("ceil({} / {})", all, name);
    if (!tuning.allows_extra_threads[axis])
      conditions.push_back(text("\"{} % {} == 0\"", all, name));
    result.params += text("{} = {}\n", name, own);
    result.candidates += text("{} = {}\n", name,
                              is_flat     ? candidates_text(own, 32, 1024)
                              : axis == 0 ? candidates_text(own, 8, 256)
                                          : candidates_text(own, 1, 32));
  }
  result.keys = text("block = {}\ngrid = {}\n", sides_text(block_sides), sides_text(grid_sides));
  if (!conditions.empty())
    result.keys += text("# Threads beyond the end are not known to be harmless.\nrequire = [{}]\n",
                        join(conditions, ", "));
  return result;
}

}  // namespace wavecast::internal::recording

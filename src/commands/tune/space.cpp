// The sets of parameters that `tune` tries.
#include "commands/tune/command.hpp"

#include <algorithm>

#include "text/value_list.hpp"

namespace wavecast::internal {
namespace {

constexpr size_t most_candidates = 10'000;
using Axes = std::map<std::string, std::vector<Number>>;

// Those that the block is made of directly, and not through another parameter.
std::vector<std::string> free_block_params(const LaunchSpec& spec, const ParamValues& fixed) {
  std::vector<std::string> names = spec.block_params();
  std::erase_if(names, [&](const std::string& name) {
    return fixed.contains(name) || !spec.params.find(name)->names_used().empty();
  });
  return names;
}

Axes usual_axes(const LaunchSpec& spec, const Gpu& gpu, const ParamValues& fixed) {
  const std::vector<std::string> names = free_block_params(spec, fixed);
  if (names.empty() && spec.recorded && !spec.recorded->fixed_block.empty())
    throw Error(
        spec.name,
        "another block is not known to give the same results, since " + spec.recorded->fixed_block,
        "If you know how it may change, write block, grid and dynamic_shared over [params], or "
        "name the kernel's source and its macros.");
  Axes axes;
  for (const std::string& name : names) {
    for (int value = 1; value <= gpu.arch.max_threads_per_block; value *= 2) {
      axes[name].push_back(value);
      if (names.size() == 1 && value > 1) axes[name].push_back(1.5 * value);
    }
  }
  return axes;
}

bool is_sensible(const LaunchSpec& spec, const Gpu& gpu, ParamValues params,
                 const ParamValues& fixed) {
  params.insert(fixed.begin(), fixed.end());
  try {
    const Shape block = spec.keys.block->value(spec.params.values(params, gpu));
    constexpr int narrowest = 8;  // A sector of floats.
    return block.count() % gpu.arch.warp_threads == 0 &&
           block.count() <= gpu.arch.max_threads_per_block && block.x >= narrowest &&
           block.z <= narrowest;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

std::pair<std::string, std::vector<Number>> read_axis(const LaunchSpec& spec,
                                                      const std::string& option,
                                                      const std::string& assignment) {
  return at_place(option + " " + assignment, [&] {
    const auto [name, values] = split_assignment(assignment);
    spec.params.require(name);
    return std::pair(name, parse_values(values));
  });
}

std::vector<ParamValues> tune_space(const LaunchSpec& spec, const Gpu& gpu,
                                    const ParamValues& fixed,
                                    const std::vector<std::string>& over) {
  Axes axes;
  for (const std::string& assignment : over) axes.insert(read_axis(spec, "--over", assignment));
  const Names names = spec.params.values(fixed, gpu);
  for (const std::string& name : spec.params.names()) {
    const std::vector<Number> values = spec.candidates(name, names);
    if (!values.empty() && !fixed.contains(name)) axes.emplace(name, values);
  }
  const bool is_usual = axes.empty();
  if (is_usual) axes = usual_axes(spec, gpu, fixed);
  if (axes.empty()) {
    const bool all_fixed = !spec.block_params().empty() && !fixed.empty();
    throw Error(
        spec.name, "there is nothing to tune",
        all_fixed
            ? "--param fixes all that could vary: leave it out, or add --over NAME=VALUES."
            : "Make the block a parameter (block = \"threads\", with the grid worked out from "
              "it), or list values in [tune].");
  }
  std::vector<ParamValues> space = {{}};
  for (auto& [name, values] : axes) {
    std::ranges::sort(values);
    values.erase(std::unique(values.begin(), values.end()), values.end());
    if (space.size() * values.size() > most_candidates)
      throw Error(spec.name, text("there are over {} candidates", most_candidates),
                  "List fewer values, or fix some parameters with --param.");
    std::vector<ParamValues> wider;
    for (const ParamValues& params : space) {
      for (const Number value : values) wider.emplace_back(params)[name] = value;
    }
    space = std::move(wider);
  }
  if (is_usual)
    std::erase_if(
        space, [&](const ParamValues& params) { return !is_sensible(spec, gpu, params, fixed); });
  if (space.empty())
    throw Error(spec.name, "no usual value of its parameters gives a block of whole warps",
                "List values in [tune].");
  return space;
}

}  // namespace wavecast::internal

// A first launch file for a kernel, from its signature.
#pragma once

#include "formats/launch/declaration.hpp"
#include "formats/launch/launch_spec.hpp"

namespace wavecast::internal {

struct Starter {
  std::string source;  // As the file should name it.
  std::string kernel;
  std::vector<KernelParameter> parameters;
  bool uses_dynamic_shared = false;
  AxesGuess axes;  // Along which the problem lies, besides x.
  // With arrays of pointers: the axis of the grid that seems to choose among them, if one does.
  enum class BatchAxis { none, y, z };
  BatchAxis batch_axis = BatchAxis::none;
  // Buffers so large that no index leaves them, in place of ones with an element for each thread.
  bool boundless_buffers = false;
  std::vector<std::string> include_folders;
  std::vector<std::pair<std::string, std::string>> defines;
};

// Each scalar becomes a parameter of its own name.
LaunchSpec starter_spec(const Starter& starter);
// The same, as a launch file for its user to correct.
std::string write_starter_file(const Starter& starter);

// Whether `write_starter_file` wrote this file, and its sizes, grid and fills are still the same.
bool has_unedited_guesses(const TextFile& file, const Node& root);

bool is_integer_scalar(const KernelParameter& parameter);

}  // namespace wavecast::internal

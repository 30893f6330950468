// A recorded launch as the text of a launch file, with gaps for what differs between launches that
// can share one.
#pragma once

#include "recording/bound_launch.hpp"

namespace wavecast::internal::recording {

struct LaunchText {
  struct Stored {
    BufferPointer buffer;
    ScalarType type;
  };
  // The grid's three sides and the dynamic shared memory come first among the numbers.
  static constexpr size_t launch_numbers = 4;

  std::string pattern;  // Of the arguments. Launches can share a file only if this is the same.
  std::vector<std::string> number_names;
  std::vector<Number> numbers;      // Sizes, and the scalars that steer.
  std::vector<std::string> others;  // Scalars that do not.
  std::vector<Stored> stored;       // Buffers that steer.

  std::string filled(const std::vector<std::string>& number_words,
                     const std::vector<std::string>& contents) const;
};

LaunchText text_of(const BoundLaunch& bound);

}  // namespace wavecast::internal::recording

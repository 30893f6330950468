#pragma once

#include <functional>

#include "measure/bench.hpp"
#include "render/report.hpp"

namespace wavecast::internal {

// What the engine and the commands need from the program around them.
struct Host {
  std::function<void(const std::string& doing, size_t done, size_t total)> progress = [](auto...) {
  };
  std::function<bool()> should_stop = [] { return false; };
  std::function<std::unique_ptr<Bench>(int device)> open_gpu = open_bench;
  bool keeps_stdout =
      false;  // For JSON or CSV, so that a program which is run must print elsewhere.
  // Shows a question, and returns the reply. Empty where nobody is there to give one.
  std::function<std::string(const Report& question)> ask;
};

}  // namespace wavecast::internal

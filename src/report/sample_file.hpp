#pragma once

#include <string>

#include "model/fit/samples.hpp"

namespace wavecast {

// The text of a sample file, as docs/files.md describes it.
std::string write_samples(const SampleSet& set);

}  // namespace wavecast

#pragma once

#include "input/document.hpp"
#include "model/fit/samples.hpp"

namespace wavecast {

SampleSet read_samples(const Node& root);

}  // namespace wavecast

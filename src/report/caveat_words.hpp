// What a trace could not be sure of, in words.
#pragma once

#include "model/trace/caveat.hpp"
#include "report/prediction.hpp"

namespace wavecast {

// "kernel.cu:12".
std::string source_words(const SourceLine& source);

// Adds each to the prediction's warnings, or to its notes if it casts little doubt.
void describe_caveats(const std::vector<Caveat>& caveats, Prediction& prediction);

}  // namespace wavecast

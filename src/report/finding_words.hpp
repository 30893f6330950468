// The words for the model's findings.
#pragma once

#include <string>

#include "model/explain/analysis.hpp"

namespace wavecast {

// As it reads after "bound by".
std::string cause_words(Cause cause);
// What is going on, with the numbers that show it.
std::string finding_words(const Finding& finding, const Scenario& scenario,
                          const Analysis& analysis);
std::string advice_words(const Advice& advice, const Analysis& analysis);

// For a scenario that cannot launch.
std::string refusal_words(const Scenario& scenario);
std::optional<std::string> first_fix_words(const Scenario& scenario);

}  // namespace wavecast

#pragma once

#include "report/prediction.hpp"

namespace wavecast {

Report analysis_report(const std::string& kernel, const ChosenGpu& chosen,
                       const Prediction& prediction);

}  // namespace wavecast

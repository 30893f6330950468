// Times each row of a table on the local GPU.
#pragma once

#include "app/commands.hpp"

namespace wavecast {

Report time_table(const MeasureRequest& request, Bench& bench, const Host& host);

}  // namespace wavecast

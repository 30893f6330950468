// The GPUs in the output of deviceQuery or rocminfo.
#pragma once

#include "input/found/found.hpp"
#include "input/text_file.hpp"

namespace wavecast {

// Empty if the file is neither. On AMD, `sms` counts CUs.
std::vector<FoundDevice> read_device_listing(const TextFile& file);

}  // namespace wavecast

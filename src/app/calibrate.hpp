// `fit` from a known GPU, on users' own tables or on a few samples.
#pragma once

#include "app/commands.hpp"

namespace wavecast {

// Whether the file is no sample file, and so should be a table.
bool is_table(const std::string& path);

Report calibrate(const FitRequest& request, const Host& host);

// Throws if writing `path` would fail, or destroy one of the request's inputs.
void check_fit_output(const std::string& path, const FitRequest& request);

}  // namespace wavecast

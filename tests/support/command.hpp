#pragma once

#include "cli/execute.hpp"
#include "tests/support/fixtures.hpp"

namespace wavecast {

// The report of a command line whose arguments have no spaces.
inline Report report_of(const std::string& line, const Host& host = {}) {
  return execute(split(line, ' '), host).report.value();
}

}  // namespace wavecast

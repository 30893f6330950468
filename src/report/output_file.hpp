// Files that are either written whole or left as they were.
#pragma once

#include <string>
#include <string_view>

namespace wavecast {

// Throws if `path` cannot be written, so that long work is not done in vain.
void check_writable(const std::string& path);

void write_whole(const std::string& path, std::string_view contents);

// `stem` with `ending`, numbered if such a file is there already.
std::string unused_path(const std::string& stem, const std::string& ending);

}  // namespace wavecast

// What a program needs from shared libraries.
#pragma once

#include <string>
#include <vector>

namespace wavecast::internal {

struct Linking {
  std::vector<std::string> libraries;
  std::vector<std::string> imports;
  std::string search_path;  // Its own folders for libraries, between colons.
  bool has_gpu_code = false;
};

// Empty for a file that is no ELF, such as a script.
Linking read_linking(const std::string& path);

}  // namespace wavecast::internal

// The files of data/, compiled into the program so that it finds them anywhere.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "text/text_file.hpp"

namespace wavecast::internal {

struct EmbeddedFile {
  std::string_view path;  // Below data/, or for a source as an #include names it.
  std::string_view text;
};

// Defined in a file that the build generates.
std::span<const EmbeddedFile> embedded_files();

std::optional<TextFile> find_embedded(std::string_view path);

// The names, less `ending`, of the files in one folder that have it.
std::vector<std::string> embedded_stems(std::string_view folder, std::string_view ending = ".toml");

}  // namespace wavecast::internal

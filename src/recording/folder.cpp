#include "recording/folder.hpp"

#include <fstream>

#include "model/support/text.hpp"
#include "system/process.hpp"
#include "text/text_file.hpp"

namespace wavecast::internal::recording {

namespace fs = std::filesystem;

Folder::Folder(const std::string& path)
    : path_(path), was_there_(fs::exists(path_, ignored_error())) {
  if (was_there_ &&
      !(fs::is_directory(path_, ignored_error()) && fs::is_empty(path_, ignored_error())))
    throw Error(path, "is there already",
                "Choose another folder with -o, or delete this one first.");
  std::error_code failure;
  fs::create_directories(path_, failure);
  if (failure)
    throw Error(path, "cannot be made: " + failure.message(), "Choose another folder with -o.");
}

void Folder::write(const std::string& name, std::string_view head, std::string_view rest) const {
  fs::create_directories(path(name).parent_path(), ignored_error());
  std::ofstream file(path(name), std::ios::binary);
  if (!(file << head << rest).flush())
    throw system_error("write " + path(name).string(), errno,
                       "Free some space, or choose another folder with -o.");
}

void Folder::remove(const std::string& name) const { fs::remove(path(name), ignored_error()); }

std::string Folder::new_name(const std::string& folder, std::string_view stem,
                             const std::string& ending) {
  constexpr size_t longest_stem = 80;
  std::string plain(stem.substr(0, longest_stem));
  for (char& letter : plain)
    letter = std::isalnum(static_cast<unsigned char>(letter)) != 0 ? letter : '_';
  std::string name = folder + plain + ending;
  for (int number = 2; !names_.insert(lowercase(name)).second; ++number)
    name = text("{}{}-{}{}", folder, plain, number, ending);
  return name;
}

void Folder::discard() const {
  for (const char* own : {"code", "data"}) fs::remove_all(path(own), ignored_error());
  if (!was_there_) fs::remove(path_, ignored_error());
}

}  // namespace wavecast::internal::recording

// The folder that a recording is written into.
#pragma once

#include <filesystem>
#include <set>
#include <string>

namespace wavecast::internal::recording {

class Folder {
 public:
  // Throws if it holds anything already.
  explicit Folder(const std::string& path);

  std::filesystem::path path(const std::string& name) const { return path_ / name; }
  void write(const std::string& name, std::string_view head, std::string_view rest = {}) const;
  void remove(const std::string& name) const;
  // A name that none before it had, in any letter case, made of letters, digits and a few marks.
  std::string new_name(const std::string& folder, std::string_view stem, const std::string& ending);
  // Leaves things as they were found.
  void discard() const;

 private:
  std::filesystem::path path_;
  bool was_there_;
  std::set<std::string> names_ = {"workload.toml"};
};

}  // namespace wavecast::internal::recording

// The one exception type: what went wrong, where, and what to do about it.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace wavecast {

class [[gnu::visibility("default")]] Error : public std::runtime_error {
 public:
  enum class Kind {
    bad_input,    // The user can fix it by changing a file or an argument.
    environment,  // A GPU or compiler is missing or failing.
  };

  Error(std::string place, std::string problem, std::string remedy, Kind kind = Kind::bad_input);

  const std::string& place() const { return place_; }
  const std::string& problem() const { return problem_; }
  const std::string& remedy() const { return remedy_; }
  Kind kind() const { return kind_; }

  // The same error, seen from a caller that knows where the value came from.
  Error at(std::string place) const { return {std::move(place), problem_, remedy_, kind_}; }

 private:
  std::string place_;
  std::string problem_;
  std::string remedy_;
  Kind kind_;
};

}  // namespace wavecast

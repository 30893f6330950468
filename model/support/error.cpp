#include "model/support/error.hpp"

namespace wavecast {

Error::Error(std::string place, std::string problem, std::string remedy, Kind kind)
    : std::runtime_error((place.empty() ? "" : place + ": ") + problem +
                         (remedy.empty() ? "" : "\n  " + remedy)),
      place_(std::move(place)),
      problem_(std::move(problem)),
      remedy_(std::move(remedy)),
      kind_(kind) {}

}  // namespace wavecast

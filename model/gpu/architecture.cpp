#include "model/gpu/architecture.hpp"

#include <algorithm>
#include <charconv>

namespace wavecast {

int architecture_number(const std::string& name) {
  const size_t first_digit = std::min(name.find_first_of("0123456789"), name.size());
  int number = 0;
  std::from_chars(name.data() + first_digit, name.data() + name.size(), number);
  return number;
}

}  // namespace wavecast

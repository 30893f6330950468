#include "model/execute/operation.hpp"
#include "model/support/math.hpp"

namespace wavecast::internal::execution {
namespace {

constexpr size_t longest_string = 1 << 16;  // A judgement, for one with no end.

}  // namespace

std::string string_at(const BlockState& state, size_t thread, uint64_t address) {
  std::string found;
  while (found.size() < longest_string) {
    const std::byte* next = state.find(Space::generic, address + found.size(), 1, thread);
    if (next == nullptr || *next == std::byte{0}) break;
    found += static_cast<char>(*next);
  }
  return found;
}

std::string formatted(const BlockState& state, size_t thread, uint64_t format, uint64_t arguments) {
  const std::string pattern = string_at(state, thread, format);
  const auto take = [&]<class Value>(Value value) {
    arguments = round_up<uint64_t>(arguments, sizeof value);
    if (const std::byte* at = state.find(Space::generic, arguments, sizeof value, thread))
      std::memcpy(&value, at, sizeof value);
    arguments += sizeof value;
    return value;
  };
  std::string output;
  for (size_t at = 0; at < pattern.size(); ++at) {
    const size_t last =
        pattern[at] == '%' ? pattern.find_first_of("%cdiouxXpeEfFgGaAs", at + 1) : at;
    if (pattern[at] != '%' || last == std::string::npos) {
      output += pattern[at];
      continue;
    }
    const std::string field = pattern.substr(at, last + 1 - at);
    at = last;
    const auto has_any = [&](const char* letters) {
      return field.find_first_of(letters) != std::string::npos;
    };
    output += field.ends_with('%') ? "%"
              : field.ends_with('s')
                  ? printf_field(field, string_at(state, thread, take(uint64_t{})))
              : field.ends_with('p') ? text("{:#x}", take(uint64_t{}))
              : has_any("eEfFgGaA")  ? printf_field(field, take(double{}))
              : has_any("lz")        ? printf_field(field, take(int64_t{}))
                                     : printf_field(field, take(int32_t{}));
  }
  return output;
}

}  // namespace wavecast::internal::execution

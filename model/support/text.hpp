// Small string helpers. fmt's formatting machinery is compiled once, in text.cpp.
#pragma once

#include <fmt/core.h>

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace wavecast::internal {

std::string format_packed(fmt::string_view pattern, fmt::format_args arguments);

// fmt::format, checked at compile time.
template <class... Args>
std::string text(fmt::format_string<Args...> pattern, Args&&... arguments) {
  return format_packed(pattern, fmt::make_format_args(arguments...));
}

// One field of a C format, such as "%5.2f". One that cannot be read stays as it is.
std::string printf_field(const std::string& field,
                         const std::variant<int32_t, int64_t, double, std::string>& value);

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::string lowercase(std::string_view input);
std::string_view trimmed(std::string_view input);
std::vector<std::string> split(std::string_view input, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);

// Nothing unless all of it is one number. No locale changes the result.
std::optional<double> exact_double(std::string_view digits);

// "a, b and c", with `conjunction` before the last.
std::string in_words(const std::vector<std::string>& parts, std::string_view conjunction = "and");

// A remedy for an unknown name: the nearest known one if any is close, or else the choices.
std::string suggest(std::string_view unknown, const std::vector<std::string>& known);

}  // namespace wavecast::internal

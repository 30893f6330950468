// Header-only here and nowhere else: the program then needs no shared fmt library.
#define FMT_HEADER_ONLY
#include "model/support/text.hpp"

#include <fmt/format.h>
#include <fmt/printf.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdlib>

namespace wavecast::internal {
namespace {

// Insertions, deletions, substitutions and swaps of neighbours each count one.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::vector<size_t>> cost(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1,
                             cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

}  // namespace

std::string format_packed(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

std::string printf_field(const std::string& field,
                         const std::variant<int32_t, int64_t, double, std::string>& value) {
  try {
    return std::visit([&](const auto& own) { return fmt::sprintf(field, own); }, value);
  } catch (const fmt::format_error&) {
    return field;
  }
}

std::string lowercase(std::string_view input) {
  std::string result(input);
  for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return result;
}

std::string_view trimmed(std::string_view input) {
  constexpr std::string_view blanks = " \t\r\n";
  const size_t first = input.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return input.substr(first, input.find_last_not_of(blanks) - first + 1);
}

std::vector<std::string> split(std::string_view input, char separator) {
  std::vector<std::string> parts;
  for (size_t start = 0;;) {
    const size_t end = input.find(separator, start);
    parts.emplace_back(input.substr(start, end - start));
    if (end == std::string_view::npos) return parts;
    start = end + 1;
  }
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string result;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (i > 0) result += separator;
    result += parts[i];
  }
  return result;
}

std::optional<double> exact_double(std::string_view digits) {
#ifdef __cpp_lib_to_chars
  double value = 0;
  const auto [end, failure] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  const bool is_whole = failure == std::errc() && end == digits.data() + digits.size();
#else  // The browser's library, which has only the C locale.
  const std::string copy(digits);
  char* end = nullptr;
  const double value = std::strtod(copy.c_str(), &end);
  const bool is_whole = !copy.empty() && *end == '\0';
#endif
  return is_whole ? std::optional(value) : std::nullopt;
}

std::string in_words(const std::vector<std::string>& parts, std::string_view conjunction) {
  if (parts.size() < 2) return join(parts, "");
  return text("{} {} {}", join({parts.begin(), parts.end() - 1}, ", "), conjunction, parts.back());
}

std::string suggest(std::string_view unknown, const std::vector<std::string>& known) {
  constexpr size_t longest_compared = 80;
  constexpr size_t most_listed = 16;
  const std::string wanted = lowercase(unknown.substr(0, longest_compared));
  size_t best = std::max<size_t>(1, (wanted.size() + 1) / 3) + 1;
  std::vector<std::string> nearest;
  std::vector<std::string> containing;
  for (const std::string& name : known) {
    const std::string candidate = lowercase(name.substr(0, longest_compared));
    if (wanted.size() > 2 && candidate.find(wanted) != std::string::npos) {
      containing.push_back("'" + name + "'");
    }
    const size_t distance = edit_distance(wanted, candidate);
    if (distance >= wanted.size() && candidate != wanted) continue;
    if (distance < best) {
      best = distance;
      nearest = {"'" + name + "'"};
    } else if (distance == best && !nearest.empty()) {
      nearest.push_back("'" + name + "'");
    }
  }
  if (nearest.empty()) nearest = containing;
  if (!nearest.empty()) {
    nearest.resize(std::min<size_t>(nearest.size(), 4));
    return text("Did you mean {}?", in_words(nearest, "or"));
  }
  if (known.empty()) return "There are none to choose from.";
  if (known.size() <= most_listed) return text("Choose from: {}.", join(known, ", "));
  return text("Choose from: {}, and {} more.",
              join({known.begin(), known.begin() + most_listed}, ", "), known.size() - most_listed);
}

}  // namespace wavecast::internal

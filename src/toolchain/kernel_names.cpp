#include "toolchain/kernel_names.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <memory>

#include "model/support/error.hpp"
#include "model/support/text.hpp"
#include "text/lines.hpp"

namespace wavecast::internal {
namespace {

// Without the bracketed part that it ends in, if it ends in `close`.
std::string without_last_group(const std::string& name, char open, char close) {
  if (!name.ends_with(close)) return name;
  int depth = 0;
  for (size_t i = name.size(); i-- > 0;) {
    depth += name[i] == close ? 1 : name[i] == open ? -1 : 0;
    if (depth == 0) return name.substr(0, i);
  }
  return name;
}

// Demanglers differ in blanks, and in whether they write 256 or 256u.
std::string comparable(std::string_view name) {
  if (name.starts_with("void ")) name.remove_prefix(5);
  std::string result;
  bool in_word = false;
  bool in_number = false;
  for (const char c : name) {
    in_number = is_word_character(c) && (in_word ? in_number : is_digit(c));
    in_word = is_word_character(c);
    if (c != ' ' && (is_digit(c) || !in_number)) result += c;
  }
  return result;
}

bool names_match(const std::string& candidate, const std::string& wanted) {
  const std::string plain = comparable(candidate);
  return plain == wanted || plain.ends_with("::" + wanted);
}

// Including CUB is enough to bring this one along.
bool is_placeholder(const std::string& mangled) {
  const std::string name = short_name(mangled);
  return mentions(name, "cub::") && name.ends_with("::EmptyKernel<void>");
}

}  // namespace

std::string demangled(const std::string& mangled) {
  if (!mangled.starts_with("_Z")) return mangled;
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr), std::free);
  return name ? name.get() : mangled;
}

std::string short_name(const std::string& mangled) {
  const std::string name = without_last_group(demangled(mangled), '(', ')');
  return name.starts_with("void ") ? name.substr(5) : name;
}

std::string plain_name(const std::string& mangled) {
  std::string outside;
  int depth = 0;
  for (const char letter : short_name(mangled)) {
    depth += letter == '<' ? 1 : 0;
    if (depth == 0) outside += letter;
    depth -= letter == '>' ? 1 : 0;
  }
  return outside.substr(outside.rfind(':') + 1);
}

size_t find_kernel(const std::string& wanted, const std::vector<std::string>& mangled_names) {
  const std::string template_remedy =
      "A template needs its arguments: --kernel 'reduce<float, 256>', or in a launch file kernel = "
      "\"reduce<float, {threads}>\".";
  if (std::ranges::all_of(mangled_names, is_placeholder))
    throw Error("", "the source holds no kernel", template_remedy);
  const std::string plain = comparable(wanted);
  // From the strictest reading to the loosest.
  const std::vector<std::function<bool(const std::string&)>> readings = {
      [&](const std::string& name) { return wanted.empty() || name == wanted; },
      [&](const std::string& name) { return comparable(short_name(name)) == plain; },
      [&](const std::string& name) {
        return names_match(demangled(name), plain) || names_match(short_name(name), plain);
      },
      [&](const std::string& name) {
        return names_match(without_last_group(short_name(name), '<', '>'), plain);
      },
  };
  for (const auto& matches : readings) {
    std::vector<std::string> choices;
    size_t found = 0;
    for (size_t i = 0; i < mangled_names.size(); ++i) {
      if (!matches(mangled_names[i]) || is_placeholder(mangled_names[i])) continue;
      choices.push_back(demangled(mangled_names[i]));
      found = i;
    }
    if (choices.size() == 1) return found;
    if (choices.empty()) continue;
    throw Error("",
                wanted.empty()
                    ? text("the source holds {} kernels, and 'kernel' is missing", choices.size())
                    : text("'{}' could be any of {} kernels", wanted, choices.size()),
                suggest("", choices));
  }
  std::vector<std::string> known;
  for (const std::string& name : mangled_names) {
    if (!is_placeholder(name)) known.push_back(short_name(name));
  }
  throw Error("", text("the source has no kernel '{}'", wanted),
              suggest(wanted, known) + (wanted.ends_with('>') ? "" : " " + template_remedy));
}

}  // namespace wavecast::internal

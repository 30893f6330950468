#include "text/value_list.hpp"

#include <algorithm>
#include <cmath>

#include "model/support/text.hpp"

namespace wavecast::internal {
namespace {

// Commas within brackets belong to min(a, b) and the like.
std::vector<std::string> items_of(std::string_view values) {
  std::vector<std::string> items(1);
  int depth = 0;
  for (const char c : values) {
    depth += static_cast<int>(c == '(') - static_cast<int>(c == ')');
    if (c == ',' && depth == 0) {
      items.emplace_back();
    } else {
      items.back() += c;
    }
  }
  return items;
}

// 0.1 + 0.2 is meant as 0.3.
Number tidied(Number value) {
  return value == std::floor(value) ? value : exact_double(text("{:.14g}", value)).value();
}

void add(Number value, std::vector<Number>& values) {
  constexpr size_t most_listed_values = 10000;
  if (values.size() == most_listed_values)
    throw Error("", text("there are more than {} values", most_listed_values),
                "Take larger steps, or multiply: lo:hi:x2.");
  values.push_back(value);
}

void add_range(const std::vector<std::string>& parts, std::vector<Number>& values) {
  const Number low = evaluate(parts[0]);
  const Number high = evaluate(parts[1]);
  const std::string step_text = parts.size() > 2 ? lowercase(trimmed(parts[2])) : "1";
  const bool multiplies = step_text.starts_with('x') || step_text.starts_with('*');
  const Number step = evaluate(step_text.substr(multiplies ? 1 : 0));
  if (high < low)
    throw Error("", text("the range {}:{} runs backwards", parts[0], parts[1]),
                "Put the lower end first.");
  if (multiplies ? step <= 1 || low <= 0 : step <= 0)
    throw Error("", "the range never reaches its end",
                multiplies ? "Start above 0, with a factor above 1." : "Give a step above 0.");
  for (Number steps = 0;; ++steps) {
    const Number value = tidied(multiplies ? low * std::pow(step, steps) : low + steps * step);
    if (value > tidied(high)) return;
    add(value, values);
  }
}

// An x also comes in 0x100, max(a, b) and lo:hi:x2.
bool is_shape(const std::string& item) {
  const std::string bare = lowercase(trimmed(item));
  return bare.find('x') != std::string::npos && is_digit(bare[0]) && !bare.starts_with("0x") &&
         bare.find_first_of(":(") == std::string::npos;
}

}  // namespace

std::vector<Number> parse_values(std::string_view values) {
  std::vector<Number> all;
  for (const std::string& item : items_of(values)) {
    const std::vector<std::string> parts = split(item, ':');
    if (parts.size() > 3)
      throw Error("", text("'{}' is not a range", item), "Write a,b,c or lo:hi:step or lo:hi:x2.");
    if (parts.size() > 1) add_range(parts, all);
    if (parts.size() == 1 && !trimmed(item).empty()) add(evaluate(item), all);
  }
  if (all.empty()) throw Error("", "there are no values", "Write a,b,c or lo:hi:step or lo:hi:x2.");
  return all;
}

std::vector<Shape> parse_shapes(std::string_view values, std::string_view what) {
  const std::vector<std::string> items = items_of(values);
  std::vector<Shape> shapes;
  if (std::ranges::none_of(items, is_shape)) return shapes;
  for (const std::string& item : items) {
    if (is_shape(item)) {
      shapes.push_back(parse_shape(trimmed(item), what));
    } else if (!trimmed(item).empty()) {
      for (const Number value : parse_values(item))
        shapes.push_back(parse_shape(number_text(value), what));
    }
  }
  return shapes;
}

}  // namespace wavecast::internal

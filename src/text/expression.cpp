#include "text/expression.hpp"

#include <algorithm>
#include <array>
#include <clocale>
#include <cmath>
#include <cstdlib>

#include "model/support/text.hpp"
#include "text/lines.hpp"
#include "text/lists.hpp"
#include "text/numbers.hpp"

namespace wavecast::internal {
namespace {

constexpr int deepest_nesting = 64;

bool is_name_start(char c) { return is_word_character(c) && !is_digit(c); }
bool is_name_part(char c) { return is_word_character(c) || c == '.'; }

// Division is exact, so a result that only rounding keeps from being whole is whole.
Number snapped(Number value) {
  const Number nearest = std::round(value);
  return std::abs(value - nearest) <= std::min(4e-16L * std::abs(value), 1e-7L) ? nearest : value;
}

class Parser {
 public:
  // Without `names`, it only lists those that are used, and works with 1 for each.
  Parser(std::string_view source, const Names* names) : source_(source), names_(names) {}

  const std::vector<std::string>& names_used() const { return used_; }

  Number whole_expression() {
    const Number value = either();
    skip_blanks();
    if (at_ < source_.size()) throw syntax_error("an operator or the end");
    if (!std::isfinite(value) && names_) throw error("overflows", "Use smaller numbers.");
    return snapped(value);
  }

 private:
  Error error(const std::string& problem, const std::string& remedy) const {
    return {"", text("'{}' {}", start_of(source_, 200), problem), remedy};
  }

  Error syntax_error(std::string_view expected) const {
    return error(text("needs {} {}", expected,
                      at_ < source_.size()
                          ? text("at '{}'", start_of(std::string_view(source_).substr(at_), 20))
                          : "at its end"),
                 "Use numbers, names, + - * / %, comparisons, brackets, ceil, floor, min and max.");
  }

  void skip_blanks() {
    // Text pasted from a web page brings no-break spaces.
    at_ = std::min(source_.find_first_not_of(" \t\r\n\u00a0", at_), source_.size());
  }

  bool take(std::string_view token) {
    skip_blanks();
    if (!source_.substr(at_).starts_with(token)) return false;
    const size_t end = at_ + token.size();
    if (is_name_start(token.front()) && end < source_.size() && is_name_part(source_[end]))
      return false;
    at_ = end;
    return true;
  }

  static Number truth(bool holds) { return holds ? 1 : 0; }

  Number either() {
    Number value = both();
    while (take("||") || take("or")) value = truth(both() != 0 || value != 0);
    return value;
  }

  Number both() {
    Number value = comparison();
    while (take("&&") || take("and")) value = truth(comparison() != 0 && value != 0);
    return value;
  }

  // A chain such as 32 <= threads <= 512 means what it does in mathematics.
  Number comparison() {
    Number left = sum();
    std::optional<bool> holds;
    constexpr std::array operators = {"==", "!=", "<=", ">=", "<", ">"};
    for (;;) {
      const auto found = std::ranges::find_if(operators, [&](auto name) { return take(name); });
      if (found == operators.end()) return holds ? truth(*holds) : left;
      const Number a = snapped(left);
      const Number b = left = snapped(sum());
      const std::array results = {a == b, a != b, a <= b, a >= b, a<b, a> b};
      holds = holds.value_or(true) && results[static_cast<size_t>(found - operators.begin())];
    }
  }

  Number sum() {
    for (Number value = product();;) {
      const bool adds = take("+");
      if (!adds && !take("-")) return value;
      value += adds ? product() : -product();
    }
  }

  Number divisor() {
    const Number value = signed_power();
    if (value == 0 && names_) throw error("divides by zero", "Check the values of its names.");
    return value;
  }

  Number product() {
    for (Number value = signed_power();;) {
      if (take("*")) {
        value *= signed_power();
      } else if (take("/")) {
        value /= divisor();
      } else if (take("%")) {
        value = std::fmod(snapped(value), snapped(divisor()));
      } else {
        return value;
      }
    }
  }

  Number signed_power() {
    if (++depth_ > deepest_nesting)
      throw error(text("is nested more than {} deep", deepest_nesting),
                  "Name its parts in [params].");
    const Number value = take("-") ? -signed_power() : take("+") ? signed_power() : power();
    --depth_;
    return value;
  }

  Number power() {
    const Number base = term();
    return take("^") || take("**") ? std::pow(base, signed_power()) : base;
  }

  Number term() {
    if (take("(")) {
      const Number value = either();
      if (!take(")")) throw syntax_error("')'");
      return value;
    }
    if (at_ < source_.size() && (is_digit(source_[at_]) || source_[at_] == '.')) return literal();
    if (at_ == source_.size() || !is_name_start(source_[at_]))
      throw syntax_error("a number or a name");
    const size_t start = at_;
    while (at_ < source_.size() && is_name_part(source_[at_])) ++at_;
    const std::string name(source_.substr(start, at_ - start));
    return take("(") ? call(name) : look_up(name);
  }

  Number look_up(const std::string& name) {
    used_.push_back(name);
    if (names_ == nullptr) return 1;
    if (const auto found = names_->find(name); found != names_->end()) return found->second;
    if (names_->empty())
      throw Error("", text("'{}' is not a number", source_), "Give one, such as 256 or 48K.");
    std::vector<std::string> known;
    for (const auto& entry : *names_) known.push_back(entry.first);
    throw Error("", text("'{}' uses the unknown name '{}'", source_, name), suggest(name, known));
  }

  Number literal() {
    const std::string digits = replaced(std::string(source_.substr(at_, 64)), "_");
    char* end = nullptr;
    // A program that uses the library may have set a locale with a decimal comma.
    static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
    const Number value = strtold_l(digits.c_str(), &end, plain);
    if (end == digits.c_str()) throw syntax_error("a number");
    for (auto left = end - digits.c_str(); left > 0; ++at_) left -= source_[at_] == '_' ? 0 : 1;
    Number unit = 1;
    for (const std::string prefix : {"K", "M", "G"}) {
      unit *= 1024;
      for (const std::string& name : {prefix + "iB", prefix + "B", prefix}) {
        if (take(name) || take(lowercase(name))) return value * unit;
      }
    }
    return value;
  }

  Number call(const std::string& name) {
    std::vector<Number> values = {either()};
    while (take(",")) values.push_back(either());
    if (!take(")")) throw syntax_error("')'");
    if (name == "min") return *std::ranges::min_element(values);
    if (name == "max") return *std::ranges::max_element(values);
    if (name != "ceil" && name != "floor")
      throw error(text("calls the unknown function '{}'", name),
                  suggest(name, {"ceil", "floor", "min", "max"}));
    if (values.size() > 1)
      throw error(text("gives {} more than one value", name), text("Write {}(a / b).", name));
    return name == "ceil" ? std::ceil(snapped(values.front()))
                          : std::floor(snapped(values.front()));
  }

  std::string_view source_;
  const Names* names_;
  std::vector<std::string> used_;
  size_t at_ = 0;
  int depth_ = 0;
};

// Several sides in digits alone, such as `32x8`.
bool is_plain_shape(std::string_view shape) {
  return shape.find_first_not_of("0123456789xX, ()") == std::string_view::npos &&
         shape.find_first_of("xX,") != std::string_view::npos &&
         shape.find_first_of("0123456789") < shape.find_first_of("xX,");
}

Shape shape_from(const std::vector<Number>& sides, std::string_view what) {
  if (sides.empty() || sides.size() > 3)
    throw Error("", text("{} has {} dimensions", what, sides.size()),
                "Give one to three, such as 256 or 32x8.");
  constexpr Bounds side_bounds = {1, 1LL << 53, true};
  std::array<int64_t, 3> whole = {1, 1, 1};
  Number count = 1;
  for (size_t i = 0; i < sides.size(); ++i) {
    whole[i] = static_cast<int64_t>(side_bounds.check(sides[i], what));
    count *= sides[i];
  }
  if (count >= 0x1p63L)
    throw Error(
        "", text("{} overflows: its sides multiply to {:.3g}", what, static_cast<double>(count)),
        "Use smaller sides.");
  return {whole[0], whole[1], whole[2]};
}

}  // namespace

Number evaluate(std::string_view expression, const Names& names) {
  return Parser(expression, &names).whole_expression();
}

std::vector<std::string> names_in(std::string_view expression) {
  Parser parser(expression, nullptr);
  parser.whole_expression();
  return parser.names_used();
}

std::pair<std::string, std::string> split_assignment(std::string_view assignment) {
  const std::string_view name = trimmed(assignment.substr(0, assignment.find('=')));
  const std::string_view value = trimmed(assignment.substr(assignment.find('=') + 1));
  if (!mentions(assignment, "=") || name.empty() || value.empty())
    throw Error("", text("'{}' is not of the form NAME=VALUE", assignment),
                "For example: threads=256");
  return {std::string(name), std::string(value)};
}

std::string number_text(Number value) {
  if (value == std::floor(value) && std::abs(value) < 0x1p64L)
    return (value < 0 ? "-" : "") + std::to_string(static_cast<uint64_t>(std::abs(value)));
  return text("{}", static_cast<double>(value));
}

Number Bounds::check(Number value, std::string_view what) const {
  if (std::isnan(value)) throw Error("", text("{} is not a number", what), "Give one.");
  const auto fault = [&](const char* problem, const std::string& remedy) {
    return Error("", text("{} is {}{}", what, number_text(value), problem), remedy);
  };
  if (value < lowest && lowest > 0 && lowest < 1e-3L) throw fault("", "It must be above 0.");
  if (value < lowest) throw fault("", text("It must be at least {}.", number_text(lowest)));
  if (value > highest) throw fault("", text("It must be at most {}.", number_text(highest)));
  if (whole && value != std::floor(value))
    throw fault(", which is not whole", "Round it with ceil() or floor().");
  return value;
}

std::string Place::words() const { return line > 0 ? text("{}:{}", *source, line) : *source; }

Expression Expression::of(const Node& node) {
  Expression expression = {node.key, {}, Place::of(node)};
  if (node.kind == Node::Kind::number) expression.form = node.number;
  if (node.kind == Node::Kind::string) expression.form = node.string;
  return expression;
}

Expression Expression::of_number_or_flag(const Node& node) {
  return node.kind == Node::Kind::boolean ? Expression{node.key, node.number, Place::of(node)}
                                          : of(node);
}

std::optional<Expression> Expression::in(const Node& table, std::string_view key) {
  return table.has(key) ? std::optional(of(*table.find(key))) : std::nullopt;
}

std::vector<Expression> Expression::list_of(const Node& node) {
  std::vector<Expression> items;
  for (const Node* item : node.as_list()) items.push_back(of(*item));
  return items;
}

Number Expression::value(const Names& names) const {
  if (const Number* number = std::get_if<Number>(&form)) return *number;
  if (const std::string* written = std::get_if<std::string>(&form))
    return at_place(place.words(), [&] { return evaluate(*written, names); });
  throw place.error(text("'{}' must be a number or an expression", key),
                    text("For example: {} = \"2 * n\"", key));
}

Number Expression::value(const Names& names, const Bounds& bounds) const {
  const Number unchecked = value(names);
  try {
    return bounds.check(unchecked, key);
  } catch (const Error& error) {
    throw error.at(place.words());
  }
}

std::vector<std::string> Expression::names_used() const {
  const std::string* written = std::get_if<std::string>(&form);
  if (written == nullptr || is_plain_shape(*written)) return {};
  return at_place(place.words(), [&] { return names_in(*written); });
}

Number evaluate(const Node& node, const Names& names) { return Expression::of(node).value(names); }

Number evaluate(const Node& node, const Names& names, const Bounds& bounds) {
  return Expression::of(node).value(names, bounds);
}

std::optional<double> amount(const std::optional<Expression>& given, const Names& names,
                             const Bounds& bounds) {
  return given ? std::optional(static_cast<double>(given->value(names, bounds))) : std::nullopt;
}

Shape parse_shape(std::string_view shape, std::string_view what, const Names& names) {
  if (!is_plain_shape(shape)) return shape_from({evaluate(shape, names)}, what);
  const std::string bare = replaced(replaced(lowercase(shape), "("), ")");
  std::vector<Number> sides;
  for (const std::string& side : split(replaced(bare, "x", ","), ',')) {
    if (trimmed(side).empty() || (trimmed(side).size() > 1 && trimmed(side).front() == '0'))
      throw Error("", text("{} '{}' is not a shape", what, shape),
                  "Write 1024, 32x8 or 32,8, with no thousands separator.");
    sides.push_back(evaluate(side));
  }
  return shape_from(sides, what);
}

ShapeExpression ShapeExpression::of(const Node& node) {
  ShapeExpression shape = {Expression::list_of(node)};
  if (shape.sides.empty()) at_place(node.place(), [&] { shape_from({}, node.key); });
  return shape;
}

ShapeExpression ShapeExpression::of(const Shape& shape, const std::string& key,
                                    const Place& place) {
  return {
      {{key, 1.0L * shape.x, place}, {key, 1.0L * shape.y, place}, {key, 1.0L * shape.z, place}}};
}

Shape ShapeExpression::value(const Names& names) const {
  const Expression& first = sides.front();
  return at_place(first.place.words(), [&] {
    if (const auto* written = std::get_if<std::string>(&first.form); written && sides.size() == 1)
      return parse_shape(*written, first.key, names);
    std::vector<Number> values;
    for (const Expression& side : sides) values.push_back(side.value(names));
    return shape_from(values, first.key);
  });
}

std::vector<std::string> ShapeExpression::names_used() const {
  std::vector<std::string> names;
  for (const Expression& side : sides) add_new(names, side.names_used());
  return names;
}

}  // namespace wavecast::internal

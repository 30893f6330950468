#include "formats/launch/source_types.hpp"

#include <algorithm>
#include <bit>
#include <cctype>

#include "model/support/error.hpp"
#include "model/support/math.hpp"
#include "text/expression.hpp"
#include "text/lines.hpp"
#include "text/lists.hpp"

namespace wavecast::internal {
namespace {

// These end the search in definitions that refer to themselves.
constexpr int deepest_nesting = 8;
constexpr size_t most_type_words = 1000;
constexpr size_t most_struct_bytes = 32768;  // No kernel takes more.

void read_type_word(std::string word, KernelParameter& parameter, bool is_unsigned) {
  using enum ScalarType;
  const std::map<std::string, ScalarType> known = {
      {"float", f32},        {"double", f64},         {"half", f16},    {"__half", f16},
      {"nv_bfloat16", bf16}, {"__nv_bfloat16", bf16}, {"bool", u8},     {"char", i8},
      {"uchar", u8},         {"short", i16},          {"ushort", u16},  {"int", i32},
      {"uint", u32},         {"unsigned", u32},       {"long", i64},    {"longlong", i64},
      {"ulong", u64},        {"size_t", u64},         {"int8_t", i8},   {"uint8_t", u8},
      {"int16_t", i16},      {"uint16_t", u16},       {"int32_t", i32}, {"uint32_t", u32},
      {"int64_t", i64},      {"uint64_t", u64}};
  if (word == "dim3") word = "uint3";
  size_t components = 1;
  if (!known.contains(word) && word.back() >= '2' && word.back() <= '4') {
    components = static_cast<size_t>(word.back() - '0');
    word.pop_back();
  }
  const auto found = known.find(word);
  if (found == known.end()) return;
  parameter.type = found->second;
  for (const auto& [with_sign, without] : {std::pair(i8, u8), {i16, u16}, {i32, u32}, {i64, u64}}) {
    if (is_unsigned && parameter.type == with_sign) parameter.type = without;
  }
  parameter.components = components;
}

int depth_change(const std::string& word) {
  return mentions("(<[{", word) ? 1 : mentions(")>]}", word) ? -1 : 0;
}

bool is_name(const std::string& word) { return is_word_character(word[0]) && !is_digit(word[0]); }

Words slice(const Words& words, size_t first, size_t end) {
  end = std::min(end, words.size());
  return {words.begin() + static_cast<ptrdiff_t>(std::min(first, end)),
          words.begin() + static_cast<ptrdiff_t>(end)};
}

// The number of words, if it does not come.
size_t index_of(const Words& words, std::string_view word, size_t from = 0) {
  while (from < words.size() && words[from] != word) ++from;
  return from;
}

size_t closing_brace(const Words& words, size_t at) {
  for (int depth = 0; at < words.size(); ++at) {
    depth += words[at] == "{" ? 1 : words[at] == "}" ? -1 : 0;
    if (depth == 0) break;
  }
  return at;
}

// Without qualifiers and whatever is in brackets.
Words outer_words(const Words& type) {
  Words outer;
  int depth = 0;
  for (const std::string& word : type) {
    depth += depth_change(word);
    if (depth == 0 && depth_change(word) == 0 &&
        !is_any_of(word,
                   "const volatile mutable restrict __restrict __restrict__ __grid_constant__"))
      outer.push_back(word);
  }
  return outer;
}

// The statements of a struct's body, without functions, nested types and initial values.
std::vector<Words> data_statements(const Words& body) {
  std::vector<Words> statements(1);
  bool is_initial_value = false;
  int depth = 0;
  for (size_t at = 0; at < body.size(); ++at) {
    Words& own = statements.back();
    const std::string& word = body[at];
    const bool is_function = has(own, "(") || has(own, "operator");
    if (word == "{") {
      at = closing_brace(body, at);
      const std::string next = at + 1 < body.size() ? body[at + 1] : "";
      const bool is_type = !own.empty() && is_any_of(own[0], "struct class enum");
      if (is_function ? next != "," && next != "{" : is_type && next == ";") own.clear();
    } else if (word == ";") {
      if (is_function || has(own, "static") ||
          (!own.empty() && is_any_of(own[0], "using typedef friend")))
        own.clear();
      if (!own.empty()) statements.emplace_back();
      is_initial_value = false;
    } else if (word == ":" && own.size() == 1 && is_any_of(own[0], "public private protected")) {
      own.clear();
    } else {
      depth += word == "(" ? 1 : word == ")" ? -1 : 0;
      if (depth == 0 && word == "=" && !is_function && !has(own, "template"))
        is_initial_value = true;
      if (depth == 0 && word == ",") is_initial_value = false;
      if (!is_initial_value) own.push_back(word);
    }
  }
  statements.pop_back();
  return statements;
}

// `float *a, b[2]` gives `float *a` and `float b[2]`.
std::vector<Words> declarations_in(Words statement) {
  statement.insert(statement.begin(), "(");
  std::vector<Words> declarations = items_in_brackets(statement, 0);
  Words type = slice(declarations[0], 0, index_of(declarations[0], "["));
  if (!type.empty()) type.pop_back();
  while (has(outer_words(type), "*")) type.pop_back();
  for (size_t i = 1; i < declarations.size(); ++i)
    declarations[i].insert(declarations[i].begin(), type.begin(), type.end());
  return declarations;
}

Words substituted(const Words& words, const std::map<std::string, Words>& meanings) {
  Words result;
  for (const std::string& word : words) {
    const auto found = meanings.find(word);
    if (found == meanings.end()) {
      result.push_back(word);
    } else {
      result.insert(result.end(), found->second.begin(), found->second.end());
    }
  }
  return result;
}

}  // namespace

Words words_of(const std::string& source) {
  Words words;
  for (size_t at = 0; at < source.size();) {
    size_t end = at + 1;
    if (source.compare(at, 2, "//") == 0) {
      end = source.find('\n', at);
    } else if (source.compare(at, 2, "/*") == 0) {
      end = std::min(source.find("*/", at + 2), source.size()) + 2;
    } else if (std::isspace(static_cast<unsigned char>(source[at])) == 0) {
      while (is_word_character(source[at]) && end < source.size() && is_word_character(source[end]))
        ++end;
      words.push_back(source.substr(at, end - at));
    }
    at = end;
  }
  return words;
}

std::vector<Words> items_in_brackets(const Words& words, size_t open) {
  std::vector<Words> items(1);
  int depth = 0;
  for (size_t at = open + 1; at < words.size(); ++at) {
    depth += depth_change(words[at]);
    if (depth < 0) break;
    if (depth == 0 && words[at] == ",") {
      items.emplace_back();
    } else {
      items.back().push_back(words[at]);
    }
  }
  return items;
}

void read_type(const Words& words, KernelParameter& parameter) {
  const bool is_sized = has(words, "long") || has(words, "short");
  for (const std::string& word : outer_words(words)) {
    if (word != "int" || !is_sized) read_type_word(word, parameter, has(words, "unsigned"));
  }
}

SourceTypes::SourceTypes(Words source) : words_(std::move(source)) {
  for (size_t at = 0; at + 3 < words_.size(); ++at) {
    note_alias(at);
    if (words_[at] == "struct" || words_[at] == "class") note_struct(at);
  }
}

void SourceTypes::note_alias(size_t at) {
  const auto add = [&](const std::string& name, const Words& meaning) {
    const auto [known, is_new] = aliases_.emplace(name, meaning);
    if (!is_new && known->second != meaning) known->second = {name};
  };
  const std::string& word = words_[at];
  if (word == "#" && words_[at + 1] == "define") {
    // Lines are gone by now, so only a macro of one word can be told from what follows it.
    const std::string& meaning = words_[at + 3];
    if (is_word_character(meaning[0]) && !is_any_of(meaning, "unsigned signed long short const"))
      add(words_[at + 2], {meaning});
  } else if (word == "enum") {
    const bool is_scoped = words_[at + 1] == "class";
    if (words_[at + (is_scoped ? 3 : 2)] == "{") add(words_[at + (is_scoped ? 2 : 1)], {"int"});
  } else if (word == "typedef" || word == "using" || word == "constexpr") {
    const Words rest = slice(words_, at + 1, index_of(words_, ";", at));
    const size_t equals = index_of(rest, "=");
    if (rest.size() < 2 || has(rest, "{") || has(rest, "(")) return;
    if (word == "typedef") add(rest.back(), slice(rest, 0, rest.size() - 1));
    if (equals > 0 && equals < rest.size())
      add(rest[equals - 1], slice(rest, equals + 1, rest.size()));
  }
}

void SourceTypes::note_struct(size_t at) {
  Definition definition = {at + 1};
  size_t& open = definition.open;
  if (is_any_of(words_[open], "alignas __align__")) {
    definition.alignment = length_of(slice(words_, open + 2, open + 3)).value_or(1);
    open += 4;
  }
  Words names;
  if (open < words_.size() && is_name(words_[open])) names.push_back(words_[open++]);
  if (open >= words_.size() || words_[open] != "{" || (at > 0 && words_[at - 1] == "enum")) return;
  if (at > 0 && words_[at - 1] == "typedef") {
    const size_t close = closing_brace(words_, open);
    add_new(names, slice(words_, close + 1, close + 2));
  } else if (at > 0 && words_[at - 1] == ">") {
    size_t first = at;
    while (first > 0 && words_[first] != "template") --first;
    for (const Words& item : items_in_brackets(words_, first + 1)) {
      const size_t end = index_of(item, "=");
      definition.template_parameters.push_back(end > 0 ? item[end - 1] : "");
    }
  }
  for (const std::string& name : names) structs_.emplace(name, definition);
}

Words SourceTypes::expanded(Words words) const {
  for (int i = 0; i < deepest_nesting && words.size() < most_type_words; ++i)
    words = substituted(words, aliases_);
  return words;
}

std::optional<size_t> SourceTypes::length_of(const Words& bounds) const {
  std::string product;
  for (std::string word : expanded(bounds)) {
    if (is_digit(word[0])) word.erase(word.find_last_not_of("uUlL") + 1);
    product += word == "[" ? "*(" : word == "]" ? ")" : word;
  }
  try {
    const Number length = evaluate(product.starts_with('*') ? "1" + product : product);
    return static_cast<size_t>(Bounds{1, most_struct_bytes, true}.check(length, "length"));
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool SourceTypes::add_member(const Words& declaration, int depth, Layout& to) const {
  const size_t bracket = index_of(declaration, "[");
  if (bracket < 2 || !is_name(declaration[bracket - 1])) return false;
  const bool is_array = bracket < declaration.size();
  std::optional<size_t> length = 1;
  if (is_array) length = length_of(slice(declaration, bracket, declaration.size()));
  std::optional<Layout> own = layout_of(slice(declaration, 0, bracket - 1), depth + 1);
  if (!own || !length || to.value.bytes + own->value.bytes * *length > most_struct_bytes)
    return false;
  KernelParameter& value = own->value;
  const bool is_number = !value.is_pointer && value.fields.empty();
  if (is_number) {
    value.bytes *= *length;
    value.components *= *length;
  }
  to.alignment = std::max(to.alignment, own->alignment);
  for (size_t i = 0; i < (is_number ? 1 : *length); ++i) {
    const size_t offset = round_up(to.value.bytes, own->alignment);
    const std::string name =
        declaration[bracket - 1] + (is_array && !is_number ? text("[{}]", i) : "");
    for (KernelParameter field : value.fields.empty() ? std::vector{value} : value.fields) {
      field.name = field.name.empty() ? name : name + "." + field.name;
      field.offset += offset;
      to.value.fields.push_back(std::move(field));
    }
    to.value.bytes = offset + value.bytes;
  }
  return true;
}

std::optional<SourceTypes::Layout> SourceTypes::struct_layout(const Definition& definition,
                                                              const std::vector<Words>& arguments,
                                                              int depth) const {
  std::map<std::string, Words> meanings;
  for (size_t i = 0; i < std::min(arguments.size(), definition.template_parameters.size()); ++i)
    meanings[definition.template_parameters[i]] = arguments[i];
  Layout layout = {{}, definition.alignment};
  const Words body = slice(words_, definition.open + 1, closing_brace(words_, definition.open));
  for (const Words& statement : data_statements(substituted(body, meanings))) {
    for (const Words& declaration : declarations_in(statement)) {
      if (!add_member(declaration, depth, layout)) return std::nullopt;
    }
  }
  if (layout.value.fields.empty()) return std::nullopt;
  layout.value.bytes = round_up(layout.value.bytes, layout.alignment);
  return layout;
}

std::optional<SourceTypes::Layout> SourceTypes::layout_of(const Words& type, int depth) const {
  Words words = expanded(type);
  const Words outer = outer_words(words);
  if (outer.empty() || depth > deepest_nesting) return std::nullopt;
  Layout layout;
  KernelParameter& value = layout.value;
  read_type(words, value);
  if (const auto stars = std::ranges::count(outer, "*"); stars > 0) {
    value.bytes = layout.alignment = sizeof(uint64_t);
    value.is_pointer = true;
    value.is_pointer_array = stars == 2;
    while (has(outer_words(words), "*")) words.pop_back();
    // Only a kernel's own parameters and their members are followed, since a node points to nodes.
    const auto element = depth <= 1 && !value.type ? layout_of(words, 2) : std::nullopt;
    if (element) value.element_bytes = element->value.bytes;
    return layout;
  }
  if (value.type) {
    value.bytes = size_of(*value.type) * value.components;
    layout.alignment =
        std::has_single_bit(value.bytes) ? std::min<size_t>(value.bytes, 16) : size_of(*value.type);
    return layout;
  }
  const auto found = structs_.find(outer.back());
  if (found == structs_.end()) return std::nullopt;
  return struct_layout(found->second, items_in_brackets(words, index_of(words, "<")), depth);
}

std::optional<KernelParameter> SourceTypes::describe(const Words& type) const {
  const std::optional<Layout> layout = layout_of(type, 0);
  return layout ? std::optional(layout->value) : std::nullopt;
}

}  // namespace wavecast::internal

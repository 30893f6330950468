#include "formats/launch/declaration.hpp"

#include <algorithm>
#include <set>

#include "formats/launch/source_types.hpp"
#include "text/lines.hpp"
#include "text/lists.hpp"

namespace wavecast::internal {
namespace {

// Whether the word at this index is a kernel's name, before its parameters.
bool declares(const Words& words, size_t index, const std::string& name) {
  if (words[index] != name || words[index + 1] != "(") return false;
  while (index > 0 && !is_any_of(words[index], "__global__ ; {")) --index;
  return words[index] == "__global__";
}

// The words of each parameter, in the first declaration of that name that has `count` of them.
std::vector<Words> find_declaration(const Words& words, const std::string& kernel, size_t count) {
  std::string name = kernel.substr(0, kernel.find('<'));
  name.erase(0, name.rfind(':') + 1);
  for (size_t i = 0; i + 1 < words.size(); ++i) {
    if (!declares(words, i, name)) continue;
    std::vector<Words> parameters = items_in_brackets(words, i + 1);
    if (parameters.size() == count) return parameters;
  }
  return {};
}

// Returns the words of its type.
Words read_declared(Words words, KernelParameter& parameter) {
  const KernelParameter guessed = parameter;
  parameter.is_pointer = parameter.bytes == sizeof(uint64_t) &&
                         (parameter.is_pointer || has(words, "*") || has(words, "["));
  parameter.is_read |= has(words, "const");
  if (parameter.is_pointer && !parameter.is_pointer_array && !has(words, "(") &&
      std::ranges::count(words, "*") == (has(words, "[") ? 1 : 2)) {
    parameter.is_pointer_array = true;
    parameter.type.reset();
  }
  const bool is_array = has(words, "[");
  for (const char* end : {"=", "["}) words.erase(std::ranges::find(words, end), words.end());
  if (words.size() > 1 && is_word_character(words.back()[0]) && !words.back().starts_with("__")) {
    parameter.name = words.back();
    words.pop_back();
  }
  read_type(words, parameter);
  if (!parameter.is_pointer && parameter.type &&
      size_of(*parameter.type) * parameter.components != parameter.bytes) {
    parameter.type = guessed.type;
    parameter.components = 1;
  }
  if (is_array) words.emplace_back("*");
  return words;
}

// The types between the last brackets of a demangled name.
std::vector<Words> types_in(const std::string& signature) {
  const Words words = words_of(signature);
  int depth = 0;
  for (size_t at = words.size(); at-- > 0;) {
    depth += words[at] == ")" ? 1 : words[at] == "(" ? -1 : 0;
    if (depth == 0) return words[at] == "(" ? items_in_brackets(words, at) : std::vector<Words>{};
  }
  return {};
}

// Takes the declared members, unless the kernel finds a pointer where they have none.
void take_fields(std::vector<KernelParameter> fields, KernelParameter& parameter) {
  for (const ParameterGuess& member : parameter.members) {
    if (!member.is_pointer) continue;
    const auto field = std::ranges::find(fields, member.offset, &KernelParameter::offset);
    if (field == fields.end() || field->bytes != member.bytes) return;
    if (!field->is_pointer || field->is_pointer_array) continue;
    field->is_read = member.is_read;
    if (!field->type) field->type = member.type;
  }
  for (KernelParameter& field : fields) field.name = parameter.name + "." + field.name;
  parameter.fields = std::move(fields);
}

void take_type(const KernelParameter& type, KernelParameter& parameter) {
  if (type.bytes != parameter.bytes) return;
  if (!type.fields.empty()) {
    if (!parameter.is_pointer && !parameter.type) take_fields(type.fields, parameter);
    return;
  }
  // An integer may hold an address, and a buffer of them addresses too.
  if (parameter.is_pointer > type.is_pointer || parameter.is_pointer_array > type.is_pointer_array)
    return;
  if (type.type || type.is_pointer > parameter.is_pointer ||
      type.is_pointer_array > parameter.is_pointer_array) {
    parameter.type = type.type;
    parameter.components = type.components;
  }
  parameter.is_pointer = type.is_pointer;
  parameter.is_pointer_array = type.is_pointer_array;
  parameter.element_bytes = type.element_bytes;
}

}  // namespace

std::vector<KernelParameter> describe_parameters(const std::string& source,
                                                 const std::string& kernel,
                                                 const std::string& signature,
                                                 const std::vector<ParameterGuess>& guesses) {
  const Words words = words_of(source);
  const std::vector<Words> declared = find_declaration(words, kernel, guesses.size());
  const std::vector<Words> compiled = types_in(signature);
  const SourceTypes types(words);
  std::vector<KernelParameter> parameters;
  for (size_t i = 0; i < guesses.size(); ++i) {
    KernelParameter parameter = {guesses[i], text("arg{}", i + 1)};
    Words type = declared.empty() ? Words{} : read_declared(declared[i], parameter);
    // The compiler has seen through aliases and templates.
    if (compiled.size() == guesses.size()) type = compiled[i];
    if (const auto described = types.describe(type)) take_type(*described, parameter);
    if (!parameter.is_pointer && !parameter.type && parameter.fields.empty()) {
      for (const ParameterGuess& member : parameter.members)
        parameter.fields.push_back({member, text("{}_{}", parameter.name, member.offset)});
    }
    parameters.push_back(std::move(parameter));
  }
  return parameters;
}

std::vector<KernelParameter> declared_parameters(const std::string& source,
                                                 const std::string& kernel,
                                                 const std::vector<size_t>& parameter_bytes) {
  std::vector<KernelParameter> parameters;
  for (const Words& words : find_declaration(words_of(source), kernel, parameter_bytes.size())) {
    KernelParameter parameter = {{parameter_bytes[parameters.size()]}};
    read_declared(words, parameter);
    parameters.push_back(std::move(parameter));
  }
  return parameters;
}

std::string qualified_name(const std::string& source, const std::string& kernel) {
  const std::string name = kernel.substr(0, kernel.find('<'));
  const Words words = words_of(source);
  Words scopes;  // One for each open brace.
  std::optional<std::string> opening;
  std::set<std::string> found;
  for (size_t i = 0; i + 1 < words.size(); ++i) {
    const std::string& word = words[i];
    if (declares(words, i, name)) found.insert(join(scopes, ""));
    if (word == "{") scopes.push_back(opening.value_or("").empty() ? "" : *opening + "::");
    if (word == "}" && !scopes.empty()) scopes.pop_back();
    if (word == "{" || word == ";") opening.reset();
    if (opening) *opening += word;
    if (word == "namespace") opening = "";
  }
  return found.size() == 1 ? *found.begin() + kernel : kernel;
}

}  // namespace wavecast::internal

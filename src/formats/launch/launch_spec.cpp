#include "formats/launch/launch_spec.hpp"

#include "text/lists.hpp"

namespace wavecast::internal {

std::string LaunchSpec::title() const {
  return kernel && !recorded ? kernel->value : std::filesystem::path(name).stem().string();
}

std::string LaunchSpec::kernel_name(const Names& names) const {
  std::string filled = kernel ? kernel->value : "";
  for (size_t open = filled.find('{'); open != std::string::npos; open = filled.find('{')) {
    const size_t close = filled.find('}', open);
    if (close == std::string::npos)
      throw kernel->place.error("a '{' in 'kernel' is never closed",
                                "Write it as reduce<float, {threads}>.");
    const Expression inner = {"kernel", filled.substr(open + 1, close - open - 1), kernel->place};
    filled.replace(open, close - open + 1, number_text(inner.value(names)));
  }
  return filled;
}

std::map<std::string, std::string> LaunchSpec::macros(const Names& names) const {
  std::map<std::string, std::string> all = literal_defines;
  for (const Expression& macro : defines) all.emplace(macro.key, number_text(macro.value(names)));
  return all;
}

void LaunchSpec::require_source() const {
  if (!source)
    throw Error(name, "'source' is missing",
                "Only real code can be timed: add source = \"kernel.cu\".");
}

void LaunchSpec::check_requirements(const Names& names) const {
  for (const Expression& condition : requirements) {
    if (condition.value(names) != 0) continue;
    const std::string* written = std::get_if<std::string>(&condition.form);
    throw condition.place.error(text("the requirement '{}' is not met", written ? *written : "0"),
                                "Choose parameters that meet it.");
  }
}

std::vector<Number> LaunchSpec::candidates(const std::string& param, const Names& names) const {
  std::vector<Number> values;
  if (!tune.contains(param)) return values;
  for (const Expression& candidate : tune.at(param)) values.push_back(candidate.value(names));
  return values;
}

std::vector<std::string> LaunchSpec::code_params() const {
  std::vector<std::string> found;
  for (auto macro = defines.rbegin(); macro != defines.rend(); ++macro)
    add_new(found, params.behind(macro->names_used()));
  if (max_registers) add_new(found, params.behind(max_registers->names_used()));
  return found;
}

bool LaunchSpec::is_of_problem(const std::string& param) const {
  return has(params.behind(arguments.names_used()), param) && !has(block_params(), param) &&
         !tune.contains(param);
}

}  // namespace wavecast::internal

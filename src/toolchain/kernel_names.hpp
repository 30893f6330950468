// Finding a kernel by its plain, demangled or mangled name.
#pragma once

#include <string>
#include <vector>

namespace wavecast::internal {

std::string demangled(const std::string& mangled);

// Without its return type and parameters: `ns::reduce<float, 256>`.
std::string short_name(const std::string& mangled);

// Without its namespaces and template arguments either: `reduce`.
std::string plain_name(const std::string& mangled);

// An empty name picks the only kernel. Throws if none or several match, with the choices.
size_t find_kernel(const std::string& wanted, const std::vector<std::string>& mangled_names);

}  // namespace wavecast::internal

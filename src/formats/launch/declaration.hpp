// The names and types of a kernel's parameters, as far as its declaration spells them out.
#pragma once

#include "model/trace/signature.hpp"

namespace wavecast::internal {

struct KernelParameter : ParameterGuess {
  std::string name;
  size_t components = 1;     // 4 for a float4.
  size_t element_bytes = 0;  // For a pointer to structs, if their size is known.
  // For a struct: its scalars and pointers in order, with names such as "image.size.width".
  std::vector<KernelParameter> fields;
};

// `guesses` come from the PTX, and stand wherever `source` does not say better. `signature` is the
// demangled name, with the types of the parameters.
std::vector<KernelParameter> describe_parameters(const std::string& source,
                                                 const std::string& kernel,
                                                 const std::string& signature,
                                                 const std::vector<ParameterGuess>& guesses);

// Empty if `source` does not declare the kernel with that many.
std::vector<KernelParameter> declared_parameters(const std::string& source,
                                                 const std::string& kernel,
                                                 const std::vector<size_t>& parameter_bytes);

// The kernel's name with the namespaces that `source` declares it in, unless it has its own.
std::string qualified_name(const std::string& source, const std::string& kernel);

}  // namespace wavecast::internal

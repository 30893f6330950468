// From a .cu, .ptx or .cubin file to one kernel's machine code and resources.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "input/cubin.hpp"

namespace wavecast {

struct CompileRequest {
  std::filesystem::path source;
  std::string kernel;
  std::string architecture;
  std::vector<std::filesystem::path> include_folders;
  std::vector<std::filesystem::path> preincludes;
  std::vector<std::string> flags;
  std::map<std::string, std::string> defines;

  auto operator<=>(const CompileRequest&) const = default;
};

struct CompiledKernel {
  CubinKernel kernel;
  std::string architecture;  // The nearest to the one asked for that could be had.
  std::string cubin;
  std::string ptx;  // Empty if the source was a cubin.
};

// Whether the tool that this source needs is installed.
bool can_compile(const std::filesystem::path& source);

// Remembers what it has compiled, for sweeps that come back to the same code.
class Compiler {
 public:
  std::shared_ptr<const CompiledKernel> compile(const CompileRequest& request);

 private:
  std::map<CompileRequest, std::shared_ptr<const CompiledKernel>> done_;
};

}  // namespace wavecast

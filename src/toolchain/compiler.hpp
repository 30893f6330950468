// From a .cu, .ptx or .cubin file to one kernel's machine code and resources.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "formats/launch/declaration.hpp"
#include "importers/binaries/cubin.hpp"
#include "toolchain/cache.hpp"
#include "toolchain/once_each.hpp"

namespace wavecast::internal {

struct CompileRequest {
  std::filesystem::path source;
  std::string kernel;
  std::string architecture;
  std::vector<std::filesystem::path> include_folders;
  std::vector<std::filesystem::path> preincludes;
  std::vector<std::string> flags;
  std::map<std::string, std::string> defines;
  std::optional<std::string> code;  // The source's bytes. `source` then only names them.
  bool will_trace = false;          // So the PTX inside a cubin is wanted too.

  auto operator<=>(const CompileRequest&) const = default;
};

struct CompiledKernel {
  CubinKernel kernel;
  std::string architecture;                 // The nearest to the one asked for that could be had.
  std::string cubin;                        // Empty if there was no assembler.
  std::string ptx;                          // A cubin has it only with -lineinfo.
  std::string ptx_name;                     // What messages call it.
  std::vector<KernelParameter> parameters;  // As far as the source shows them.
  std::string hash;                         // Of all the above.
};

// Of those that the installed compiler knows.
std::string nearest_target(const std::string& wanted);

// Whether the tool that this source needs is installed.
bool can_compile(const std::filesystem::path& source);

// Remembers what it has compiled, here and on disk. Threads may share one.
class Compiler {
 public:
  std::shared_ptr<const CompiledKernel> compile(const CompileRequest& request);

  // A .ptx file as it is, for a machine with no assembler. It has no resources.
  static std::shared_ptr<const CompiledKernel> unassembled(const CompileRequest& request);

 private:
  Cache cache_;
  OnceEach<CompileRequest, std::shared_ptr<const CompiledKernel>> done_;
};

}  // namespace wavecast::internal

// The modules and kernels of a recorded program.
#pragma once

#include <deque>

#include "engine/launch/context.hpp"
#include "model/execute/execution.hpp"
#include "model/trace/ptx/module.hpp"
#include "model/trace/uses.hpp"
#include "recording/buffers.hpp"
#include "recording/folder.hpp"

namespace wavecast::internal::recording {

// One file's PTX, for the target that suits the GPU best.
struct Unit {
  std::string ptx;
  int architecture = 0;
  std::string file;  // Within the folder, once it is written.
  trace::Module outline;
  std::map<std::string, BufferPointer, std::less<>> variables;

  // Every kernel of the unit gives a function this same address.
  uint64_t address_of_function(std::string_view name) const;
};

struct Kernel {
  std::string mangled_name;
  std::string plain_name;  // With no namespace or template arguments.
  Unit* unit = nullptr;    // Null if the program has no PTX for it, or none that can be read.
  std::string why_no_code;
  std::optional<trace::Program> program;
  Resources resources;
  int64_t stack_bytes = 0;
  std::optional<int> register_cap;  // That its machine code shows it was built with.

  std::map<std::string, trace::KernelUses> uses;  // By where its arguments have pointers.
  std::map<int64_t, std::shared_ptr<const execution::KernelCode>> prepared;  // By threads.
};

class Code {
 public:
  Code(const Gpu& gpu, Folder& folder, Context& context, std::string program_name)
      : gpu_(gpu), folder_(folder), context_(context), program_name_(std::move(program_name)) {}

  // Each is a fatbin, or PTX.
  uint32_t add_module(const std::vector<std::string_view>& images);
  // `known` is what a real driver says of it.
  uint32_t add_kernel(uint32_t module, const std::string& name,
                      const std::optional<Resources>& known);
  Kernel& kernel(uint32_t number) { return kernels_.at(number); }
  // Null if none of the module's PTX declares it.
  Unit* unit_with_variable(uint32_t module, const std::string& name);

  std::vector<std::string> warnings;

 private:
  struct Module {
    std::vector<Unit*> units;
    std::map<std::string, CubinKernel> built;  // Where it has machine code for this very GPU.
  };
  void add_image(std::string_view image, Module& module);
  void read_kernel(Unit& unit, const CubinKernel* built, Kernel& kernel);

  const Gpu& gpu_;
  Folder& folder_;
  Context& context_;
  std::string program_name_;
  std::deque<Unit> units_;
  std::deque<Module> modules_;
  std::deque<Kernel> kernels_;
};

}  // namespace wavecast::internal::recording

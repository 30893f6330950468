#include "recording/code.hpp"

#include "importers/binaries/containers.hpp"
#include "toolchain/kernel_names.hpp"

namespace wavecast::internal::recording {
namespace {

// The newest that the GPU can run, or else the oldest.
const CodePiece* best_ptx(const CodePieces& found, int architecture) {
  const auto distance = [&](const CodePiece& piece) {
    const int own = architecture_number(piece.architecture);
    return std::pair(own > architecture, std::abs(own - architecture));
  };
  return found.ptx.empty() ? nullptr : &*std::ranges::min_element(found.ptx, {}, distance);
}

}  // namespace

uint64_t Unit::address_of_function(std::string_view name) const {
  return trace::function_window + static_cast<uint64_t>(std::distance(
                                      outline.functions.begin(), outline.functions.find(name)));
}

void Code::add_image(std::string_view image, Module& module) {
  const int architecture = architecture_number(cuda_target(gpu_.arch));
  const CodePieces found = find_code(image);
  std::string room;
  for (const CodePiece& piece : found.pieces) {
    if (!is_same_architecture(piece.architecture, gpu_.arch)) continue;
    for (CubinKernel& kernel : read_cubin(unpack(piece, room), program_name_).kernels)
      module.built.emplace(kernel.mangled_name, std::move(kernel));
  }
  const CodePiece* best = best_ptx(found, architecture);
  const std::string_view ptx = best != nullptr        ? unpack(*best, room)
                               : found.pieces.empty() ? image
                                                      : "";
  const size_t target = ptx.find(".target sm_");
  if (target == std::string_view::npos) return;
  Unit& unit = units_.emplace_back(Unit{std::string(ptx.substr(0, ptx.find('\0')))});
  unit.architecture = std::atoi(&unit.ptx[target + std::strlen(".target sm_")]);
  unit.outline = trace::read_module(unit.ptx, program_name_);
  module.units.push_back(&unit);
}

uint32_t Code::add_module(const std::vector<std::string_view>& images) {
  Module& module = modules_.emplace_back();
  for (const std::string_view image : images) {
    try {
      add_image(image, module);
    } catch (const Error& error) {
      add_new(warnings,
              {text("Some of the program's GPU code cannot be read: {}.", error.problem())});
    }
  }
  return static_cast<uint32_t>(modules_.size() - 1);
}

void Code::read_kernel(Unit& unit, const CubinKernel* built, Kernel& kernel) {
  if (unit.architecture > architecture_number(cuda_target(gpu_.arch)))
    add_new(warnings,
            {text("The program has code only for sm_{} or later, which a real {} could not run.",
                  unit.architecture, gpu_.name)});
  if (unit.file.empty())
    folder_.write(unit.file = folder_.new_name("code/", program_name_, ".ptx"), unit.ptx);
  const std::string path = folder_.path(unit.file).string();
  kernel.program = trace::read_program(unit.ptx, path, kernel.mangled_name);
  kernel.unit = &unit;
  CompileRequest request = {path, kernel.mangled_name, cuda_target(gpu_.arch)};
  request.will_trace = true;
  const CubinKernel assembled = context_.compiler.compile(request)->kernel;
  kernel.stack_bytes = (built != nullptr ? *built : assembled).stack_bytes.value_or(0);
  if (!kernel.resources.registers) kernel.resources = assembled.resources;
  // The assembler's own choice moves by a few registers with its version and its options.
  constexpr int usual_difference = 4;
  if (*kernel.resources.registers + usual_difference < assembled.resources.registers)
    kernel.register_cap = kernel.resources.registers;
}

uint32_t Code::add_kernel(uint32_t module, const std::string& name,
                          const std::optional<Resources>& known) {
  const Module& own = modules_.at(module);
  Kernel& kernel = kernels_.emplace_back(Kernel{name, plain_name(name)});
  const auto built = own.built.find(name);
  kernel.resources =
      built != own.built.end() ? built->second.resources : known.value_or(Resources{});
  kernel.why_no_code = "the program has no PTX for it";
  for (Unit* unit : own.units) {
    const auto found = unit->outline.functions.find(name);
    if (kernel.unit != nullptr || found == unit->outline.functions.end() || !found->second.body)
      continue;
    try {
      read_kernel(*unit, built == own.built.end() ? nullptr : &built->second, kernel);
    } catch (const Error& error) {
      kernel.why_no_code = error.problem();
    }
  }
  return static_cast<uint32_t>(kernels_.size() - 1);
}

Unit* Code::unit_with_variable(uint32_t module, const std::string& name) {
  for (Unit* unit : modules_.at(module).units) {
    if (unit->outline.variables.contains(name)) return unit;
  }
  return nullptr;
}

}  // namespace wavecast::internal::recording

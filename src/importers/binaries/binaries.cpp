// From the pieces of code in a binary to their kernels.
#include "importers/binaries/bytes.hpp"
#include "importers/binaries/containers.hpp"
#include "importers/binaries/cubin.hpp"
#include "importers/table.hpp"
#include "model/support/text.hpp"
#include "system/parallel.hpp"

namespace wavecast::internal {
namespace {

void add_kernels(std::string_view code, const std::string& architecture,
                 std::vector<FoundKernel>& kernels) {
  if (machine_of(code) == Machine::amd) {
    for (FoundKernel& kernel : read_code_object(code)) kernels.push_back(std::move(kernel));
    return;
  }
  Cubin cubin = read_cubin(code, "");
  for (CubinKernel& entry : cubin.kernels) {
    FoundKernel& kernel = kernels.emplace_back();
    const Resources& resources = entry.resources;
    kernel.name = std::move(entry.mangled_name);
    kernel.architecture = architecture.empty() ? cubin.architecture : architecture;
    kernel.registers = resources.registers;
    kernel.barriers = resources.barriers;
    kernel.static_shared_bytes = resources.static_shared_bytes;
    kernel.max_threads = resources.max_threads;
    kernel.block = resources.required_block;
    kernel.cluster_blocks = entry.cluster_blocks;
    kernel.stack_bytes = entry.stack_bytes;
    kernel.spills = entry.spills;
    if (entry.spills == false) kernel.spill_bytes = 0;
    kernel.before_linking = !cubin.is_linked;
  }
}

std::vector<FoundKernel> kernels_of(const CodePiece& piece) {
  thread_local std::string room;  // Fresh pages for each piece would cost more than unpacking it.
  const std::string_view code = unpack(piece, room);
  std::vector<FoundKernel> kernels;
  if (machine_of(code) != Machine::other || !piece.architecture.empty()) {
    add_kernels(code, piece.architecture, kernels);
    return kernels;
  }
  for (const CodePiece& inner : find_code(code).pieces) {
    if (inner.packing != CodePiece::Packing::none) throw damaged_binary();
    add_kernels(inner.bytes, inner.architecture, kernels);
  }
  return kernels;
}

}  // namespace

void read_binary(std::string_view bytes, Inventory& inventory) {
  const CodePieces found = find_code(bytes);
  std::vector<std::vector<FoundKernel>> kernels(found.pieces.size());
  in_parallel(
      kernels.size(), [&](size_t i) { kernels[i] = kernels_of(found.pieces[i]); }, [](size_t) {});
  for (std::vector<FoundKernel>& some : kernels) {
    for (FoundKernel& kernel : some) inventory.add(std::move(kernel));
  }
  inventory.formats.emplace_back("binary");
  inventory.is_binary = true;
  inventory.has_ptx |= !found.ptx.empty();
  if (found.ptx.size() + found.others == 0) return;
  inventory.notes.push_back(
      text("{} {}holds PTX or other intermediate code, which has no registers until it is compiled "
           "for a GPU.",
           inventory.file, found.pieces.empty() ? "" : "also "));
}

}  // namespace wavecast::internal

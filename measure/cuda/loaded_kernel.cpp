#include "measure/cuda/loaded_kernel.hpp"

#include <algorithm>

namespace wavecast {

void upload(const BufferRecipe& buffer, CUdeviceptr address) {
  constexpr size_t staging_bytes = size_t{1} << 24;
  std::vector<std::byte> staging(std::min(buffer.bytes(), staging_bytes));
  for (size_t offset = 0; offset < buffer.bytes(); offset += staging.size()) {
    const std::span piece(staging.data(), std::min(staging.size(), buffer.bytes() - offset));
    buffer.read(offset, piece);
    check(driver().cuMemcpyHtoD(address + offset, piece.data(), piece.size()), "filling a buffer");
  }
}

LoadedKernel::LoadedKernel(const KernelRun& run, CUstream stream)
    : module_(load_module(run.cubin.data())),
      kernel_(module_.get(), run.entry, run.launch, stream) {
  std::vector<uint64_t> addresses;
  for (const BufferRecipe& buffer : run.arguments.buffers) {
    addresses.push_back(buffers_.emplace_back(buffer.bytes()).address());
    upload(buffer, addresses.back());
  }
  for (const BufferRecipe& symbol : run.arguments.symbols) {
    CUdeviceptr address = 0;
    size_t bytes = 0;
    check(driver().cuModuleGetGlobal(&address, &bytes, module_.get(), symbol.name.c_str()),
          "finding the symbol " + symbol.name);
    if (symbol.bytes() > bytes)
      throw Error("",
                  text("'{}' has {} bytes, and is given {}", symbol.name, bytes, symbol.bytes()),
                  "Check its type and count.");
    upload(symbol, address);
  }
  for (const Argument& argument : run.arguments.parameters)
    argument_pointers_.push_back(
        arguments_.emplace_back(argument.with_addresses(addresses)).data());
}

}  // namespace wavecast

// Finds the pieces of GPU code in a program, library, archive, fatbin or bundle.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/inventory/inventory.hpp"

namespace wavecast::internal {

inline constexpr uint64_t max_unpacked_bytes = uint64_t{1} << 30;

struct CodePiece {
  enum class Packing { none, lz4, zstd, zlib };

  std::string_view bytes;
  Packing packing = Packing::none;
  uint64_t unpacked_bytes = 0;
  std::string architecture;  // Where the container says.
};

struct CodePieces {
  std::vector<CodePiece> pieces;  // Each a cubin or a code object, or else a packed bundle of them.
  std::vector<CodePiece> ptx;
  size_t others = 0;  // Intermediate code, for the linker.
};

// The pieces point into `bytes`.
CodePieces find_code(std::string_view bytes);

// Returns the piece's own bytes if it is not packed, and else those of `room`.
std::string_view unpack(const CodePiece& piece, std::string& room);

enum class Machine { other, nvidia, amd };
Machine machine_of(std::string_view bytes);

std::vector<FoundKernel> read_code_object(std::string_view bytes);

}  // namespace wavecast::internal

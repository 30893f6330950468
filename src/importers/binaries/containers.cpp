#include "importers/binaries/containers.hpp"

#include <ar.h>
#include <lz4.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <array>

#include "importers/binaries/bytes.hpp"
#include "model/support/text.hpp"
#include "text/lines.hpp"

namespace wavecast::internal {
namespace {

using Packing = CodePiece::Packing;
using namespace std::string_view_literals;

constexpr std::string_view fatbin_mark = "\x50\xed\x55\xba\x01\x00\x10\x00"sv;
constexpr std::string_view bundle_mark = "__CLANG_OFFLOAD_BUNDLE__";
constexpr std::string_view packed_bundle_mark = "CCOB";

// Each reader takes the bytes from its mark on, and returns how many of them are its own. A mark
// may also be a constant in host code, and then what follows it makes no sense.
size_t read_fatbin(std::string_view bytes, CodePieces& found) {
  enum Kind : uint16_t { ptx = 1, cubin = 2 };
  enum Flag : uint64_t {
    lz4 = 0x2000,
    zstd = 0x8000,
    only_this_target = 0x100000,
    only_this_family = 0x200000
  };
  constexpr size_t header_bytes = 16;
  constexpr size_t least_entry_bytes = 48;
  const auto size = field<uint64_t>(bytes, 8);
  if (size == 0 ||
      (bytes.size() >= header_bytes + 4 && field<uint8_t>(bytes, header_bytes + 3) != 1))
    return fatbin_mark.size();
  for (std::string_view left = slice(bytes, header_bytes, size); !left.empty();) {
    const auto entry_bytes = field<uint32_t>(left, 4);
    if (entry_bytes < least_entry_bytes) throw damaged_binary();
    const auto flags = field<uint64_t>(left, 40);
    CodePiece piece = {slice(left, entry_bytes, field<uint64_t>(left, 8))};
    const size_t used = entry_bytes + piece.bytes.size();
    piece.architecture = text("sm_{}{}", field<uint32_t>(left, 28),
                              (flags & only_this_target) != 0   ? "a"
                              : (flags & only_this_family) != 0 ? "f"
                                                                : "");
    if ((flags & (lz4 | zstd)) != 0) {
      piece.packing = (flags & lz4) != 0 ? Packing::lz4 : Packing::zstd;
      piece.bytes = slice(piece.bytes, 0, field<uint32_t>(left, 16));
      piece.unpacked_bytes = field<uint64_t>(left, 56);
    }
    const auto kind = field<uint16_t>(left, 0);
    if (kind == cubin || kind == ptx)
      (kind == cubin ? found.pieces : found.ptx).push_back(std::move(piece));
    else
      ++found.others;
    left.remove_prefix(used);
  }
  return header_bytes + size;
}

size_t read_bundle(std::string_view bytes, CodePieces& found) {
  constexpr uint64_t most_targets = 1024;
  size_t at = bundle_mark.size() + 8;
  if (bytes.size() < at || field<uint64_t>(bytes, at - 8) > most_targets) return bundle_mark.size();
  size_t end = at;
  for (auto left = field<uint64_t>(bytes, at - 8); left > 0; --left) {
    const std::string_view code =
        slice(bytes, field<uint64_t>(bytes, at), field<uint64_t>(bytes, at + 8));
    const std::string_view target = slice(bytes, at + 24, field<uint64_t>(bytes, at + 16));
    at += 24 + target.size();
    end = std::max(end, static_cast<size_t>(code.data() - bytes.data()) + code.size());
    if (machine_of(code) != Machine::other)
      found.pieces.push_back({code});
    else if (!target.starts_with("host"))
      ++found.others;
  }
  return end;
}

size_t read_packed_bundle(std::string_view bytes, CodePieces& found) {
  constexpr auto header_bytes = std::to_array<size_t>({0, 20, 24, 32});
  if (bytes.size() < header_bytes.back()) return packed_bundle_mark.size();
  const auto version = field<uint16_t>(bytes, 4);
  const auto method = field<uint16_t>(bytes, 6);
  if (version < 1 || version > 3 || method > 1) return packed_bundle_mark.size();
  CodePiece piece = {bytes.substr(header_bytes[version]),
                     method == 0 ? Packing::zlib : Packing::zstd};
  if (!piece.bytes.starts_with(method == 0 ? "\x78" : "\x28\xb5\x2f\xfd"))
    return packed_bundle_mark.size();
  piece.unpacked_bytes =
      version == 3 ? field<uint64_t>(bytes, 16) : field<uint32_t>(bytes, version == 2 ? 12 : 8);
  // Version 1 does not give its size, but a zstd frame shows its own.
  size_t size = 0;
  if (version > 1)
    size = (version == 3 ? field<uint64_t>(bytes, 8) : field<uint32_t>(bytes, 8)) -
           header_bytes[version];
  else if (method == 1)
    size = ZSTD_findFrameCompressedSize(piece.bytes.data(), piece.bytes.size());
  if (size > 0) piece.bytes = slice(piece.bytes, 0, size);
  found.pieces.push_back(piece);
  return header_bytes[version] + size;
}

// Windows, Linux and stripped files keep these in different sections, so the whole is searched.
void search(std::string_view bytes, CodePieces& found) {
  const std::array readers = {std::pair(fatbin_mark, &read_fatbin),
                              std::pair(bundle_mark, &read_bundle),
                              std::pair(packed_bundle_mark, &read_packed_bundle)};
  for (const auto& [mark, read] : readers) {
    for (std::string_view left = bytes;;) {
      const auto* hit =
          static_cast<const char*>(memmem(left.data(), left.size(), mark.data(), mark.size()));
      if (hit == nullptr) break;
      left.remove_prefix(static_cast<size_t>(hit - left.data()));
      left.remove_prefix(read(left, found));
    }
  }
}

void read_object(std::string_view bytes, CodePieces& found) {
  if (machine_of(bytes) != Machine::other) return found.pieces.push_back({bytes});
  // The table of sections comes last, so it shows whether all of the file is here.
  if (bytes.starts_with(ELFMAG) && field<uint8_t>(bytes, EI_CLASS) == ELFCLASS64) {
    const auto header = field<Elf64_Ehdr>(bytes, 0);
    slice(bytes, header.e_shoff, uint64_t{header.e_shnum} * header.e_shentsize);
  }
  search(bytes, found);
}

void read_archive(std::string_view bytes, CodePieces& found) {
  const ElfHandle archive = open_elf(bytes);
  size_t end = SARMAG;
  while (const ElfHandle member{elf_begin(-1, ELF_C_READ_MMAP, archive.get()), elf_end}) {
    const auto start = static_cast<size_t>(elf_getbase(member.get()));
    const auto size = static_cast<size_t>(elf_getarhdr(member.get())->ar_size);
    // libelf shortens a member that is cut short, and does not say so.
    if (number_before(slice(bytes, end + offsetof(ar_hdr, ar_size), 12), ARFMAG) != size)
      throw damaged_binary();
    read_object(slice(bytes, start, size), found);
    end = std::min(start + size + size % 2, bytes.size());
    if (elf_next(member.get()) == ELF_C_NULL) break;
  }
  // It also stops at the newer indexes of Windows libraries, such as /<ECSYMBOLS>/.
  if (end < bytes.size() && !bytes.substr(end).starts_with("/<")) throw damaged_binary();
  search(bytes.substr(end), found);
}

}  // namespace

Machine machine_of(std::string_view bytes) {
  if (!bytes.starts_with(ELFMAG)) return Machine::other;
  const auto machine = field<uint16_t>(bytes, offsetof(Elf64_Ehdr, e_machine));
  return machine == EM_CUDA     ? Machine::nvidia
         : machine == EM_AMDGPU ? Machine::amd
                                : Machine::other;
}

CodePieces find_code(std::string_view bytes) {
  CodePieces found;
  if (bytes.starts_with("!<thin>\n"))
    throw Error("", "is a thin archive, which only names its objects",
                "Inspect the objects themselves.");
  (bytes.starts_with(ARMAG) ? read_archive : read_object)(bytes, found);
  return found;
}

std::string_view unpack(const CodePiece& piece, std::string& room) {
  if (piece.packing == Packing::none) return piece.bytes;
  constexpr uint64_t most_growth = 10000;
  if (piece.unpacked_bytes > std::min(max_unpacked_bytes, most_growth * piece.bytes.size()))
    throw Error(
        "",
        text("has code that would unpack to more than the limit of {} MiB, or {} times its size",
             max_unpacked_bytes >> 20, most_growth),
        "Check that it is not damaged.");
  if (room.size() < piece.unpacked_bytes) room.resize(piece.unpacked_bytes);
  const std::string_view packed = piece.bytes.substr(0, max_unpacked_bytes);
  size_t size = piece.unpacked_bytes;
  if (piece.packing == Packing::zstd) {
    size = ZSTD_decompress(room.data(), size, packed.data(), packed.size());
  } else if (piece.packing == Packing::lz4) {
    size = static_cast<size_t>(LZ4_decompress_safe(
        packed.data(), room.data(), static_cast<int>(packed.size()), static_cast<int>(size)));
  } else if (uncompress(reinterpret_cast<Bytef*>(room.data()), &size,
                        reinterpret_cast<const Bytef*>(packed.data()), packed.size()) != Z_OK) {
    throw damaged_binary();
  }
  if (size != piece.unpacked_bytes) throw damaged_binary();
  return {room.data(), size};
}

}  // namespace wavecast::internal

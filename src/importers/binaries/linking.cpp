#include "importers/binaries/linking.hpp"

#include "importers/binaries/bytes.hpp"
#include "importers/binaries/cubin.hpp"
#include "text/text_file.hpp"

namespace wavecast::internal {

Linking read_linking(const std::string& path) {
  constexpr size_t most_program_bytes = size_t{8} << 30;
  const std::string bytes = read_bytes(path, most_program_bytes);
  Linking linking;
  if (!is_elf(bytes)) return linking;
  const ElfHandle elf = open_elf(bytes);
  const auto name_at = [&](size_t table, size_t offset) -> std::string {
    const char* name = elf_strptr(elf.get(), table, offset);
    return name == nullptr ? "" : name;
  };
  size_t section_names = 0;
  if (elf_getshdrstrndx(elf.get(), &section_names) != 0) throw damaged_binary();
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr header{};
    gelf_getshdr(section, &header);
    linking.has_gpu_code |= name_at(section_names, header.sh_name) == ".nv_fatbin";
    Elf_Data* data = elf_getdata(section, nullptr);
    GElf_Dyn entry{};
    for (int i = 0; header.sh_type == SHT_DYNAMIC && gelf_getdyn(data, i, &entry) != nullptr; ++i) {
      if (entry.d_tag == DT_NEEDED)
        linking.libraries.push_back(name_at(header.sh_link, entry.d_un.d_val));
      if (entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH)
        linking.search_path = name_at(header.sh_link, entry.d_un.d_val);
    }
    GElf_Sym symbol{};
    for (int i = 0; header.sh_type == SHT_DYNSYM && gelf_getsym(data, i, &symbol) != nullptr; ++i) {
      if (symbol.st_shndx == SHN_UNDEF)
        linking.imports.push_back(name_at(header.sh_link, symbol.st_name));
    }
  }
  return linking;
}

}  // namespace wavecast::internal

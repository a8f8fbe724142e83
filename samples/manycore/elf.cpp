#include "manycore/elf.hpp"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <sstream>

#include "files.hpp"

namespace samples::manycore {
namespace {

class elf_file {
 public:
  elf_file(const std::string& name, std::string_view bytes) : name_(name), bytes_(bytes) {
    if (!bytes.starts_with(ELFMAG)) fail("it is not an ELF file");
    const std::string_view identity = part(0, EI_NIDENT, "its header");
    if (identity[EI_CLASS] == ELFCLASS64) fail("it is a 64-bit file; build it with -march=rv32im -mabi=ilp32");
    if (identity[EI_CLASS] != ELFCLASS32 || identity[EI_DATA] != ELFDATA2LSB)
      fail("it is not a little-endian 32-bit file");
    header_ = table<Elf32_Ehdr>(0, 1, sizeof header_, "its header")[0];
    if (header_.e_machine != EM_RISCV) fail(fmt::format("it is for machine {}, not RISC-V", header_.e_machine));
    if ((header_.e_flags & EF_RISCV_RVC) != 0) fail("it uses compressed instructions; build it with -march=rv32im");
    if ((header_.e_flags & EF_RISCV_FLOAT_ABI) != 0)
      fail("it needs floating-point registers; build it with -mabi=ilp32");
    if (header_.e_type != ET_EXEC) fail("it is not a linked, static executable");
    segments_ = table<Elf32_Phdr>(header_.e_phoff, header_.e_phnum, header_.e_phentsize, "its program headers");
    std::erase_if(segments_, [](const Elf32_Phdr& each) { return each.p_type != PT_LOAD || each.p_memsz == 0; });
    if (segments_.empty()) fail("it has nothing to load");
    sections_ = table<Elf32_Shdr>(header_.e_shoff, header_.e_shnum, header_.e_shentsize, "its section headers");
  }

  [[nodiscard]] executable load(u32 memory) const {
    constexpr u32 page = 4096;
    executable result{.name = name_, .entry = header_.e_entry, .tohost = symbol("tohost")};
    result.base = std::ranges::min(segments_, {}, &Elf32_Phdr::p_paddr).p_paddr / page * page;
    u64 needed = 0;
    for (const Elf32_Phdr& each : segments_) needed = std::max(needed, u64{each.p_paddr - result.base} + each.p_memsz);
    if (needed > memory)
      fail(fmt::format("it is too large for the RAM: it needs {} bytes, and --memory is {}", needed, memory));
    if (result.entry - result.base >= needed || result.entry % 4 != 0)
      fail(fmt::format("its entry point, {:#010x}, is not an instruction that it loads", result.entry));
    u64 copied = 0;
    for (const Elf32_Phdr& each : segments_) {
      const std::string_view data = part(each.p_offset, each.p_filesz, "a segment");
      const std::size_t offset = each.p_paddr - result.base;
      copied += data.size();
      if (each.p_filesz > each.p_memsz || copied > needed) fail("its segments overlap");
      if (data.empty()) continue;
      result.image.resize(std::max(result.image.size(), (offset + data.size() + 3) / 4));
      std::memcpy(reinterpret_cast<char*>(result.image.data()) + offset, data.data(), data.size());
    }
    decode_code(result);
    return result;
  }

 private:
  [[noreturn]] void fail(std::string_view cause) const {
    throw std::runtime_error(fmt::format("cannot run {}: {}", name_, cause));
  }

  [[nodiscard]] std::string_view part(u64 offset, u64 size, const char* what) const {
    if (size == 0) return {};
    if (offset + size > bytes_.size())
      fail(fmt::format("it is truncated: it has {} bytes, and needs {} for {}", bytes_.size(), offset + size, what));
    return bytes_.substr(offset, size);
  }

  template <class Entry>
  [[nodiscard]] std::vector<Entry> table(u32 offset, u32 count, u32 entry_size, const char* what) const {
    if (count == 0) return {};
    if (entry_size != sizeof(Entry)) fail(fmt::format("{} have the wrong size", what));
    const std::string_view data = part(offset, u64{count} * sizeof(Entry), what);
    std::vector<Entry> entries(count);
    std::memcpy(entries.data(), data.data(), data.size());
    return entries;
  }

  /// Its address, or 0.
  [[nodiscard]] u32 symbol(std::string_view wanted) const {
    const auto symbols = std::ranges::find(sections_, u32{SHT_SYMTAB}, &Elf32_Shdr::sh_type);
    if (symbols == sections_.end()) return 0;
    if (symbols->sh_link >= sections_.size()) fail("its symbols have no names");
    const std::string_view names =
        part(sections_[symbols->sh_link].sh_offset, sections_[symbols->sh_link].sh_size, "its symbols");
    const std::string name = std::string(wanted) + '\0';
    const auto count = static_cast<u32>(symbols->sh_size / sizeof(Elf32_Sym));
    for (const Elf32_Sym& each : table<Elf32_Sym>(symbols->sh_offset, count, symbols->sh_entsize, "its symbols")) {
      if (each.st_name < names.size() && names.substr(each.st_name).starts_with(name)) return each.st_value;
    }
    return 0;
  }

  /// Any range is right, since a core decodes the rest as it goes. Sections tell code from data more finely than
  /// segments.
  void decode_code(executable& into) const {
    u64 start = ~u64{0};
    u64 end = 0;
    const auto add = [&](u32 address, u32 size) {
      start = std::min<u64>(start, address - into.base);
      end = std::max(end, u64{address - into.base} + size);
    };
    for (const Elf32_Shdr& each : sections_) {
      if ((each.sh_flags & SHF_EXECINSTR) != 0) add(each.sh_addr, each.sh_size);
    }
    for (const Elf32_Phdr& each : segments_) {
      if (sections_.empty() && (each.p_flags & PF_X) != 0) add(each.p_paddr, each.p_filesz);
    }
    into.code_start = into.base + static_cast<u32>(start / 4 * 4);
    for (u64 i = start / 4; i < std::min<u64>(end / 4, into.image.size()); ++i)
      into.code.push_back(decode(into.image[i], into.base + 4 * static_cast<u32>(i)));
  }

  const std::string& name_;
  std::string_view bytes_;
  Elf32_Ehdr header_{};
  std::vector<Elf32_Phdr> segments_;
  std::vector<Elf32_Shdr> sections_;
};

}  // namespace

executable parse_elf(const std::string& name, std::string_view bytes, u32 memory) {
  return elf_file(name, bytes).load(memory);
}

executable read_elf(const std::string& path, u32 memory) {
  std::ifstream file = open_to_read(path);
  std::ostringstream bytes;
  if (file.peek() == ELFMAG0) bytes << file.rdbuf();  // Anything else is refused unread.
  return parse_elf(path, bytes.view(), memory);
}

}  // namespace samples::manycore

// The manycore sample's reader of executables.
#include "manycore/elf.hpp"

#include <doctest/doctest.h>
#include <elf.h>

#include <random>
#include <stdexcept>

namespace samples::manycore {
namespace {

/// Two instructions, and some zeros after them.
struct small_file {
  Elf32_Ehdr header{.e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS32, ELFDATA2LSB},
                    .e_type = ET_EXEC,
                    .e_machine = EM_RISCV,
                    .e_entry = 0x80000014,
                    .e_phoff = sizeof header,
                    .e_phentsize = sizeof segment,
                    .e_phnum = 1};
  Elf32_Phdr segment{.p_type = PT_LOAD,
                     .p_offset = sizeof header + sizeof segment,
                     .p_paddr = 0x80000010,
                     .p_filesz = sizeof code,
                     .p_memsz = 1008,
                     .p_flags = PF_X};
  u32 code[2]{0x00500293, 0x00000073};

  [[nodiscard]] std::string bytes() const { return {reinterpret_cast<const char*>(this), sizeof *this}; }
};

/// Empty if it loads.
std::string refusal_of(const std::string& bytes, u32 memory = 1024) {
  try {
    const executable loaded = parse_elf("guest.elf", bytes, memory);
    CHECK(4 * loaded.image.size() <= memory);
    return {};
  } catch (const std::runtime_error& refusal) {
    CHECK(std::string_view(refusal.what()).starts_with("cannot run guest.elf: "));
    return refusal.what();
  }
}

void check_refused(const std::string& bytes, const std::string& cause, u32 memory = 1024) {
  const std::string refusal = refusal_of(bytes, memory);
  CHECK_MESSAGE(refusal.find(cause) != std::string::npos, refusal);
}

TEST_CASE("an executable is loaded from the start of its lowest page") {
  const executable loaded = parse_elf("guest.elf", small_file().bytes(), 1024);
  CHECK(loaded.base == 0x80000000);
  CHECK(loaded.entry == 0x80000014);
  CHECK((loaded.image == std::vector<u32>{0, 0, 0, 0, 0x00500293, 0x00000073}));
  CHECK(loaded.code_start == 0x80000010);
  CHECK(loaded.code.size() == 2);
}

TEST_CASE("an executable that cannot run is refused, with the cause") {
  const auto changed = [](auto change) {
    small_file file;
    change(file.header);
    return file.bytes();
  };
  check_refused(changed([](Elf32_Ehdr& header) { header.e_ident[EI_CLASS] = ELFCLASS64; }), "64-bit");
  check_refused(changed([](Elf32_Ehdr& header) { header.e_flags = EF_RISCV_RVC; }), "compressed");
  check_refused(changed([](Elf32_Ehdr& header) { header.e_flags = EF_RISCV_FLOAT_ABI_SINGLE; }), "floating-point");
  check_refused(changed([](Elf32_Ehdr& header) { header.e_machine = EM_ARM; }), "not RISC-V");
  check_refused(changed([](Elf32_Ehdr& header) { header.e_type = ET_REL; }), "not a linked");
  check_refused(changed([](Elf32_Ehdr& header) { header.e_entry = 4; }), "entry point");
  const std::string whole = small_file().bytes();
  check_refused(whole, "needs 1024 bytes", 1020);
  for (std::size_t size = 0; size < whole.size(); ++size)
    check_refused(whole.substr(0, size), size < SELFMAG ? "not an ELF" : "truncated");
}

TEST_CASE("a damaged executable is refused, or fits its memory") {
  std::mt19937 random(7);
  u32 refused = 0;
  for (u32 turn = 0; turn < 5000; ++turn) {
    std::string bytes = small_file().bytes();
    for (u32 change = 0; change <= turn % 3; ++change) bytes[random() % bytes.size()] = static_cast<char>(random());
    refused += refusal_of(bytes).empty() ? 0 : 1;
  }
  CHECK(refused > 1000);
}

}  // namespace
}  // namespace samples::manycore

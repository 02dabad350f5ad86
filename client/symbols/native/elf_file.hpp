// Reads the sections and symbols of an ELF file, with libelf.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/base/bytes.hpp"

struct Elf;
struct Elf_Scn;

namespace kymo::symbols {

struct ElfSymbol {
  uint64_t start = 0;
  uint64_t size = 0;
  const char* name = "";  // mangled
  const char* file = "";  // of a static function: its source file's name, without folders
  /// From 1 if several static functions have this name and file name, in the order of linking; otherwise 0.
  uint32_t number = 0;
};

struct ElfSection {
  uint64_t address = 0;
  Bytes bytes;
};

/// A program, a library or a separate debug file. What is damaged in it reads as missing.
class ElfFile {
 public:
  /// Returns null unless the file is 64-bit ELF. `path` may be "[vdso]".
  static std::unique_ptr<ElfFile> open(const std::string& path);
  ~ElfFile();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] Elf* handle() const { return elf_; }
  [[nodiscard]] uint16_t machine() const;
  [[nodiscard]] bool has_section(std::string_view name) const;
  /// Empty if there is none.
  [[nodiscard]] ElfSection section(std::string_view name) const;
  /// The file of symbols that is packed into this one (MiniDebugInfo), or null.
  [[nodiscard]] std::unique_ptr<ElfFile> packed_symbols() const;
  /// The bytes from that address to the end of its section. A debug file has none.
  [[nodiscard]] Bytes code_at(uint64_t address) const;
  /// The symbol that contains the address, or null.
  const ElfSymbol* symbol_at(uint64_t address);
  /// The function or variable of that name, whether it is exported or not.
  [[nodiscard]] std::optional<ElfSymbol> symbol_named(std::string_view name) const;
  /// The same, of the exported ones, which is much quicker in a large file.
  [[nodiscard]] std::optional<ElfSymbol> exported(std::string_view name) const;
  /// The bounds of the function at the address, without a name. They come from the unwind tables, which survive
  /// stripping.
  [[nodiscard]] std::optional<ElfSymbol> function_around(uint64_t address) const;
  /// The name and CRC-32 of its separate debug file; an empty name for none.
  [[nodiscard]] std::pair<std::string, uint32_t> debug_link() const;

 private:
  ElfFile() = default;
  [[nodiscard]] Elf_Scn* find_section(std::string_view name) const;
  [[nodiscard]] std::optional<ElfSymbol> find_symbol(std::string_view table, std::string_view name) const;
  void read_symbols();

  std::string path_;
  int descriptor_ = -1;
  std::vector<char> image_;
  Elf* elf_ = nullptr;
  bool has_read_symbols_ = false;
  std::vector<ElfSymbol> symbols_;  // by address
};

}  // namespace kymo::symbols

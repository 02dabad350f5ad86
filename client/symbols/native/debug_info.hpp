#pragma once

#include <memory>
#include <string>
#include <vector>

#include "client/symbols/native/elf_file.hpp"

struct Dwarf;

namespace kymo::symbols {

/// A function, and where it is at some address. What is not known is empty or 0.
struct CodeFrame {
  std::string name;
  std::string signature;
  std::string own_file;  // where it starts
  uint32_t own_line = 0;
  std::string file;
  uint32_t line = 0;

  /// Sets the name and the signature from a linker's name.
  void set_symbol(std::string_view symbol);
};

/// A file's DWARF. A unit's functions are listed when an address in it is first asked for.
class DebugInfo {
 public:
  /// The file must outlive it.
  explicit DebugInfo(const ElfFile& file);
  ~DebugInfo();

  /// The function there, and then those that are inlined into it. Empty if it is not known.
  std::vector<CodeFrame> frames_at(uint64_t address);
  /// Null for a file without DWARF.
  [[nodiscard]] Dwarf* handle() const;

 private:
  class Index;
  std::unique_ptr<Index> index_;
};

}  // namespace kymo::symbols

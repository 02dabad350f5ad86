// Looks up functions, inlined calls and source lines in DWARF, with libdw.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "client/symbols/native/code_frame.hpp"
#include "client/symbols/native/elf_file.hpp"

struct Dwarf;

namespace kymo::symbols {

/// A file's DWARF. A unit's functions are listed when an address in it is first asked for.
class DebugInfo {
 public:
  /// The file must outlive this object.
  explicit DebugInfo(const ElfFile& file);
  ~DebugInfo();

  /// The function at the address, and then the functions that are inlined into it there. Empty if the address is
  /// unknown.
  std::vector<CodeFrame> frames_at(uint64_t address);
  /// The addresses in a function at which the line table has a row, in order.
  std::vector<uint64_t> line_starts(uint64_t start, uint64_t end);
  /// The path of each source file that was compiled, without the headers that it includes.
  std::vector<std::string> compiled_files();
  /// Null for a file without DWARF.
  [[nodiscard]] Dwarf* handle() const;

 private:
  class Index;
  std::unique_ptr<Index> index_;
};

}  // namespace kymo::symbols

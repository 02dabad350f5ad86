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
  /// Null for a file without DWARF.
  [[nodiscard]] Dwarf* handle() const;

 private:
  class Index;
  std::unique_ptr<Index> index_;
};

}  // namespace kymo::symbols

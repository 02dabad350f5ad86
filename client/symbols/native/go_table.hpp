// Reads the table of functions and lines that Go's runtime needs, and that so survives stripping (.gopclntab). Its
// layout is that of Go 1.18 and later, as the package debug/gosym reads it.
#pragma once

#include <optional>

#include "client/symbols/native/code_frame.hpp"
#include "common/base/bytes.hpp"

namespace kymo::symbols {

class GoTable {
 public:
  /// `table` must outlive this object. The other two are the bounds of the section .text. A table that is damaged, or
  /// of another layout, names nothing.
  GoTable(Bytes table, uint64_t text_start, uint64_t text_size);

  /// In inlined code, the line is the callee's and the function is the outermost caller.
  [[nodiscard]] std::optional<CodeFrame> frame_at(uint64_t address) const;
  /// Whether the function at the address has no frame on the stack there, as in a leaf or in a prologue.
  [[nodiscard]] bool is_frameless_at(uint64_t address) const;

 private:
  /// The fields of the function at the address, or none.
  [[nodiscard]] Bytes function_at(uint64_t address) const;
  /// The value that a table of runs has at a distance from its function's start.
  [[nodiscard]] std::optional<uint32_t> value_at(uint32_t runs, uint64_t distance) const;
  [[nodiscard]] std::string file_at(Bytes function, uint64_t distance) const;

  uint64_t count_ = 0;
  uint64_t start_ = 0;
  uint32_t instruction_size_ = 1;
  Bytes names_;
  Bytes units_;
  Bytes files_;
  Bytes runs_;
  Bytes functions_;
};

}  // namespace kymo::symbols

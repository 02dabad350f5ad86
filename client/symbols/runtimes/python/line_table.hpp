// Decodes a code object's `co_linetable`, as CPython's lnotab_notes.txt (3.10) and locations.md (3.11 on) describe it.
#pragma once

#include "common/base/bytes.hpp"

namespace kymo::symbols::python {

/// The line of the instruction at a byte offset. An instruction without a line gets that of the one before it.
uint32_t line_at(Bytes table, uint32_t minor, uint32_t first_line, uint64_t offset);

}  // namespace kymo::symbols::python

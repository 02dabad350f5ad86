// Puts the frames of CPython 3.10 and later among a stack's native frames.
//
// A sample has the native stack and the registers of one instant, while the interpreter's frames can only be read a
// moment later, when the thread may be in another function. So the two are combined. Each native call of the
// interpreter's loop keeps its instruction pointer in a register, which gives the function and line of that instant.
// The later reading, or an earlier one that had the same function at the same depth, gives that function's callers.
#pragma once

#include "client/symbols/runtimes/runtime.hpp"

namespace kymo::symbols::python {

bool is_in(const ElfFile& file);

/// Null, with a note, for a version that cannot be read.
std::unique_ptr<Runtime> open(Module& module, const Mapping& mapping, const RuntimeContext& context);

/// Where a process has what is needed of its interpreter.
struct Addresses {
  uint64_t runtime = 0;
  uint64_t code_type = 0;
  uint64_t loop = 0;  // _PyEval_EvalFrameDefault
  uint64_t loop_size = 0;
};

/// `is_interpreter` says whether a native frame's address is the interpreter's own. Null for an unknown version.
std::unique_ptr<Runtime> open(uint32_t minor, const Addresses& addresses,
                              std::function<bool(const AddressSpace&, uint64_t)> is_interpreter,
                              const RuntimeContext& context);

}  // namespace kymo::symbols::python

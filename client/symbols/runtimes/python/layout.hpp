// Where each version of CPython keeps the fields that a profiler reads, as offsets in bytes on 64-bit Linux. They are
// fixed within a minor version, except those that the interpreter publishes in `_Py_DebugOffsets` from 3.13 on.
#pragma once

#include "client/symbols/runtimes/remote_memory.hpp"

namespace kymo::symbols::python {

constexpr uint32_t kOldestMinor = 10;
constexpr uint32_t kNewestMinor = 15;

struct Layout {
  uint32_t minor = 0;  // of Python 3
  bool is_free_threaded = false;
  uint32_t header = 0;  // what a free-threaded build adds to the head of every object

  // _PyRuntimeState and PyInterpreterState
  uint64_t first_interpreter = 0;
  uint64_t next_interpreter = 0;
  uint64_t first_thread = 0;
  uint64_t gil = 0;  // up to 3.11 the lock itself, in the runtime; later a pointer, in the interpreter

  // PyThreadState and _PyCFrame
  uint32_t next_thread = 8;
  uint32_t c_frame = 0;        // up to 3.12
  uint32_t current_frame = 0;  // in the C frame for 3.11 and 3.12, and otherwise in the thread
  uint32_t outer_c_frame = 0;

  // PyFrameObject in 3.10, and later _PyInterpreterFrame
  uint32_t frame_code = 0;
  uint32_t outer_frame = 0;
  uint32_t instruction = 0;  // an index in 3.10, and later a pointer
  uint32_t owner = 0;        // `is_entry` in 3.11
  uint32_t locals = 0;

  // PyCodeObject
  uint32_t first_line = 0;
  uint32_t file = 0;
  uint32_t name = 0;  // the qualified one, from 3.11 on
  uint32_t line_table = 0;
  uint32_t bytecode = 0;  // a pointer to a bytes object in 3.10, and later the instructions themselves

  uint32_t shared_keys = 0;  // PyHeapTypeObject

  /// None for a version that is not known. `runtime` is the address of `_PyRuntime`.
  static std::optional<Layout> of(uint32_t minor, RemoteMemory& memory, uint64_t runtime);
};

}  // namespace kymo::symbols::python

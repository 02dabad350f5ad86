// Reads the interpreter's own records of its threads and their frames.
#pragma once

#include "client/symbols/runtimes/python/layout.hpp"

namespace kymo::symbols::python {

struct Frame {
  uint64_t address = 0;
  uint64_t code = 0;
  uint64_t instruction = 0;
  bool is_on_data_stack = false;  // and not in an object, as a generator's is
  bool is_executing = false;      // so it has no callee in its segment; known from 3.11 to 3.13
};

/// The frames that one native call of `_PyEval_EvalFrameDefault` runs. From 3.11 on, a call from Python to Python makes
/// no native call, so there can be many.
struct Segment {
  uint64_t anchor = 0;        // the address of one of that call's local variables
  std::vector<Frame> frames;  // outermost first
};

class ThreadStates {
 public:
  /// `runtime` is the address of `_PyRuntime`.
  ThreadStates(const Layout& layout, RemoteMemory& memory, uint64_t runtime)
      : layout_(layout), memory_(memory), runtime_(runtime) {}

  /// The address of each thread's `PyThreadState`.
  std::vector<uint64_t> list();
  /// An address on the native stack of the thread, if it runs Python code; otherwise 0.
  uint64_t innermost_anchor(uint64_t state);
  /// The thread's frames, outermost first. The thread calls and returns while they are read, so the inner ones may be
  /// what is left of calls that have ended.
  std::vector<Segment> stack_of(uint64_t state);
  /// Whether the address is within an interpreter's global lock.
  bool is_in_gil(uint64_t address);

 private:
  std::vector<uint64_t> interpreters();
  /// Innermost first, and so are the frames of each. Stops after `most` segments.
  std::vector<Segment> walk(uint64_t state, size_t most);

  const Layout& layout_;
  RemoteMemory& memory_;
  uint64_t runtime_;
};

}  // namespace kymo::symbols::python

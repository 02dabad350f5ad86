#pragma once

#include "client/namespaces.hpp"
#include "client/record/observe/processes/process_tree.hpp"
#include "client/record/observe/stacks/runtimes.hpp"
#include "client/record/observe/stacks/wait_names.hpp"
#include "client/symbols/native/unwinder.hpp"
#include "server/observe/sources/kernel_functions.hpp"
#include "server/observe/sources/records.hpp"

namespace kymo::record {

/// Unwinds the stacks of other processes' threads, and reports them as observations.
///
/// A sample comes with a copy of up to 60 KiB of stack. The copy is unwound at once, and only the addresses are kept.
/// So a sample takes tens of bytes in the file, and none of the program's data is saved.
class Stacks {
 public:
  /// `observe` gets what the stacks refer to, and must take it at once.
  Stacks(SymbolSearchPaths search_paths, sources::KernelFunctions& kernel_functions, const ProcessTree& process_tree,
         Observe observe)
      : runtimes(observe),
        unwinder_(std::move(search_paths)),
        kernel_functions_(kernel_functions),
        process_tree_(process_tree) {}

  /// Follows mappings and thread states. Must be given all observations of the program.
  void take(const Observation& observation);

  /// Unwinds a record that may have a copy of the stack, and reports it with its addresses, the kernel's included.
  void unwind(const sources::Record& record, Observe observe);
  /// Whether the sample's stack passes through code whose mapping has not been observed.
  bool has_unknown_code(const sources::Record& record);
  /// Reports as `waiting` the stack of each blocked thread whose wait has not been reported.
  void sample_waits(Observe observe) { look_at_waits(true, observe); }
  /// Reports only the waits for a runtime's global lock, which `sample_waits` reports too.
  void sample_lock_waits(Observe observe) { look_at_waits(false, observe); }

  Runtimes runtimes;

 private:
  void look_at_waits(bool wants_stacks, Observe observe);
  bool sample_wait(int pid, int thread, bool wants_stack, Observe observe);
  /// `age` is how long the thread may have run since. The addresses last until the next call.
  std::span<const uint64_t> user_stack(const Observation& sample, Nanos age, const Registers& registers, Bytes stack);
  void drop_hidden_frames(const AddressSpace& space);
  void note_refusal(int error, Observe observe);

  AddressSpaces spaces_;
  Unwinder unwinder_;
  sources::KernelFunctions& kernel_functions_;
  const ProcessTree& process_tree_;
  WaitNames wait_names_;
  std::map<uint32_t, uint32_t> unseen_waits_;  // the pid of each such thread, by its id
  std::array<uint64_t, kMaxSampleDepth> addresses_{};
  std::vector<uint8_t> copy_ = std::vector<uint8_t>(size_t{128} << 10U);
  std::vector<uint64_t> user_addresses_;
  bool may_have_hidden_frames_ = false;
  bool has_noted_refusal_ = false;
};

}  // namespace kymo::record

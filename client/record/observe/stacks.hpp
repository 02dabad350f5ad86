#pragma once

#include "client/namespaces.hpp"
#include "client/symbols/native/unwinder.hpp"
#include "server/observe/sources/records.hpp"

namespace kymo::record {

/// Unwinds the stacks of other processes' threads, and reports them as observations.
///
/// A sample comes with a copy of up to 60 KiB of stack. The copy is unwound at once, and only the addresses are kept.
/// So a sample takes tens of bytes in the file, and none of the program's data is saved.
class Stacks {
 public:
  explicit Stacks(SymbolSearchPaths search_paths) : unwinder_(std::move(search_paths)) {}

  /// Follows mappings and thread states. Must be given all observations.
  void take(const Observation& observation);

  /// Unwinds a sample that has a copy of the stack, and reports the sample with its addresses.
  void unwind(const sources::Record& record, Observe observe);
  /// Whether the sample's stack passes through code whose mapping has not been observed.
  bool has_unknown_code(const sources::Record& record);
  /// Reports a blocked thread's stack as `waiting`, unless the thread runs, or the same wait has been reported.
  /// `may_have_run` says that context switches are not observed.
  void sample_blocked(int pid, int thread, Nanos time, bool may_have_run, Observe observe);

 private:
  void note_refusal(int error, Observe observe);

  AddressSpaces spaces_;
  Unwinder unwinder_;
  /// By thread id: the stack pointer and the instruction at which each blocked thread was last seen.
  std::unordered_map<uint32_t, std::pair<uint64_t, uint64_t>> waits_;
  std::vector<uint8_t> copy_ = std::vector<uint8_t>(size_t{128} << 10U);
  bool has_noted_refusal_ = false;
};

}  // namespace kymo::record

#pragma once

#include "client/namespaces.hpp"
#include "client/symbols/native/unwinder.hpp"
#include "server/observe/sources/records.hpp"

namespace kymo::record {

/// Observes the stacks of other processes' threads.
class Stacks {
 public:
  explicit Stacks(SymbolPlaces places) : unwinder_(std::move(places)) {}

  /// It must be given all observations.
  void take(const Observation& observation);

  /// For a sample with a copy of the stack.
  void unwind(const sources::Record& record, Observe observe);
  /// Whether such a sample passes through code whose mapping has not been observed.
  bool has_unknown_code(const sources::Record& record);
  /// Observes it as `waiting`, unless it runs or is known to wait there. `may_have_run` says that switches are not
  /// seen.
  void look_at_blocked(int pid, int thread, Nanos time, bool may_have_run, Observe observe);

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

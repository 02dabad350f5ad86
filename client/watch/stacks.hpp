#pragma once

#include <functional>
#include <set>

#include "client/symbols/unwinder.hpp"
#include "server/sources/records.hpp"

namespace kymo {

/// Observes the stacks of other processes' threads.
class Stacks {
 public:
  explicit Stacks(SymbolPlaces places) : unwinder_(std::move(places)) {}

  /// It must be given all observations.
  void take(const Observation& observation);

  /// For a sample with a copy of the stack.
  void unwind(const sources::Record& record, Observe observe);
  /// Observes it as `waiting`, unless it runs or is known to wait there. `may_have_run` says that switches are not
  /// seen.
  void look_at_blocked(int pid, int thread, Nanos time, bool may_have_run, Observe observe);
  /// Stops a running thread for a sample, which weighs the CPU time that it has had, up to `most`. `on_strange_code` is
  /// called when it is outside all code that is known.
  void interrupt(int pid, int thread, Nanos most, const std::function<void()>& on_strange_code, Observe observe);

 private:
  struct ThreadState {
    std::optional<std::pair<uint64_t, uint64_t>> waits_at;
    std::optional<Nanos> cpu_time;
  };

  void note_refusal(const char* what, int error, Observe observe);

  AddressSpaces spaces_;
  Unwinder unwinder_;
  std::unordered_map<uint32_t, ThreadState> threads_;
  std::vector<uint8_t> copy_ = std::vector<uint8_t>(size_t{128} << 10U);
  std::set<const char*> refused_;
};

}  // namespace kymo

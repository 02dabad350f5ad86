// Holds the chunks of connected sources back until their clocks are lined up.
//
// An answer to a clock query comes after all of the source's earlier events. So chunks that wait for the next answer
// are mapped between two measurements and not beyond the last, and a clock's step is known before it can misplace them.
#pragma once

#include <list>
#include <map>
#include <set>

#include "client/record/channel.hpp"
#include "client/record/machines/machines.hpp"

namespace kymo::record {

class SourceGate {
 public:
  /// Is given each message in turn, without its clock answers.
  using Pass = std::function<void(IngestMessage&, const SourceRecord&)>;

  SourceGate(Machines& machines, Pass pass) : machines_(machines), pass_(std::move(pass)) {}

  /// Takes a `chunks` or a `closed` message. `is_local` says that the source is known to be on this machine.
  void take(IngestMessage message, bool is_local);
  /// When `pass_overdue` should be called next, or kEndOfTime.
  [[nodiscard]] Nanos due() const { return !deadlines_.empty() ? deadlines_.begin()->first : kEndOfTime; }
  /// Passes on what has waited too long for a measurement, or everything at kEndOfTime.
  void pass_overdue(Nanos time);

 private:
  struct Source {
    std::optional<SourceIdentity> identity;
    std::vector<ClockMeasurement> first_measurements;  // until its machine is known
    std::optional<uint32_t> machine;
    std::list<IngestMessage> held;
    size_t held_bytes = 0;
    Nanos deadline = kEndOfTime;
  };

  /// Takes the clock answers out of the message. Returns true if one says that the held chunks can go.
  bool read_clock_chunks(Source& source, IngestMessage& message);
  void note_times(uint32_t machine, Bytes chunks);
  void release(uint32_t number, Source& source);

  Machines& machines_;
  Pass pass_;
  std::map<uint32_t, Source> sources_;
  std::set<std::pair<Nanos, uint32_t>> deadlines_;  // of the sources that hold something
  size_t held_bytes_ = 0;
};

}  // namespace kymo::record

// Works out which machine each source of a recording is on, and lines the machines' clocks up.
//
// The capture's clock is the recorder's, plus a constant. While a recording of one connection has only that machine,
// its times are taken as they are, and the constant follows its clock. So lengths are exact unless they have to be
// compared with another machine's.
#pragma once

#include <deque>
#include <functional>

#include "client/record/machines/machine_clock.hpp"

namespace kymo::record {

/// What a source's first `process` chunk and its first round trips say.
struct SourceIdentity {
  std::string host;
  std::string boot;
  Nanos unix_offset = 0;  // what is added to its times to get Unix times
  std::vector<ClockMeasurement> measurements;
};

class Machines {
 public:
  struct Output {
    std::function<void(const ClockRecord&)> write;
    std::function<void(const std::string&)> warn;
  };

  /// With `may_have_one`, the recording begins with a single connection.
  Machines(bool may_have_one, Output output);

  // These two return the machine's number, as in SourceRecord.
  uint32_t own_machine();
  uint32_t find(const SourceIdentity& identity);

  /// Returns false for a measurement that contradicts the machine's other sources. It is then left out, since one
  /// program must not move the others. When the machine's clock has stepped, the next source will say so too.
  bool measure(uint32_t machine, uint32_t source, const ClockMeasurement& measurement);
  /// Whether a measurement would improve the times that come before it, so that they should wait for one.
  [[nodiscard]] bool is_steered(uint32_t machine) const;
  /// Must be called before these times of the machine's are mapped.
  void note_mapped(uint32_t machine, Nanos from, Nanos to);
  /// Writes the last error bounds.
  void finish();

 private:
  struct Entry {
    std::string host;
    std::string boot;
    MachineClock clock;
    uint32_t steps = 0;
    std::map<uint32_t, Nanos> heard;  // when each of its sources last agreed with the clock
    uint32_t dissenter = 0;           // the source that has contradicted it since, if any
    Nanos dissent_since = kEndOfTime;
  };

  uint32_t add(Entry entry);
  bool is_outvoted(Entry& entry, uint32_t source, const ClockMeasurement& measurement);
  void doubt(const std::string& host);
  void update(Entry& entry);

  Output output_;
  std::deque<Entry> entries_;  // the machine's number is the index + 1
  std::string own_boot_;
  std::optional<uint32_t> own_machine_;
  std::optional<Nanos> base_;  // the constant, once it is fixed
  bool first_was_alone_ = false;
  bool has_doubted_ = false;
};

}  // namespace kymo::record

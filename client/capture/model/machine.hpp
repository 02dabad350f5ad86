// The computers that a capture's streams came from, and how their clocks relate to the capture's.
#pragma once

#include <string>
#include <vector>

#include "client/capture/model/tracks.hpp"

namespace kymo::capture {

/// How a machine's clock was lined up with the capture's.
struct ClockFit {
  enum class Basis : uint8_t {
    exact,       // it is the capture's clock, but perhaps for an offset
    measured,    // by round trips over its connections
    wall_clock,  // by the date and time that the machine believes in
    flows,       // in a merge, by the flows that lead to it and from it
    manual,      // in a merge, by the user
  };

  Basis basis = Basis::exact;
  Nanos offset = 0;  // what is added to the machine's times; where that varies, at its latest
  double drift = 0;  // the share by which the offset grows with time, so negative for a clock that runs fast
  Nanos error = 0;   // the most by which any of its times is off in the capture, or kUnknownClockError
  Nanos least_round_trip = 0;
  uint64_t measurements = 0;
  uint32_t steps = 0;        // how often its clock jumped against the capture's
  Nanos measured_error = 0;  // as `error`, but without the history from before the first measurement

  bool operator==(const ClockFit&) const = default;
  void write(auto& out) const {
    out.put_uint(static_cast<uint8_t>(basis));
    for (const int64_t number : {offset, pack_real(drift), error, least_round_trip}) out.put_int(number);
    out.put_uint(measurements);
    out.put_uint(steps);
    out.put_int(measured_error);
  }
  static ClockFit read(ByteReader& in) {
    const ClockFit fit{static_cast<Basis>(in.get_uint32(static_cast<uint8_t>(Basis::manual))),
                       std::clamp(in.get_int(), kStartOfTime, kEndOfTime),
                       unpack_real(in.get_int()),
                       in.get_time(),
                       in.get_time(),
                       in.get_uint(),
                       in.get_uint32(),
                       in.get_time()};
    if (!(fit.drift > -1 && fit.drift < 1) || fit.error < kUnknownClockError || fit.least_round_trip < 0) in.fail();
    return fit;
  }
};

/// The streams that have one host name and one clock. All imported streams share a machine without a name.
struct Machine {
  std::string host;
  std::string name;  // the host's, made unique: "box", "box (2)"
  ClockFit clock;
};

/// The body of a `source` chunk, which comes before its stream's `process` chunk. A stream without one has zeros.
struct SourceRecord {
  /// Streams with the same number have the same clock. In a recording, 0 is the recorder's own machine.
  uint32_t machine = 0;
  /// Only streams with the same number can describe the same process.
  uint32_t pid_space = 0;
  /// A relay has named the stream's code on its own machine, so the paths of its modules mean nothing on this one.
  bool is_relayed = false;

  void write(auto& out) const {
    for (const uint32_t number : {machine, pid_space}) out.put_uint(number);
    out.put_uint(is_relayed);
  }
  static SourceRecord read(ByteReader& in) { return {in.get_uint32(kMaxStreams), in.get_uint32(), in.get_uint() != 0}; }
};

/// One round trip: the recorder sends a query, and the machine answers it.
struct ClockMeasurement {
  Nanos sent = 0;  // this and `arrived` are on the recorder's clock, and the others on the machine's
  Nanos received = 0;
  Nanos answered = 0;
  Nanos arrived = 0;

  [[nodiscard]] Nanos round_trip() const { return (arrived - sent) - (answered - received); }
};

/// The start of one straight piece of the line that maps a machine's times to the capture's.
struct ClockKnot {
  static constexpr unsigned kRateBits = 40;

  Nanos own = 0;     // the machine's time
  Nanos time = 0;    // the same moment in the capture
  int64_t rate = 0;  // by how much the capture's time runs faster from here on, in units of 2^-kRateBits

  void write(auto& out) const {
    for (const int64_t number : {own, time, rate}) out.put_int(number);
  }
  static ClockKnot read(ByteReader& in) { return {in.get_time(), in.get_time(), in.get_int()}; }
};

/// The body of a `clock` chunk: the news about one machine's clock. The chunk belongs to no stream.
struct ClockRecord {
  uint32_t machine = 0;  // as in SourceRecord
  ClockFit fit;          // replaces the earlier one
  std::vector<ClockMeasurement> measurements;
  std::vector<ClockKnot> knots;

  void write(auto& out) const {
    out.put_uint(machine);
    fit.write(out);
    out.put_uint(measurements.size());
    for (const ClockMeasurement& each : measurements) {
      for (const Nanos time : {each.sent, each.received, each.answered - each.received, each.arrived - each.sent})
        out.put_int(time);
    }
    out.put_uint(knots.size());
    for (const ClockKnot& knot : knots) knot.write(out);
  }
  static ClockRecord read(ByteReader& in) {
    ClockRecord record{in.get_uint32(kMaxStreams), ClockFit::read(in)};
    for (size_t count = in.get_count(); in.ok() && record.measurements.size() < count;) {
      const Nanos sent = in.get_time();
      const Nanos received = in.get_time();
      record.measurements.push_back({sent, received, in.get_time(received), in.get_time(sent)});
    }
    for (size_t count = in.get_count(); in.ok() && record.knots.size() < count;)
      record.knots.push_back(ClockKnot::read(in));
    return record;
  }
};

}  // namespace kymo::capture

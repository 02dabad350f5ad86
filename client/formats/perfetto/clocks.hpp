// Brings the times of a trace's many clocks onto its primary one, by the snapshots in which several were read at once.
#pragma once

#include "client/formats/perfetto/sequence.hpp"

namespace kymo::formats::perfetto {

/// Sums of times are unsigned, so that damaged ones wrap around. The builder refuses what is out of range.
class Clocks {
 public:
  explicit Clocks(Builder& builder) : builder_(builder) {}

  /// Must be given all snapshots, and `relate` must be called, before any time is asked for.
  void learn(const Message& snapshot);
  void relate();

  /// Sets the sequence's own clocks.
  void take(const Message& snapshot, Sequence& sequence);
  /// Advances an incremental clock. None for a packet without a time.
  std::optional<Nanos> time_of(const Message& packet, Sequence& sequence);
  Nanos convert(uint64_t clock, uint64_t nanoseconds);
  /// What `convert` adds to a reading of `clock` that is taken at about `time`. 0 if no snapshot has that clock.
  [[nodiscard]] Nanos offset_at(uint64_t clock, Nanos time) const;

 private:
  struct Reading {
    uint64_t clock = 0;
    uint64_t nanoseconds = 0;
  };

  static std::vector<Reading> shared_readings_in(const Message& snapshot);
  [[nodiscard]] std::optional<uint64_t> on_primary(const Reading& reading) const;
  /// When the snapshot was taken, by the first of its clocks that is related to the primary one.
  [[nodiscard]] std::optional<uint64_t> on_primary(const std::vector<Reading>& readings) const;

  Builder& builder_;
  std::optional<uint64_t> primary_;
  std::optional<uint64_t> first_used_;
  std::vector<std::vector<Reading>> snapshots_;
  std::map<uint64_t, std::map<uint64_t, uint64_t>> offsets_;  // by clock, and by its reading from which they hold
};

}  // namespace kymo::formats::perfetto

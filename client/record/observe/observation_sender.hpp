#pragma once

#include <optional>

#include "client/namespaces.hpp"
#include "common/base/buffer.hpp"
#include "common/format/clock_change.hpp"
#include "common/format/format.hpp"
#include "common/format/observation.hpp"

namespace kymo::record {

/// Sends a watcher's observations as a stream.
///
/// A program is sampled by default only if it has no Kymo in it, which becomes known a moment after its start. Until
/// `decide` is called, the stream is held back, and encoded both with the samples and without.
class ObservationSender {
 public:
  /// The caller keeps ownership of the socket.
  ObservationSender(int socket, Nanos start, bool is_undecided);

  /// `is_tentative` marks an observation that a program with Kymo in it does not need.
  void add(const Observation& observation, bool is_tentative);
  [[nodiscard]] bool is_undecided() const { return is_undecided_; }
  void decide(bool keeps_tentative);
  /// Sends the observations and a progress chunk, unless still undecided. All observations before `until` must have
  /// been added.
  void flush(Nanos until);
  void end(Nanos time, Ending ending);

 private:
  void send_observations();
  void send(Bytes bytes) const;

  int socket_;
  bool is_undecided_;
  std::array<ObservationWriter, 2> writers_;  // without the tentative observations, and with them
  size_t chosen_ = 1;
  uint64_t sequence_ = 0;
  Nanos until_;
  std::vector<uint8_t> chunk_;
  SuspendDetector suspends_;
};

}  // namespace kymo::record

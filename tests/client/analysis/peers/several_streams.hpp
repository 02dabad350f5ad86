// Puts invented streams into one capture, as the processes of several machines.
#pragma once

#include "client/derive/track_deriver.hpp"
#include "tests/support/queries.hpp"
#include "tests/support/stream_builder.hpp"

namespace kymo::test {

struct SeveralStreams {
  /// Adds the builder's stream, with `process` in place of its own record.
  void add(StreamBuilder& builder, const ProcessRecord& process, uint32_t machine = 0);
  void set_clock(const ClockRecord& record);
  /// Publishes and returns a snapshot.
  std::shared_ptr<const Snapshot> snapshot();
  std::string save(const std::string& path) {
    snapshot();
    return live.save(path);
  }

  TrackDeriver deriver;
  LiveCapture live{kDefaultCacheBytes, &deriver};
};

}  // namespace kymo::test

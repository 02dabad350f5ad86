// On the far side: follows the capture that a session is writing, and sends what the near side needs to build its own.
//
// The capture is the queue, so a slow connection never holds up the recording.
#pragma once

#include <map>

#include "client/record/session.hpp"
#include "client/record/ssh/relay_link.hpp"

namespace kymo::record {

class CaptureTail {
 public:
  /// `is_live` is that of the session's options.
  CaptureTail(const Session& session, bool is_live) : session_(session), is_live_(is_live) {}

  /// Queues chunks on the link, until that has enough for now or there are no more.
  Status send_more(RelayLink& link);
  /// Whether `send_more` has stopped only because it had done enough for one call.
  [[nodiscard]] bool has_more() const { return next_ < end_; }
  /// Whether the recording is over, and all of it has been queued.
  [[nodiscard]] bool is_done() const { return is_last_batch_ && !has_more(); }

 private:
  void begin_batch();
  void send_progress(RelayLink& link);

  const Session& session_;
  bool is_live_;
  // A batch ends where the session was between two of its messages, so it has the symbols for all of its chunks. Those
  // lie behind the chunks that they are for, and are sent in a pass of their own.
  uint64_t next_symbols_ = sizeof(Preamble);
  uint64_t next_ = sizeof(Preamble);
  uint64_t end_ = sizeof(Preamble);
  bool is_last_batch_ = false;
  std::shared_ptr<const Snapshot> snapshot_;  // at the batch's end, if the session is live
  std::map<uint32_t, Nanos> sent_progress_;   // by stream
  std::vector<uint8_t> chunk_;
};

}  // namespace kymo::record

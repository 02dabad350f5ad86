// Decides when to ask a peer for its time. The ingest thread makes use of the answers.
#pragma once

#include <functional>

#include "client/namespaces.hpp"
#include "common/base/buffer.hpp"
#include "common/format/records.hpp"

namespace kymo::record {

/// One query is under way at a time. The first few follow each other at once, while the peer holds its history back.
class ClockProbe {
 public:
  /// `send` gets a whole `clock_query` chunk.
  explicit ClockProbe(std::function<void(Buffer&)> send) : send_(std::move(send)) {}

  /// Sends the first query.
  void start();
  [[nodiscard]] bool awaits(const ClockAnswer& answer) const { return is_waiting_ && answer.sent == sent_at_; }
  void note_answer(const ClockAnswer& answer);
  /// Sends the next query if that is due.
  void query_if_due();
  /// The same for a server's TCP connection, at each `progress` chunk, but not while the stream is far behind. Its
  /// server may have closed the socket by then, and a query would make its kernel throw away the unsent rest.
  /// `ends_read` says that no byte has come after the chunk.
  void note_progress(Nanos time, bool ends_read);

 private:
  void query(bool holds_history);

  std::function<void(Buffer&)> send_;
  Nanos started_at_ = 0;
  Nanos sent_at_ = 0;
  Nanos least_offset_ = 0;  // from the peer's clock to ours, by the latest answer
  int queries_ = 0;
  int quiet_reads_ = 0;
  bool is_waiting_ = false;
};

}  // namespace kymo::record

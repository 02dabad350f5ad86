// Hands one stream's chunks to an indexer as the ingest thread does.
#pragma once

#include "client/capture/index/indexer.hpp"
#include "client/record/machines/source_gate.hpp"
#include "tests/fuzz/target.hpp"

namespace kymo::fuzz {

/// A stream that has a clock answer counts as another machine's, whose clock is lined up with the capture's.
class Feed {
 public:
  /// Every answer seems to arrive at this time.
  static constexpr Nanos kArrival = 5 * kSecond;

  Feed(Indexer& indexer, Bytes stream)
      : indexer_(indexer),
        is_local_(as_text(stream).find(as_text(bytes_of(ChunkHeader{.kind = ChunkKind::clock_answer}).first(4))) ==
                  std::string_view::npos) {}

  void add(Bytes chunk) {
    gate_.take({.chunks = {chunk.begin(), chunk.end()}, .time = kArrival, .source = 1}, is_local_);
  }
  void finish() {
    gate_.pass_overdue(kEndOfTime);
    machines_.finish();
  }

 private:
  void write(const ClockRecord& record) {
    indexer_.append_own(0, ChunkKind::clock, [&](Buffer& body) { record.write(body); });
  }
  void append(IngestMessage& message, const SourceRecord& source) {
    if (!is_local_ && indexer_.streams().empty())
      indexer_.append_own(0, ChunkKind::source, [&](Buffer& body) { source.write(body); });
    if (!message.chunks.empty()) indexer_.append(0, message.chunks);
  }

  Indexer& indexer_;
  const bool is_local_;
  Machines machines_{false, {std::bind_front(&Feed::write, this), [](const std::string&) {}}};
  SourceGate gate_{machines_, std::bind_front(&Feed::append, this)};
};

}  // namespace kymo::fuzz

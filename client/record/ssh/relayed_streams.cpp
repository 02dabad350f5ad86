#include "client/record/ssh/relayed_streams.hpp"

namespace kymo::record {

void RelayedStreams::add(IngestMessage::Kind kind, uint64_t connection, const Chunk& chunk, Nanos time) {
  if (messages.empty() || messages.back().kind != kind || messages.back().connection != connection ||
      messages.back().time != time)
    messages.push_back({.kind = kind, .connection = connection, .time = time});
  std::vector<uint8_t>& bytes = messages.back().chunks;
  for (const Bytes part : {bytes_of(chunk.header), chunk.body}) bytes.insert(bytes.end(), part.begin(), part.end());
  // The number of a stream on the far side means nothing in the capture.
  if (kind == IngestMessage::Kind::relayed) seal_chunk(MutableBytes(bytes).last(chunk.size()), chunk.header.kind);
}

Status RelayedStreams::take(const Chunk& chunk, Nanos time) {
  // A recording embeds at most half of this. The capture's other sources keep half of its streams.
  constexpr size_t kMostAttachedBytes = size_t{48} << 20U;
  constexpr size_t kMostRelayedStreams = kMaxStreams / 2;
  const ChunkKind kind = chunk.header.kind;
  const uint32_t stream = chunk.header.stream;
  if (chunk.header.flags != 0) return Error{"sent a chunk that only this side may write"};
  if (kind == ChunkKind::clock_answer) {
    add(IngestMessage::Kind::chunks, 0, chunk, time);
    return {};
  }
  if (kind == ChunkKind::symbols || kind == ChunkKind::attachment) {
    if (kind == ChunkKind::attachment && (attached_bytes_ += chunk.size()) > kMostAttachedBytes)
      return Error{"sent over 48 MiB of source and code"};
    add(IngestMessage::Kind::relayed, 0, chunk, time);
    return {};
  }
  if (kind >= ChunkKind::annotations) return Error{"sent a chunk that only this side may write"};
  if (stream > count_ || (stream == count_) != (kind == ChunkKind::process)) return Error{"sent a stream out of order"};
  if (stream == kMostRelayedStreams) return Error{"sent over 131,072 streams"};
  if (kind == ChunkKind::process) ++count_;
  add(IngestMessage::Kind::chunks, uint64_t{stream} + 1, chunk, time);
  return {};
}

void RelayedStreams::warn(std::string text) {
  constexpr size_t kMostWarnings = 20;
  if (++warnings_ <= kMostWarnings)
    messages.push_back({.kind = IngestMessage::Kind::warning, .error = std::move(text)});
}

void RelayedStreams::close(const std::string& error, Nanos time) {
  messages.reserve(messages.size() + count_ + 1);
  for (uint64_t stream = 0; stream < count_; ++stream)
    messages.push_back({.kind = IngestMessage::Kind::closed, .connection = stream + 1, .time = time});
  messages.push_back({.kind = IngestMessage::Kind::closed, .error = error});
}

}  // namespace kymo::record

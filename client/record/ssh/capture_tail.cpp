#include "client/record/ssh/capture_tail.hpp"

namespace kymo::record {
namespace {

/// The near side derives its own tracks, and builds its own index.
bool is_for_near_side(const ChunkHeader& header) {
  return header.flags == 0 && (header.kind < ChunkKind::annotations || header.kind == ChunkKind::attachment);
}

}  // namespace

void CaptureTail::begin_batch() {
  const SessionState state = session_.state();
  is_last_batch_ = state.phase == SessionState::Phase::over;
  snapshot_ = is_live_ && !is_last_batch_ ? session_.capture()->snapshot() : nullptr;
  end_ = std::max(end_, snapshot_ != nullptr ? snapshot_->bytes : state.bytes);
}

/// A capture keeps few of a stream's `progress` chunks, and a live view needs the latest.
void CaptureTail::send_progress(RelayLink& link) {
  for (uint32_t number = 0; number < snapshot_->streams.size(); ++number) {
    const Stream& stream = snapshot_->streams[number];
    if (stream.ending != Ending::none || !is_time(stream.settled) ||
        std::exchange(sent_progress_[number], stream.settled) == stream.settled)
      continue;
    Buffer chunk;
    put_chunk(chunk, ChunkKind::progress, [&](Buffer& body) { body.put_int(stream.settled); });
    seal_chunk(chunk.written(), ChunkKind::progress, number);
    link.send_chunk(chunk.written());
  }
}

Status CaptureTail::send_more(RelayLink& link) {
  // An answer to a clock query waits behind what is queued.
  constexpr size_t kEnoughBytes = size_t{128} << 10U;
  constexpr int kEnoughChunks = 1024;
  if (is_done() || link.count_unsent() >= kEnoughBytes) return {};
  if (!has_more()) begin_batch();
  const Store& store = session_.capture()->store;
  for (int count = 0; has_more() && link.count_unsent() < kEnoughBytes && count < kEnoughChunks; ++count) {
    const bool wants_symbols = next_symbols_ < end_;
    uint64_t& offset = wants_symbols ? next_symbols_ : next_;
    chunk_.resize(sizeof(ChunkHeader));
    bool is_read = store.read(offset, chunk_);
    const auto header = load<ChunkHeader>(chunk_.data());
    const bool is_sent = wants_symbols ? header.kind == ChunkKind::symbols : is_for_near_side(header);
    if (is_read && (is_sent || header.kind == ChunkKind::source)) {
      chunk_.resize(sizeof header + header.size);
      is_read = store.read(offset, chunk_);
    }
    if (!is_read) return Error{"cannot read the recording back"};
    // The near side lines up only this machine's clock.
    if (ByteReader in(Bytes(chunk_).subspan(sizeof header));
        header.kind == ChunkKind::source && SourceRecord::read(in).machine != 0)
      return Error{"a program that it was to join is on yet another machine, or has an older Kymo in it"};
    if (is_sent) link.send_chunk(chunk_);
    offset += sizeof header + header.size;
  }
  if (!has_more() && snapshot_ != nullptr) send_progress(link);
  return {};
}

}  // namespace kymo::record

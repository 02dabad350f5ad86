#include "client/record/ingest.hpp"

#include <algorithm>
#include <csignal>

namespace kymo::record {
namespace {

constexpr Nanos kSnapshotInterval = 16 * kMillisecond;
/// With very many tracks snapshots come less often, so that they take at most an eighth of the thread's time.
constexpr Nanos kTimePerSnapshotTime = 8;
/// A Ctrl-C may kill the program this long before `note_stop` is called.
constexpr Nanos kStopTolerance = 250 * kMillisecond;

bool asks_to_end(int64_t signal) {
  return signal == SIGINT || signal == SIGTERM || signal == SIGHUP;
}

/// A store that has failed takes no more chunks, so only the snapshot can say that the open streams broke off, and why.
/// Whatever is saved or exported from the snapshot then says the same.
std::shared_ptr<const Snapshot> with_failure(std::shared_ptr<const Snapshot> snapshot, const Status& status) {
  if (status.ok()) return snapshot;
  auto broken = std::make_shared<Snapshot>(*snapshot);
  for (Stream& stream : broken->streams) {
    if (stream.ending == Ending::none) stream.ending = Ending::dropped;
  }
  broken->remarks.push_back({"the recording broke off: " + status.error().message, true});
  return broken;
}

}  // namespace

void Ingest::run(Channel& channel, const std::function<void()>& on_change, const GatherAttachments& gather) {
  Nanos next_snapshot = 0;
  bool has_news = false;
  for (bool done = false; !done;) {
    IngestMessage delivery;
    if (channel.pop(delivery, has_news ? std::max<Nanos>(next_snapshot - now(), 0) : kEndOfTime)) {
      done = delivery.kind == IngestMessage::Kind::done;
      if (delivery.kind == IngestMessage::Kind::chunks) append(delivery);
      if (delivery.kind == IngestMessage::Kind::closed) close(delivery);
      if (done && delivery.signal != 0) note_death(delivery);
      if (done) finish(gather);
      has_news = live_;
    }
    const Nanos time = now();
    const bool publish = done || (has_news && time >= next_snapshot);
    if (publish) {
      capture_.publish(with_failure(indexer_.snapshot(), capture_.store.status()));
      next_snapshot = time + std::max(kSnapshotInterval, (now() - time) * kTimePerSnapshotTime);
      has_news = false;
    }
    if (update_state(done) || publish) on_change();
  }
}

void Ingest::append(IngestMessage& delivery) {
  const uint32_t stream = streams_.try_emplace(delivery.connection, indexer_.next_stream()).first->second;
  Chunk chunk;
  for (MutableBytes rest = delivery.chunks; frame_chunk(rest, chunk) == ChunkCheck::ok;
       rest = rest.subspan(chunk.size())) {
    lookahead_.add(stream, chunk, [this, stream, bytes = rest.first(chunk.size())](PreparedBlock* prepared) {
      indexer_.append(stream, bytes, prepared);
    });
  }
  lookahead_.finish();
}

void Ingest::close(const IngestMessage& delivery) {
  if (error_.empty()) error_ = delivery.error;
  const auto entry = streams_.extract(delivery.connection);
  if (entry.empty() || entry.mapped() >= indexer_.streams().size()) return;
  const Stream& stream = indexer_.streams()[entry.mapped()];
  const bool was_asked_to_end = stream.ending == Ending::killed && asks_to_end(stream.end_code);
  if (stream.ending != Ending::none && !was_asked_to_end) return;
  if (!was_asked_to_end) indexer_.end_stream(entry.mapped(), Ending::dropped);
  dropped_.emplace_back(entry.mapped(), delivery.time);
}

/// Records that a signal killed the launched program. If no stream says so, an empty stream is added for the program.
void Ingest::note_death(const IngestMessage& delivery) {
  const auto pid = static_cast<uint32_t>(delivery.pid);
  const std::shared_ptr<const Snapshot> snapshot = indexer_.snapshot();
  const auto process = std::find_if(snapshot->processes.begin(), snapshot->processes.end(),
                                    [&](const Process& each) { return each.pid == pid; });
  const bool is_known = std::any_of(snapshot->streams.begin(), snapshot->streams.end(), [&](const Stream& each) {
    return each.pid == pid && each.ending == Ending::killed;
  });
  if (is_known || snapshot->streams.empty() || (asks_to_end(delivery.signal) && stopped_at_ != kEndOfTime)) return;
  const Stream& first = snapshot->streams[0];
  const bool is_seen = process != snapshot->processes.end();
  const std::string name = is_seen ? process->name : "the program";
  const Nanos time = std::min(is_seen ? process->end : kEndOfTime, snapshot->end);
  Buffer chunks;
  put_chunk(chunks, ChunkKind::process, [&](Buffer& body) {
    ProcessRecord{pid, time, first.unix_start + time - first.start, name, first.host}.write(body);
  });
  put_chunk(chunks, ChunkKind::end, [&](Buffer& body) {
    EndRecord{time, Ending::killed, delivery.signal}.write(body);
  });
  IngestMessage stream{IngestMessage::Kind::chunks, UINT64_MAX, {chunks.written().begin(), chunks.written().end()}};
  append(stream);
}

void Ingest::finish(const GatherAttachments& gather) {
  for (const auto& [stream, time] : dropped_) {
    if (time >= stopped_at_ - kStopTolerance) indexer_.end_stream(stream, Ending::client_stopped);
  }
  if (gather && capture_.store.status().ok())
    indexer_.attach(gather(capture_, *indexer_.snapshot(), deriver_.modules()).written());
  indexer_.write_manifest();
}

bool Ingest::update_state(bool done) {
  if (error_.empty()) error_ = capture_.store.status().error().message;
  SessionState state{SessionState::Phase::waiting, error_, indexer_.streams().size(), 0, 0, capture_.store.size()};
  if (state.streams != 0) state.phase = SessionState::Phase::live;
  if (done) state.phase = SessionState::Phase::over;
  state.has_missed_names = done && deriver_.has_missed_names();
  state.events = indexer_.samples();
  for (const Stream& stream : indexer_.streams()) {
    state.events += stream.events;
    state.lost_events += stream.lost_events;
  }
  const std::lock_guard lock(mutex_);
  std::swap(state, state_);
  return state.phase != state_.phase || state.error != state_.error;
}

SessionState Ingest::state() {
  const std::lock_guard lock(mutex_);
  return state_;
}

void Ingest::note_stop() {
  Nanos never = kEndOfTime;
  stopped_at_.compare_exchange_strong(never, now());
}

}  // namespace kymo::record

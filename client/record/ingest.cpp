#include "client/record/ingest.hpp"

#include <algorithm>
#include <csignal>

#include "client/capture/model/text.hpp"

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

Ingest::Ingest(Capture& capture, Options options, SymbolSearchPaths search_paths)
    : capture_(capture),
      deriver_(std::move(search_paths)),
      indexer_(capture.store, capture.dictionary, {}, &deriver_),
      lookahead_(capture.dictionary, workers_for_recording()),
      options_(options),
      machines_(options.is_one_connection && !options.has_own_processes,
                {[this](const ClockRecord& record) {
                   indexer_.append_own(0, ChunkKind::clock, [&](Buffer& body) { record.write(body); });
                 },
                 [this](const std::string& text) { warnings_.push_back(printable(text)); }}),
      gate_(machines_, [this](IngestMessage& delivery, const SourceRecord& source) {
        delivery.kind == IngestMessage::Kind::closed ? close(delivery) : append(delivery, source);
      }) {}

void Ingest::run(Channel& channel, const std::function<void()>& on_change, const GatherAttachments& gather) {
  Nanos next_snapshot = 0;
  bool has_news = false;
  for (bool done = false; !done;) {
    IngestMessage delivery;
    const Nanos due = std::min({has_news ? next_snapshot : kEndOfTime, gate_.due(), state_due_});
    const uint64_t bytes = capture_.store.size();
    const bool has_message = channel.pop(delivery, due != kEndOfTime ? std::max<Nanos>(due - now(), 0) : kEndOfTime);
    done = has_message && delivery.kind == IngestMessage::Kind::done;
    if (has_message) take(delivery);
    // While messages queue up, the answer that chunks wait for may be among them.
    gate_.pass_overdue(done ? kEndOfTime : has_message ? delivery.time : now());
    store_warnings();
    if (done && delivery.signal != 0) note_death(delivery);
    if (done) finish(gather);
    has_news |= options_.is_live && (has_message || capture_.store.size() != bytes);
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

void Ingest::take(IngestMessage& delivery) {
  using enum IngestMessage::Kind;
  if (delivery.kind == source) sources_.push_back({{delivery.source, delivery.title}, delivery.is_local});
  if (delivery.kind == warning) warnings_.push_back(delivery.error);
  if (delivery.kind == relayed) {
    if (deriver_.learn_relayed(delivery.chunks)) return indexer_.attach(delivery.chunks);
    const std::string text =
        sources_[delivery.source - 1].state.title + " has sent too many symbols; the rest are left out";
    if (std::ranges::count(warnings_, text) == 0) warnings_.push_back(text);
  }
  Source* const from = delivery.source != 0 ? &sources_[delivery.source - 1] : nullptr;
  if (delivery.kind == phase && from != nullptr && !from->is_dropped) {
    from->state.phase = delivery.phase;
    from->is_dropped = delivery.phase == ConnectionState::Phase::ended;
  }
  has_state_news_ |= delivery.kind != chunks;
  if (delivery.kind == chunks || delivery.kind == closed)
    gate_.take(std::move(delivery), from == nullptr || from->is_local);
}

void Ingest::append(IngestMessage& delivery, const SourceRecord& source) {
  if (delivery.chunks.empty()) return;
  const auto [entry, is_new] = streams_.try_emplace(delivery.connection, indexer_.next_stream());
  const uint32_t stream = entry->second;
  if (is_new && (source.machine != 0 || source.pid_space != 0))
    indexer_.append_own(stream, ChunkKind::source, [&](Buffer& body) { source.write(body); });
  if (is_new && delivery.source != 0) {
    Source& from = sources_[delivery.source - 1];
    from.streams.push_back(stream);
    ++from.open_streams;
    if (!from.state.first_stream) from.state.first_stream = stream;
    if (from.state.phase == ConnectionState::Phase::connecting) from.state.phase = ConnectionState::Phase::live;
  }
  has_state_news_ |= is_new;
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
  const auto entry = streams_.extract(delivery.connection);
  Source* const from = delivery.source != 0 ? &sources_[delivery.source - 1] : nullptr;
  if (from != nullptr && (entry.empty() ? from->open_streams : --from->open_streams) == 0 && from->state.error.empty())
    from->state.phase = ConnectionState::Phase::ended;
  if (!delivery.error.empty() && (from == nullptr || !from->is_dropped)) note_failure(delivery);
  if (entry.empty() || entry.mapped() >= indexer_.streams().size()) return;
  const Stream& stream = indexer_.streams()[entry.mapped()];
  const bool was_asked_to_end = stream.ending == Ending::killed && asks_to_end(stream.end_code);
  if (stream.ending != Ending::none && !was_asked_to_end) return;
  if (from != nullptr && from->is_dropped) return indexer_.end_stream(entry.mapped(), Ending::client_stopped);
  if (!was_asked_to_end) indexer_.end_stream(entry.mapped(), Ending::dropped);
  dropped_.emplace_back(entry.mapped(), delivery.time);
}

/// One of several sources may fail without ending the recording.
void Ingest::note_failure(const IngestMessage& delivery) {
  const bool is_all = delivery.source == 0 || (options_.is_one_connection && sources_.size() == 1);
  if (is_all && error_.empty()) error_ = delivery.error;
  if (delivery.source == 0) return;
  ConnectionState& state = sources_[delivery.source - 1].state;
  state.error = delivery.error;
  state.phase = ConnectionState::Phase::failed;
  const bool is_named = state.error.find(state.title) != std::string::npos;
  if (!is_all && warnings_.size() < kMaxRemarks)
    warnings_.push_back(is_named ? state.error : state.title + ": " + state.error);
}

/// A remark needs a stream to belong to.
void Ingest::store_warnings() {
  for (; stored_warnings_ < warnings_.size() && !indexer_.streams().empty(); ++stored_warnings_)
    indexer_.append_own(0, ChunkKind::remark, [&](Buffer& body) {
      Remark{warnings_[stored_warnings_], true}.write(body);
    });
}

/// Records that a signal killed the launched program. If no stream says so, an empty stream is added for the program.
void Ingest::note_death(const IngestMessage& delivery) {
  const auto pid = static_cast<uint32_t>(delivery.pid);
  const std::shared_ptr<const Snapshot> snapshot = indexer_.snapshot();
  const auto process = std::find_if(snapshot->processes.begin(), snapshot->processes.end(),
                                    [&](const Process& each) { return each.pid == pid && each.pid_space == 0; });
  const bool is_known = std::any_of(snapshot->streams.begin(), snapshot->streams.end(), [&](const Stream& each) {
    return each.pid == pid && each.source.pid_space == 0 && each.ending == Ending::killed;
  });
  const auto own = std::ranges::find(snapshot->streams, 0U, [](const Stream& each) { return each.source.pid_space; });
  if (is_known || own == snapshot->streams.end() || (asks_to_end(delivery.signal) && stopped_at_ != kEndOfTime)) return;
  const Stream& first = *own;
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
  machines_.finish();
  if (error_.empty() && indexer_.streams().empty() && !warnings_.empty()) error_ = "no program could be recorded";
  if (gather && capture_.store.status().ok())
    indexer_.attach(gather(capture_, *indexer_.snapshot(), deriver_.modules()).written());
  indexer_.write_manifest();
}

bool Ingest::update_state(bool done) {
  if (error_.empty()) error_ = capture_.store.status().error().message;
  // The counts take time to add up when there are many streams, so they alone do not make a new state at once.
  constexpr Nanos kCountInterval = 10 * kMillisecond;
  constexpr size_t kFewStreams = 16;
  const bool is_due = done || indexer_.streams().size() <= kFewStreams || now() >= state_due_ || !error_.empty();
  state_due_ = is_due ? kEndOfTime : std::min(state_due_, now() + kCountInterval);
  if (!is_due) return false;
  SessionState state{SessionState::Phase::waiting, error_, indexer_.streams().size(), 0, 0, capture_.store.size()};
  if (state.streams != 0) state.phase = SessionState::Phase::live;
  if (done) state.phase = SessionState::Phase::over;
  state.has_missed_names = done && deriver_.has_missed_names();
  state.events = indexer_.samples();
  for (const Stream& stream : indexer_.streams()) {
    state.events += stream.events;
    state.lost_events += stream.lost_events;
  }
  state.warnings = warnings_;
  state.connections.reserve(sources_.size());
  for (const Source& source : sources_) {
    ConnectionState& connection = state.connections.emplace_back(source.state);
    for (const uint32_t stream : source.streams) {
      if (stream >= indexer_.streams().size()) break;
      connection.events += indexer_.streams()[stream].events;
      connection.lost_events += indexer_.streams()[stream].lost_events;
    }
  }
  const std::lock_guard lock(mutex_);
  std::swap(state, state_);
  return std::exchange(has_state_news_, false) || state.warnings.size() != state_.warnings.size() ||
         state.phase != state_.phase || state.error != state_.error;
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

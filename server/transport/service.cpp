#include "server/transport/service.hpp"

#include <algorithm>
#include <cerrno>

#include "server/api/warnings.hpp"
#include "server/platform/descriptors.hpp"
#include "server/platform/sandbox.hpp"
#include "server/transport/sinks.hpp"

namespace kymo::server {
namespace {

constexpr Nanos kRoundInterval = 25 * kMillisecond;
constexpr Nanos kBudgetInterval = 100 * kMillisecond;
constexpr Nanos kDeadlineInterval = 100 * kMillisecond;
constexpr Nanos kIntervalWithoutWakeup = 10 * kMillisecond;
constexpr int kRetryMs = 1;

/// poll refuses more entries than RLIMIT_NOFILE, which a sandbox may set to 0. None of the descriptors blocks, so then
/// they are all tried after a short sleep.
void poll_or_nap(std::span<PollEntry> entries, int timeout_ms) {
  if (poll_descriptors(entries, timeout_ms)) return;
  const Nanos timeout = timeout_ms < 0 ? kEndOfTime : timeout_ms * kMillisecond;
  nap(std::min(timeout, kIntervalWithoutWakeup));
  for (PollEntry& entry : entries) entry.ready = entry.descriptor >= 0 ? entry.wanted : int16_t{0};
}

}  // namespace

bool Service::is_any_open() const {
  return std::any_of(connections_.begin(), connections_.end(), [](auto& each) { return each.is_open(); });
}

void Service::run() {
  for (;;) {
    take_requests();
    if (pause_state_ == PauseState::asked) stay_paused();
    if (suspend_request_ && hand_over()) return;
    if (!stopping_ && now() >= next_call()) call_recorder();
    recording_.lanes.pool().refill();
    if (!stopping_) observe();
    const Encoder::Progress progress = encode();
    if (progress == Encoder::Progress::more && !runs_on_caller_) encoder_pool_.grow();
    take_snapshot();
    serve();
    acknowledge_flushes();
    if (stopping_ && watermark_.round >= last_round_ && !is_any_open()) return;
    wait(progress);
  }
}

/// Returns a round that starts after this call. It takes every event, even a begin that waits for its zone's name.
uint64_t Service::request_round() {
  return last_full_round_ = rounds_wanted_ = rounds_started_ + 1;
}

void Service::take_requests() {
  if (const Ending ending = stop_request_; ending != Ending::none && !std::exchange(stopping_, true)) {
    listener_.close();
    // The recorder may have come since the last call.
    if (next_call() != kEndOfTime) call_recorder();
    for (Connection& connection : connections_) {
      if (connection.is_open()) connection.finish(ending, request_round(), stop_code_);
    }
    // The program's last moments may have a hitch.
    last_round_ = recording_.hitches.least_budget() != kEndOfTime ? request_round() : 0;
  }
  if (recording_.wants_round.exchange(false)) request_round();
  if (flush_round_ == 0 && flushes_asked_ != flushes_seen_) {
    flushes_seen_ = flushes_asked_;
    flush_round_ = request_round();
    flush_position_ = History::kKeepNothing;
    flush_time_ = now();
  }
  for (Connection& connection : connections_) {
    if (connection.is_streaming() && connection.wants_to_finish(now())) {
      connection.finish(Ending::client_stopped, request_round());
    }
  }
}

void Service::take_snapshot() {
  const std::optional<Hitch> hitch = recording_.hitches.take();
  if (!hitch) return;
  if (!may_use(Feature::writing_files))
    return warn("cannot write a snapshot: %s", ForbiddenReason(Feature::writing_files).text);
  Connection* slot = find_slot();
  if (slot == nullptr) return warn("cannot write a snapshot: there are %zu connections", kMaxConnections);
  const int file = open_snapshot(settings_, snapshot_number_);
  if (file < 0) return;
  slot->open(file, Connection::Peer::snapshot);
  slot->bookmark(*hitch);
  if (stopping_) slot->finish(stop_request_, request_round(), stop_code_);
  update_readers();
}

void Service::update_clock(bool is_alarm_ready) {
  recording_.encoder.update_clock(is_alarm_ready && resume_alarm_.acknowledge());
  if (recording_.clock.has_events_before_discontinuity()) request_round();
}

void Service::observe() {
  ObserveOptions all{0, 0, 0};
  for (const Connection& connection : connections_) {
    if (!connection.is_streaming()) continue;
    const ObserveOptions& observe_options = connection.observe_options();
    all = {std::max(all.rate, observe_options.rate),
           all.counters | (observe_options.rate != 0 ? observe_options.counters : 0),
           all.charts | observe_options.charts, all.has_chosen_charts || observe_options.has_chosen_charts,
           all.wall || observe_options.wall};
  }
  observer_.work(readers_ != 0, all, std::exchange(observer_is_woken_, false));
}

Nanos Service::next_round() const {
  Nanos interval = recording_.hitches.least_budget() != kEndOfTime ? kBudgetInterval : kEndOfTime;
  for (const Connection& connection : connections_) {
    if (!connection.is_streaming()) continue;
    // A launcher that has the mapping loses nothing by waiting, but cores that are noted need each round.
    const bool can_wait = connection.peer() == Connection::Peer::launcher && !recording_.lanes.notes_cores();
    interval = std::min(interval, can_wait ? std::max(launcher_interval_, kRoundInterval) : kRoundInterval);
  }
  return interval != kEndOfTime ? round_time_ + interval : kEndOfTime;
}

/// Returns false when the history has no room for now.
bool Service::report_losses() {
  const auto lost = static_cast<uint32_t>(std::min<uint64_t>(recording_.arena.lost_events, UINT32_MAX));
  if (lost == 0) return true;
  std::array<uint8_t, sizeof(ChunkHeader) + kMaxVarintBytes> bytes{};
  if (!recording_.history.try_reserve(bytes.size())) return false;
  ByteWriter chunk(bytes);
  put_chunk(chunk, ChunkKind::lost, [&](ByteWriter& body) { body.put_uint(lost); });
  recording_.arena.lost_events -= lost;
  recording_.history.commit(bytes.size(), chunk.written(), lost, round_time_);
  return true;
}

Encoder::Progress Service::encode() {
  if (watermark_.round == rounds_started_) {
    const Nanos time = now();
    // A client puts threads' events in order, and can hold back only a limited number for a quiet thread.
    constexpr uint64_t kMostBytesARound = uint64_t{256} << 10U;
    if (rounds_wanted_ > rounds_started_ || time >= next_round() ||
        recording_.history.head() - watermark_.position >= kMostBytesARound) {
      ++rounds_started_;
      round_time_ = time;
    }
  }
  Encoder::Progress progress = Encoder::Progress::done;
  if (watermark_.round != rounds_started_) {
    progress = recording_.encoder.encode_until(round_time_, last_full_round_ >= rounds_started_);
    if (progress == Encoder::Progress::done && !(observer_.flush() && report_losses() && recording_.report_pause()))
      progress = Encoder::Progress::blocked;
    if (progress == Encoder::Progress::done) {
      watermark_ = {rounds_started_, round_time_, recording_.history.head()};
      recording_.history.note_complete_until(round_time_);
    }
    if (progress != Encoder::Progress::blocked) return progress;
  }
  // Once woken it catches up altogether, but leaves too few pages for a whole block where they are.
  constexpr uint32_t kPagesWorthEncoding = 3;
  if (recording_.lanes.sealed_pages() < kPagesWorthEncoding) return progress;
  const Encoder::Progress pages = recording_.encoder.encode_full_pages();
  return pages == Encoder::Progress::done ? progress : pages;
}

void Service::serve() {
  for (Connection& connection : connections_) {
    if (!connection.is_open()) continue;
    connection.send(recording_, watermark_);
    connection.check_deadline(now());
  }
  update_readers();
}

void Service::update_readers() {
  const bool on_demand = settings_.mode == Mode::on_demand;
  uint64_t keep_from = History::kKeepNothing;
  int readers = 0;
  int receivers = 0;
  for (Connection& connection : connections_) {
    if (connection.is_measuring()) connection.introduce(recording_);
    if (!connection.is_admitted()) continue;
    if (connection.is_call()) recorder_call_.note_answered();
    for (Connection& other : connections_) {
      if (&other != &connection && other.is_same_client(connection)) other.close();
    }
    if (on_demand && readers_ == 0 && !connection.is_resuming()) recording_.history.clear();
    observer_.greet(connection.start(recording_));
    recording_.encoder.request_checkpoints();
    rounds_wanted_ = rounds_started_ + 1;
  }
  for (const Connection& connection : connections_) {
    keep_from = std::min(keep_from, connection.needs_from());
    readers += connection.is_streaming() ? 1 : 0;
    receivers += connection.is_streaming() && connection.peer() != Connection::Peer::snapshot ? 1 : 0;
  }
  recording_.history.keep_from(keep_from);
  if (on_demand && (readers == 0) != (readers_ == 0)) {
    recording_.set_paused_for(PauseReason::nobody_connected, readers == 0);
    request_round();
  }
  readers_ = readers;
  receivers_ = receivers;
}

void Service::acknowledge_flushes() {
  if (flush_round_ == 0 || watermark_.round < flush_round_ || recording_.hitches.is_due()) return;
  flush_position_ = std::min(flush_position_, watermark_.position);
  for (Connection& connection : connections_) {
    if (!connection.has_flushed(flush_position_, now() - flush_time_)) return;
  }
  flush_round_ = 0;
  flushes_done_ = flushes_seen_;
  state_changed_.send();
}

int Service::timeout_ms(Encoder::Progress progress) {
  if (progress == Encoder::Progress::more) return 0;
  if (progress == Encoder::Progress::blocked) return kRetryMs;
  const bool asked = (stop_request_ != Ending::none && !stopping_) ||
                     (flush_round_ == 0 && flushes_asked_ != flushes_seen_) || recording_.wants_round ||
                     recording_.hitches.is_due() || suspend_request_ || pause_state_ == PauseState::asked;
  if (asked || rounds_wanted_ > rounds_started_ || recording_.lanes.sealed_pages() >= kPagesWorthWaking) return 0;
  Nanos due = std::min(next_round(), stopping_ ? kEndOfTime : std::min(observer_.due(), next_call()));
  const bool has_deadlines = std::any_of(connections_.begin(), connections_.end(),
                                         [](auto& each) { return each.is_open() && !each.is_streaming(); });
  if (has_deadlines || accept_again_at_ != 0) due = std::min(due, now() + kDeadlineInterval);
  if (recording_.wakeup.is_forbidden()) due = std::min(due, now() + kIntervalWithoutWakeup);
  return due != kEndOfTime ? static_cast<int>(std::max<Nanos>(due - now(), 0) / kMillisecond) + 1 : -1;
}

void Service::wait(Encoder::Progress progress) {
  constexpr int16_t kReadable = PollEntry::kReadable;
  if (accept_again_at_ != 0 && now() >= accept_again_at_) accept_again_at_ = 0;
  // poll refuses more entries than the process may have descriptors, so only open connections get one.
  std::array<PollEntry, kMaxConnections + 4> entries{{{recording_.wakeup.descriptor(), kReadable},
                                                      {accept_again_at_ == 0 ? listener_.descriptor() : -1, kReadable},
                                                      {stopping_ ? -1 : observer_.descriptor(), kReadable},
                                                      {resume_alarm_.descriptor(), kReadable}}};
  size_t count = 4;
  for (const Connection& connection : connections_) {
    if (connection.is_open()) entries[count++] = connection.poll_entry();
  }
  recording_.wakeup.expect();
  poll_or_nap(std::span(entries).first(count), timeout_ms(progress));
  recording_.wakeup.acknowledge(entries[0].ready != 0);
  observer_is_woken_ = entries[2].ready != 0;
  update_clock(entries[3].ready != 0);

  count = 4;
  for (Connection& connection : connections_) {
    if (!connection.is_open()) continue;
    const PollEntry& entry = entries[count++];
    if ((entry.wanted & kReadable) != 0 && (entry.ready & ~PollEntry::kWritable) != 0)
      connection.receive({connection.is_call() ? recorder_call_.token() : listener_.token(), recording_.clock.start()});
  }
  if (entries[1].ready != 0) accept();
  // A new reader starts at the oldest block, so it is served before more encoding can push that out.
  const bool has_new_reader =
      std::any_of(connections_.begin(), connections_.end(), [](auto& each) { return each.is_admitted(); });
  update_readers();
  if (has_new_reader) serve();
}

/// Returns a free connection slot. If all are taken, it closes and returns the unauthenticated connection that has been
/// idle longest. Null if there is none.
Connection* Service::find_slot() {
  Connection* slot = nullptr;
  for (Connection& connection : connections_) {
    if (!connection.is_open()) return &connection;
    if (connection.is_unauthenticated() && !connection.is_call() &&
        (slot == nullptr || connection.last_activity() < slot->last_activity()))
      slot = &connection;
  }
  if (slot != nullptr) slot->close();
  return slot;
}

Nanos Service::next_call() const {
  const Nanos due = recorder_call_.due();
  return due == kEndOfTime || std::ranges::any_of(connections_, &Connection::is_call) ? kEndOfTime : due;
}

void Service::call_recorder() {
  Connection* slot = find_slot();
  slot != nullptr ? recorder_call_.call(*slot, settings_, recording_.clock.start()) : recorder_call_.postpone();
}

void Service::accept() {
  int socket = listener_.accept();
  if (socket < 0) {
    // Out of descriptors, the listener stays readable, and polling it again at once would spin.
    if (errno != EAGAIN && errno != ECONNABORTED) accept_again_at_ = now() + kSecond;
    return;
  }
  Connection* slot = find_slot();
  if (slot == nullptr) return close_descriptor(socket);
  slot->open(socket, Connection::Peer::client);
  if (slot->is_open()) slot->receive({listener_.token(), recording_.clock.start()});
}

}  // namespace kymo::server

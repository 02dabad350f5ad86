#include "server/service.hpp"

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "server/outlets.hpp"

namespace kymo::server {
namespace {

constexpr Nanos kRoundInterval = 25 * kMillisecond;
constexpr int kRetryMs = 1;
constexpr int kDeadlineCheckMs = 250;

}  // namespace

bool Service::start() {
  if (!recording_.doorbell.open()) {
    warn("not recording: %m");
    return false;
  }
  stop_request_ = Ending::none;
  stopping_ = false;
  recording_.history.clear();
  recording_.set_hold(Hold::nobody_connected, settings_.mode == Mode::on_demand);
  if (settings_.listen) listener_.open(settings_);
  // These are readers before the first event, so they miss nothing.
  open_outlets();
  update_readers();

  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  const auto body = [](void* self) -> void* {
    static_cast<Service*>(self)->run();
    return nullptr;
  };
  errno = pthread_create(&thread_, nullptr, body, this);
  running_ = errno == 0;
  if (!running_) {
    warn("not recording: cannot start a thread: %m");
    close_all();
  }
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  return running_;
}

void Service::open_outlets() {
  if (settings_.output[0] != '\0') {
    if (const int file = open_output(settings_); file >= 0)
      connections_[0].open(file, Connection::Peer::file, {}, settings_.wishes);
  }
  if (settings_.launcher[0] != '\0') {
    std::string_view token;
    const int socket = connect_to_launcher(settings_, token);
    if (socket >= 0) connections_[1].open(socket, Connection::Peer::launcher, token);
  }
}

void Service::close_all() {
  observer_.stop();
  listener_.close();
  for (Connection& connection : connections_) connection.close();
  update_readers();
}

void Service::stop(Ending ending) {
  if (!running_) return;
  stop_request_ = ending;
  recording_.doorbell.ring();
  pthread_join(thread_, nullptr);
  const Lock lock(mutex_);
  running_ = false;
  flushed_.notify_all();
}

void Service::flush() {
  const Lock lock(mutex_);
  const uint64_t ticket = ++flushes_asked_;
  recording_.doorbell.ring();
  while (running_ && flushes_done_ < ticket) flushed_.wait(mutex_);
}

void Service::abandon() {
  observer_.abandon();
  listener_.abandon();
  for (Connection& connection : connections_) connection.abandon();
  recording_.doorbell.close();
}

void Service::run() {
  pthread_setname_np(pthread_self(), kServerThreadName);
  for (;;) {
    take_requests();
    if (!stopping_) observe();
    const Encoder::Progress progress = encode();
    serve();
    acknowledge_flushes();
    if (stopping_ &&
        std::none_of(connections_.begin(), connections_.end(), [](auto& each) { return each.is_open(); })) {
      return close_all();
    }
    wait(progress);
  }
}

/// Returns a round that starts after this call.
uint64_t Service::request_round() {
  return rounds_wanted_ = rounds_started_ + 1;
}

void Service::take_requests() {
  if (const Ending ending = stop_request_; ending != Ending::none && !std::exchange(stopping_, true)) {
    listener_.close();
    for (Connection& connection : connections_) {
      if (connection.is_open()) connection.finish(ending, request_round());
    }
  }
  if (flush_round_ == 0 && flushes_asked_ != flushes_seen_) {
    flushes_seen_ = flushes_asked_;
    flush_round_ = request_round();
    flush_position_ = History::kKeepNothing;
  }
  for (Connection& connection : connections_) {
    if (connection.is_streaming() && connection.wants_to_finish()) {
      connection.finish(Ending::client_stopped, request_round());
    }
  }
}

void Service::observe() {
  Wishes all{0, 0, 0};
  for (const Connection& connection : connections_) {
    if (!connection.is_streaming()) continue;
    const Wishes& wishes = connection.wishes();
    all = {std::max(all.rate, wishes.rate), all.counters | (wishes.rate != 0 ? wishes.counters : 0),
           all.charts | wishes.charts, all.has_chosen_charts || wishes.has_chosen_charts, all.wall || wishes.wall};
  }
  observer_.work(readers_ != 0, all, std::exchange(observer_is_woken_, false));
}

Encoder::Progress Service::encode() {
  if (watermark_.round == rounds_started_) {
    const Nanos time = now();
    if (rounds_wanted_ > rounds_started_ || (readers_ != 0 && time - round_time_ >= kRoundInterval)) {
      ++rounds_started_;
      round_time_ = time;
    }
  }
  Encoder::Progress progress = Encoder::Progress::done;
  if (watermark_.round != rounds_started_) {
    progress = recording_.encoder.encode_until(round_time_);
    if (progress == Encoder::Progress::done && !observer_.flush()) progress = Encoder::Progress::blocked;
    if (progress == Encoder::Progress::done) watermark_ = {rounds_started_, round_time_, recording_.history.head()};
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
  for (Connection& connection : connections_) {
    if (connection.is_admitted()) {
      if (on_demand && readers_ + readers == 0) recording_.history.clear();
      observer_.greet(connection.start(recording_));
      recording_.encoder.request_checkpoints();
      request_round();
    }
    keep_from = std::min(keep_from, connection.needs_from());
    readers += connection.is_streaming() ? 1 : 0;
  }
  recording_.history.keep_from(keep_from);
  if (on_demand && (readers == 0) != (readers_ == 0)) {
    recording_.set_hold(Hold::nobody_connected, readers == 0);
    request_round();
  }
  readers_ = readers;
}

void Service::acknowledge_flushes() {
  if (flush_round_ == 0 || watermark_.round < flush_round_) return;
  flush_position_ = std::min(flush_position_, watermark_.position);
  const Nanos time = now();
  for (const Connection& connection : connections_) {
    if (!connection.has_flushed(flush_position_, time)) return;
  }
  flush_round_ = 0;
  const Lock lock(mutex_);
  flushes_done_ = flushes_seen_;
  flushed_.notify_all();
}

int Service::timeout_ms(Encoder::Progress progress) {
  if (progress == Encoder::Progress::more) return 0;
  if (progress == Encoder::Progress::blocked) return kRetryMs;
  const bool asked =
      (stop_request_ != Ending::none && !stopping_) || (flush_round_ == 0 && flushes_asked_ != flushes_seen_);
  if (asked || rounds_wanted_ > rounds_started_ || recording_.lanes.sealed_pages() >= kPagesWorthWaking) return 0;
  if (readers_ != 0)
    return static_cast<int>(std::max<Nanos>(round_time_ + kRoundInterval - now(), 0) / kMillisecond) + 1;
  const bool any_open =
      std::any_of(connections_.begin(), connections_.end(), [](auto& each) { return each.is_open(); });
  if (observer_.due() != kEndOfTime && !stopping_)
    return static_cast<int>(std::max<Nanos>(observer_.due() - now(), 0) / kMillisecond) + 1;
  return any_open || accept_again_at_ != 0 ? kDeadlineCheckMs : -1;
}

void Service::wait(Encoder::Progress progress) {
  if (accept_again_at_ != 0 && now() >= accept_again_at_) accept_again_at_ = 0;
  // poll refuses more entries than the process may have descriptors, so only open connections get one.
  std::array<pollfd, kMaxConnections + 3> entries{{{recording_.doorbell.descriptor(), POLLIN, 0},
                                                   {accept_again_at_ == 0 ? listener_.descriptor() : -1, POLLIN, 0},
                                                   {stopping_ ? -1 : observer_.descriptor(), POLLIN, 0}}};
  size_t count = 3;
  for (const Connection& connection : connections_) {
    if (connection.is_open()) entries[count++] = connection.poll_entry();
  }
  recording_.doorbell.expect();
  poll(entries.data(), count, timeout_ms(progress));
  recording_.doorbell.answer(entries[0].revents != 0);
  observer_is_woken_ = entries[2].revents != 0;

  count = 3;
  for (Connection& connection : connections_) {
    if (!connection.is_open()) continue;
    const pollfd& entry = entries[count++];
    if ((entry.events & POLLIN) != 0 && (entry.revents & ~POLLOUT) != 0) connection.receive(listener_.token());
  }
  if (entries[1].revents != 0) accept();
  // A newcomer starts at the oldest block, so it is served before more encoding can push that out.
  const bool has_newcomer =
      std::any_of(connections_.begin(), connections_.end(), [](auto& each) { return each.is_admitted(); });
  update_readers();
  if (has_newcomer) serve();
}

void Service::accept() {
  int socket = listener_.accept();
  if (socket < 0) {
    // Out of descriptors, the listener stays readable, and polling it again at once would spin.
    if (errno != EAGAIN && errno != ECONNABORTED) accept_again_at_ = now() + kSecond;
    return;
  }
  // With every place taken, the newcomer gets that of whoever has been failing to say hello for longest.
  Connection* place = nullptr;
  for (Connection& connection : connections_) {
    if (!connection.is_open()) {
      place = &connection;
      break;
    }
    if (connection.is_greeting() && (place == nullptr || connection.last_activity() < place->last_activity())) {
      place = &connection;
    }
  }
  if (place == nullptr) return close_descriptor(socket);
  place->close();
  place->open(socket, Connection::Peer::client);
}

}  // namespace kymo::server

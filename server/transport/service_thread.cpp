// How the Service's thread starts, is suspended, and ends. Its loop is in service.cpp.

#include <algorithm>
#include <cerrno>

#include "server/api/runtime.hpp"
#include "server/api/warnings.hpp"
#include "server/platform/descriptors.hpp"
#include "server/platform/sandbox.hpp"
#include "server/platform/sanitizer.hpp"
#include "server/platform/signals.hpp"
#include "server/transport/service.hpp"
#include "server/transport/sinks.hpp"

namespace kymo::server {

void Service::prepare_to_start(int mapping) {
  mapping_ = mapping;
  stop_request_ = Ending::none;
  stopping_ = false;
  if (has_run_ && !is_suspended_) recording_.history.clear();
  if (!is_suspended_) recorder_call_.resolve(settings_);
}

Service::Start Service::start(int mapping) {
  prepare_to_start(mapping);
  if (!is_suspended_) listener_.resolve(settings_);
  phase_ = Phase::starting;
  start_boost_.reset();
  if ((errno = thread_.start([](void* self) { static_cast<Service*>(self)->thread_main(); }, this)) != 0) {
    phase_ = Phase::none;
    return Start::no_thread;
  }
  // The launcher and the file are readers before the first event, so they miss nothing.
  start_boost_.boost(thread_.id());
  state_changed_.wait_until([&] { return phase_ != Phase::starting; });
  handover_.close();
  pass_on_warnings();
  return is_running() ? Start::running : Start::failed;
}

void Service::join() {
  thread_.join();
  phase_ = Phase::none;
}

void Service::stop(Ending ending, int code, Nanos deadline) {
  if (!is_running()) return;
  stop_code_ = code;
  Ending none = Ending::none;
  stop_request_.compare_exchange_strong(none, ending);
  recording_.wakeup.force_signal();
  state_changed_.wait_until([&] { return !is_running() || stop_request_ == Ending::none; }, deadline);
}

void Service::flush() {
  const uint64_t ticket = ++flushes_asked_;
  if (is_running()) recording_.wakeup.force_signal();
  state_changed_.wait_until([&] { return !is_running() || flushes_done_ >= ticket; });
}

bool Service::suspend() {
  if (!shares_descriptors_ && !handover_.listen()) return false;
  suspend_request_ = true;
  recording_.wakeup.force_signal();
  state_changed_.wait_until([&] { return !is_running() || !suspend_request_; });
  suspend_request_ = false;
  if (!is_suspended_) {
    handover_.close();
    return false;
  }
  join();
  if (!shares_descriptors_) handover_.accept();
  return true;
}

void Service::finish_here(int mapping, Ending ending) {
  prepare_to_start(mapping);
  const WriteSignalGuard write_signal_guard;
  runs_on_caller_ = true;
  if (open_all()) {
    shares_descriptors_ = true;
    handover_.close();
    stop_request_ = ending;
    run();
  }
  close_all();
  runs_on_caller_ = false;
}

bool Service::pause(Features forbidden, bool is_filtered_too) {
  pending_forbidden_ = forbidden;
  is_filter_coming_here_ = is_filtered_too;
  pause_state_ = PauseState::asked;
  recording_.wakeup.force_signal();
  state_changed_.wait_until([&] { return !is_running() || pause_state_ != PauseState::asked; });
  return pause_state_ != PauseState::refused;
}

void Service::resume() {
  pause_state_ = PauseState::none;
  state_changed_.send();
}

void Service::abandon() {
  handover_.close();
  if (!shares_descriptors_ || !may_use(Feature::serving)) return;
  observer_.abandon();
  resume_alarm_.close();
  listener_.abandon();
  for (Connection& connection : connections_) connection.abandon();
  recording_.wakeup.close();
}

void Service::thread_main() {
  never_record_this_thread();
  defer_warnings();
  hide_from_thread_sanitizer(true);
  set_thread_name(kServerThreadName);
  // Descriptors that a suspended thread has left in the program's table stay there.
  const bool has_descriptors_there = is_suspended_ && shares_descriptors_;
  const bool has_own_table =
      !has_descriptors_there && take_own_descriptors(is_suspended_ ? handover_.socket() : mapping_);
  int handover_copy = is_suspended_ && has_own_table ? handover_.socket() : -1;
  const bool is_open = open_all();
  close_descriptor(handover_copy);
  if (has_own_table) close_descriptor(mapping_);
  shares_descriptors_ = !has_own_table;
  if (is_open) {
    phase_ = Phase::running;
    state_changed_.send();
  }
  start_boost_.restore();
  if (is_open) run();
  if (!is_suspended_) close_all();
  hide_from_thread_sanitizer(false);
  phase_ = Phase::stopped;
  state_changed_.send();
}

std::array<int*, Service::kMaxConnections + 1> Service::descriptors() {
  static_assert(kMaxConnections + 1 <= Handover::kMostDescriptors);
  std::array<int*, kMaxConnections + 1> all{&listener_.descriptor_to_hand_over()};
  for (size_t index = 0; index < kMaxConnections; ++index)
    all[index + 1] = &connections_[index].descriptor_to_hand_over();
  return all;
}

bool Service::open_all() {
  const bool is_resuming = std::exchange(is_suspended_, false);
  if (is_resuming && !shares_descriptors_) {
    handover_.receive(descriptors());
    for (Connection& connection : connections_) {
      if (connection.descriptor_to_hand_over() < 0) connection.close();
    }
  }
  if (!runs_on_caller_ && !recording_.wakeup.open()) {
    warn("not recording: %m");
    return false;
  }
  if (!is_resuming) open_readers();
  if (!runs_on_caller_) resume_alarm_.open();
  update_clock(false);  // for a first measure of the counter's rate
  has_run_ = true;
  update_readers();
  serve();
  return true;
}

void Service::open_readers() {
  if (settings_.launcher[0] != '\0' && !may_use(Feature::unix_sockets)) {
    warn("cannot reach the `kymo` that launched this program: %s", ForbiddenReason(Feature::unix_sockets).text);
  } else if (settings_.launcher[0] != '\0') {
    const int socket = connect_to_launcher(settings_, mapping_, launcher_interval_);
    if (socket >= 0) connections_[0].open(socket, Connection::Peer::launcher);
    if (socket >= 0) recorder_call_.cancel();
    if (mapping_ < 0) launcher_interval_ = 0;
  }
  if (settings_.output[0] != '\0' && !may_use(Feature::writing_files)) {
    warn("cannot write KYMO_OUTPUT: %s", ForbiddenReason(Feature::writing_files).text);
  } else if (settings_.output[0] != '\0') {
    if (const int file = open_output(settings_); file >= 0)
      connections_[1].open(file, Connection::Peer::file, settings_.observe_options);
  }
  // The history may have overflowed while no thread could be started.
  if (!has_run_ && recording_.history.horizon() != 0) {
    for (Connection& connection : connections_) {
      if (connection.is_open()) connection.expect_whole_stream(recording_.clock.start());
    }
  }
  if (!runs_on_caller_) listener_.open(settings_);
}

void Service::close_all() {
  encoder_pool_.stop_threads();
  observer_.stop();
  resume_alarm_.close();
  listener_.close();
  for (Connection& connection : connections_) connection.close();
  update_readers();
  recording_.wakeup.close();
}

/// Returns true if the thread is to end now.
bool Service::hand_over() {
  if (stopping_ || (!shares_descriptors_ && !handover_.send(descriptors()))) {
    suspend_request_ = false;
    state_changed_.send();
    return false;
  }
  encoder_pool_.stop_threads();
  observer_.flush();
  observer_.stop();
  resume_alarm_.close();
  recording_.wakeup.close();
  is_suspended_ = true;
  return true;
}

void Service::stay_paused() {
  const Features forbidden_here = is_filter_coming_here_ ? pending_forbidden_ : 0;
  const auto is_any = [&](Connection::Peer peer) {
    return std::any_of(connections_.begin(), connections_.end(),
                       [&](const Connection& each) { return each.is_open() && each.peer() == peer; });
  };
  if (((forbidden_here & set_of(Feature::streaming)) != 0 && is_any(Connection::Peer::launcher)) ||
      ((forbidden_here & set_of(Feature::accepting)) != 0 && is_any(Connection::Peer::client))) {
    pause_state_ = PauseState::refused;
    return state_changed_.send();
  }
  if ((forbidden_here & set_of(Feature::accepting)) != 0 && listener_.descriptor() >= 0) {
    warn("not listening from here on: %s", ForbiddenReason(Feature::accepting).text);
    listener_.close();
  }
  // The timers' signal handler runs on the program's threads.
  if ((forbidden_here & set_of(Feature::perf_events)) != 0 || (pending_forbidden_ & set_of(Feature::cpu_timers)) != 0) {
    observer_.flush();
    observer_.stop();
  }
  if (is_filter_coming_here_) encoder_pool_.stop_threads();
  pause_state_ = PauseState::kept;
  state_changed_.send();
  state_changed_.wait_until([&] { return pause_state_ != PauseState::kept; });
}

}  // namespace kymo::server

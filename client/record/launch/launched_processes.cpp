#include "client/record/launch/launched_processes.hpp"

#include <algorithm>

#include <fcntl.h>

namespace kymo::record {
namespace {

constexpr Nanos kDrainInterval = kMillisecond;
constexpr Nanos kOrphanTimeout = 2 * kSecond;
constexpr Nanos kOrphanInterval = 20 * kMillisecond;

}  // namespace

Result<std::string> LaunchedProcesses::open() {
  Result<std::string> launcher = launch_listener_.emplace().open();
  if (!launcher.ok()) return launcher;
  uv_poll_init(&connections.loop, &listener_events_, launch_listener_->callers().descriptor());
  uv_signal_init(&connections.loop, &child_signal_);
  listener_events_.data = child_signal_.data = this;
  uv_poll_start(&listener_events_, UV_READABLE,
                [](uv_poll_t* handle, int, int) { static_cast<LaunchedProcesses*>(handle->data)->admit(); });
  uv_signal_start(
      &child_signal_, [](uv_signal_t* handle, int) { static_cast<LaunchedProcesses*>(handle->data)->notice_exit(); },
      SIGCHLD);
  return launcher;
}

bool LaunchedProcesses::admit() {
  std::vector<Caller> callers;
  if (const Status status = launch_listener_->callers().admit(callers); !status.ok())
    connections.deliver({IngestMessage::Kind::closed, 0, {}, status.error().message});
  for (Caller& caller : callers) {
    Connection& connection = connections.add(*this);
    uv_pipe_init(&connections.loop, &connection.socket.pipe, 0);
    const int socket = fcntl(std::exchange(caller.socket, {}).descriptor(), F_DUPFD_CLOEXEC, 0);
    if (socket < 0 || uv_pipe_open(&connection.socket.pipe, socket) != 0) {
      connections.close(connection, "no descriptor is left");
      continue;
    }
    if (auto kept = kept_mappings_.extract(caller.pid); kept && !caller.mapping.is_open())
      caller.mapping = std::move(kept.mapped());
    store(connection.parser.room().data(), caller.preamble);
    translations_.try_emplace(connection.id, static_cast<uint32_t>(caller.pid));
    callers_[connection.id] = std::move(caller);
    orphans_deadline_ = kEndOfTime;
    if (on_server_) on_server_();
    connections.receive(connection, sizeof(Preamble));
    if (!connection.closing) connections.begin_reading(connection);
  }
  std::erase_if(kept_mappings_, [](const auto& each) { return process_start(each.first) == 0; });
  return !callers.empty();
}

void LaunchedProcesses::prepare(Connection& connection, std::vector<uint8_t>& chunks) {
  IdTranslation& translation = translations_.at(connection.id);
  const bool was_needed = translation.is_needed();
  translation.translate(chunks);
  if (translation.is_needed() && !was_needed) poll_namespaces();
}

/// Polls the thread ids of processes in other PID namespaces. A thread's two ids can be read only while it lives.
void LaunchedProcesses::poll_namespaces() {
  const Nanos start = now();
  bool is_any = false;
  for (auto& each : translations_) {
    if (each.second.is_needed()) each.second.refresh();
    is_any |= each.second.is_needed();
  }
  if (is_any) namespace_timer_.start(std::clamp(20 * (now() - start), kMillisecond, 50 * kMillisecond));
}

void LaunchedProcesses::note_data(Connection& connection, bool /*is_sound*/) {
  // After kymo_stop the server may start again, and then has no descriptor to pass, so its mapping is kept.
  Caller& caller = callers_.at(connection.id);
  if (connection.parser.ending() == Ending::server_stopped && caller.mapping.is_open())
    kept_mappings_[caller.pid] = std::move(caller.mapping);
}

void LaunchedProcesses::note_loss(Connection& connection, const std::string& /*cause*/) {
  if (!connection.parser.has_begun() || !callers_.at(connection.id).mapping.is_open())
    return connections.close(connection);
  connections.close_silently(connection);
  dead_processes_.try_emplace(connection.id, std::move(callers_.extract(connection.id).mapped()),
                              connection.parser.position().chunks, connection.parser.site_bytes());
  drain_dead_processes();
}

void LaunchedProcesses::note_closing(Connection& connection, const std::string& cause) {
  callers_.erase(connection.id);
  translations_.erase(connection.id);
  ConnectionOwner::note_closing(connection, cause);
}

void LaunchedProcesses::drain_dead_processes() {
  for (auto each = dead_processes_.begin(); each != dead_processes_.end();) {
    bool has_more = true;
    while (has_more && !connections.is_backpressured() && each->second.is_settled(program_)) {
      Buffer chunks;
      has_more = each->second.next(chunks);
      IngestMessage delivery{
          IngestMessage::Kind::chunks, each->first, {chunks.written().begin(), chunks.written().end()}, {}};
      translations_.at(each->first).translate(delivery.chunks);
      connections.deliver(std::move(delivery));
    }
    if (!has_more) translations_.erase(each->first);
    if (!has_more) connections.deliver({IngestMessage::Kind::closed, each->first, {}, {}});
    each = has_more ? std::next(each) : dead_processes_.erase(each);
  }
  dead_processes_.empty() ? connections.on_end() : retry_.start(kDrainInterval);
}

void LaunchedProcesses::notice_exit() {
  if (!program_.exit()) return;
  on_exit_();
  connections.on_end();
}

bool LaunchedProcesses::expects_more() {
  if (!launch_listener_) return false;
  // A short program can come and go while its connection is still in the listener's queue.
  if (connections.is_finishing) return admit();
  if (!program_.exit() || admit()) return true;
  // A daemon connects only at its own first event, when its parent has long gone. It may also have connected and ended
  // during the search for it.
  orphans_deadline_ = std::min(orphans_deadline_, now() + kOrphanTimeout);
  if (now() >= orphans_deadline_ || !launch_listener_->expects_connections()) return admit();
  retry_.start(kOrphanInterval);
  return true;
}

void LaunchedProcesses::abort() {
  if (launch_listener_) uv_close(reinterpret_cast<uv_handle_t*>(&listener_events_), nullptr);
  launch_listener_.reset();
  namespace_timer_.stop();
  for (const auto& each : std::exchange(dead_processes_, {}))
    connections.deliver({IngestMessage::Kind::closed, each.first, {}, {}});
}

}  // namespace kymo::record

#include "client/record/network/connections.hpp"

#include <netinet/tcp.h>

#include <algorithm>

#include "common/format/chunk.hpp"

namespace kymo::record {

void Connection::send_message(Buffer& message) {
  const uv_buf_t bytes{reinterpret_cast<char*>(message.written().data()), message.size()};
  uv_try_write(&socket.stream, &bytes, 1);
}

void Connection::send_hello(HelloRecord hello, bool measures_clock) {
  // These notice a peer whose machine has gone, while nothing is being sent to it and while something is.
  constexpr unsigned kKeepAliveSeconds = 10;
  constexpr unsigned kSilenceMs = 20'000;
  uv_os_fd_t descriptor = -1;
  uv_fileno(&socket.handle, &descriptor);
  setsockopt(descriptor, IPPROTO_TCP, TCP_USER_TIMEOUT, &kSilenceMs, sizeof kSilenceMs);
  uv_tcp_keepalive(&socket.tcp, 1, kKeepAliveSeconds);
  uv_tcp_nodelay(&socket.tcp, 1);

  hello.position = parser.position();
  hello.holds_history = measures_clock;
  Buffer message;
  message.put_bytes(bytes_of(Preamble{}));
  put_chunk(message, ChunkKind::hello, [&](Buffer& body) { hello.write(body); });
  send_message(message);
  if (measures_clock) probe.emplace([this](Buffer& query) { send_message(query); }).start();
}

void Connection::ask_to_finish() {
  if (closing || std::exchange(was_asked, true)) return;
  Buffer finish_chunk;
  put_chunk(finish_chunk, ChunkKind::finish, [](Buffer&) {});
  send_message(finish_chunk);
}

Connection& Connections::add(ConnectionOwner& origin) {
  Connection& connection = all.emplace_back();
  connection.id = ++count_;
  connection.origin = &origin;
  connection.socket.handle.data = &connection;
  return connection;
}

void Connections::begin_reading(Connection& connection) {
  connection.connected = true;
  if (is_ending(connection.source)) connection.ask_to_finish();
  if (!is_backpressured()) read(connection);
}

void Connections::read(Connection& connection) {
  uv_read_start(
      &connection.socket.stream,
      [](uv_handle_t* handle, size_t, uv_buf_t* buffer) {
        const MutableBytes room = static_cast<Connection*>(handle->data)->parser.room();
        *buffer = {reinterpret_cast<char*>(room.data()), room.size()};
      },
      [](uv_stream_t* handle, ssize_t size, const uv_buf_t*) {
        Connection& source = *static_cast<Connection*>(handle->data);
        if (size > 0) source.origin->connections.receive(source, static_cast<size_t>(size));
        if (size >= 0) return;
        source.origin->note_loss(source,
                                 size == UV_EOF ? "it closed the connection" : uv_strerror(static_cast<int>(size)));
      });
}

/// One program may be reached in two ways, as by its name and by its address. Its events must not count twice.
bool Connections::is_duplicate(const Connection& connection) const {
  return std::ranges::any_of(all, [&](const Connection& other) {
    return other.source != connection.source && !other.closing && other.parser.has_same_server(connection.parser);
  });
}

void Connections::receive(Connection& connection, size_t size) {
  IngestMessage delivery{.connection = connection.id, .source = connection.source};
  connection.read_at = delivery.time;
  const bool had_begun = connection.parser.has_begun();
  const Status status = connection.parser.take(size, delivery.chunks);
  if (!had_begun && connection.origin->is_of_peers && is_duplicate(connection))
    return close(connection, "it is being recorded already, over another connection");
  if (const StreamParser::Timing& timing = connection.parser.timing;
      connection.probe && !connection.parser.has_ended()) {
    if (timing.answer) connection.probe->note_answer(*timing.answer);
    if (timing.progress) connection.probe->note_progress(*timing.progress, timing.ends_with_progress);
  }
  connection.origin->prepare(connection, delivery.chunks);
  if (!delivery.chunks.empty()) deliver(std::move(delivery));
  connection.origin->note_data(connection, status.ok());
  on_data();
  if (!status.ok() || connection.parser.has_ended()) close(connection, status.error().message);
}

void Connections::close_silently(Connection& connection) {
  connection.closing = true;
  uv_close(&connection.socket.handle, [](uv_handle_t* handle) {
    Connections& connections = static_cast<Connection*>(handle->data)->origin->connections;
    connections.all.remove_if([&](const Connection& each) { return &each == handle->data; });
    connections.on_end();
  });
}

void Connections::close(Connection& connection, const std::string& cause) {
  if (connection.closing) return;
  close_silently(connection);
  connection.origin->note_closing(connection, cause);
}

uint32_t Connections::new_source(std::string title, bool is_local) {
  deliver({.kind = IngestMessage::Kind::source, .source = ++sources_, .title = std::move(title), .is_local = is_local});
  return sources_;
}

void Connections::set_phase(uint32_t source, ConnectionState::Phase phase) {
  if (source != 0) deliver({.kind = IngestMessage::Kind::phase, .source = source, .phase = phase});
}

void Connections::warn(std::string text) {
  deliver({.kind = IngestMessage::Kind::warning, .error = std::move(text)});
}

void Connections::deliver(IngestMessage delivery) {
  if (!is_backpressured() && channel_.try_push(delivery)) return;
  waiting_.push_back(std::move(delivery));
  if (waiting_.size() > 1) return;
  for (Connection& connection : all) {
    if (connection.connected && !connection.closing) uv_read_stop(&connection.socket.stream);
  }
}

void Connections::flush() {
  if (!is_backpressured()) return;
  for (; !waiting_.empty(); waiting_.pop_front()) {
    if (!channel_.try_push(waiting_.front())) return;
  }
  // Sockets that have data are read in this order, until the channel is full again. None may always come last.
  all.sort([](const Connection& left, const Connection& right) { return left.read_at < right.read_at; });
  for (Connection& connection : all) {
    if (connection.connected && !connection.closing) read(connection);
  }
}

void ConnectionOwner::note_loss(Connection& connection, const std::string& cause) {
  connections.close(connection, connection.parser.has_begun() ? "" : cause);
}

void ConnectionOwner::note_closing(Connection& connection, const std::string& cause) {
  connections.deliver({.kind = IngestMessage::Kind::closed,
                       .connection = connection.id,
                       .error = !cause.empty() ? "cannot record the program: " + cause : "",
                       .source = connection.source});
}

Timer::Timer(uv_loop_t& loop, std::function<void()> action) : action_(std::move(action)) {
  uv_timer_init(&loop, &handle_);
  handle_.data = this;
}

void Timer::start(Nanos delay) {
  uv_timer_start(
      &handle_, [](uv_timer_t* handle) { static_cast<Timer*>(handle->data)->action_(); },
      static_cast<uint64_t>(delay / kMillisecond), 0);
}

}  // namespace kymo::record

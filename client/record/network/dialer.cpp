#include "client/record/network/dialer.hpp"

#include <algorithm>
#include <random>

#include "client/record/network/discovery.hpp"
#include "common/format/chunk.hpp"
#include "common/format/records.hpp"

namespace kymo::record {
namespace {

constexpr Nanos kReplyTimeout = 5 * kSecond;
constexpr Nanos kResumeTimeout = 15 * kSecond;
constexpr Nanos kResumeInterval = 100 * kMillisecond;
constexpr unsigned kKeepAliveSeconds = 10;

bool is_listed(int pid) {
  const std::vector<RunningProgram> programs = find_programs();
  return std::any_of(programs.begin(), programs.end(), [&](const RunningProgram& each) { return each.pid == pid; });
}

}  // namespace

Dialer::Dialer(Connections& all, Endpoint endpoint)
    : ConnectionOwner(all),
      endpoint_(std::move(endpoint)),
      identity_(uint64_t{std::random_device()()} << 32U | std::random_device()()) {}

void Dialer::start() {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  uv_getaddrinfo_t request{};
  const std::string port = std::to_string(endpoint_.address.port);
  if (const int error =
          uv_getaddrinfo(&connections.loop, &request, nullptr, endpoint_.address.host.data(), port.c_str(), &hints))
    return fail(uv_strerror(error));
  next_address_ = addresses_ = request.addrinfo;
  try_next_address();
}

void Dialer::try_next_address() {
  Connection& connection = connections.add(*this);
  connection_ = &connection;
  if (interruption_) {
    connection.id = interruption_->id;
    connection.parser = interruption_->parser;
  }
  uv_tcp_init(&connections.loop, &connection.socket.tcp);
  timeout_timer_.start(kReplyTimeout);
  const sockaddr* address = std::exchange(next_address_, next_address_->ai_next)->ai_addr;
  const int error =
      uv_tcp_connect(&connection.request, &connection.socket.tcp, address, [](uv_connect_t* request, int status) {
        Connection& connected = *static_cast<Connection*>(request->handle->data);
        if (!connected.closing) static_cast<Dialer*>(connected.origin)->send_hello(connected, status);
      });
  if (error != 0) connections.close(connection, uv_strerror(error));
}

void Dialer::send_hello(Connection& connection, int status) {
  if (status != 0) return connections.close(connection, uv_strerror(status));
  uv_tcp_keepalive(&connection.socket.tcp, 1, kKeepAliveSeconds);
  Buffer hello;
  hello.put_bytes(bytes_of(Preamble{}));
  put_chunk(hello, ChunkKind::hello, [&](Buffer& body) {
    HelloRecord{endpoint_.lossless, endpoint_.token, endpoint_.observe_options, identity_, connection.parser.position()}
        .write(body);
  });
  connection.send_message(hello);
  connections.begin_reading(connection);
}

void Dialer::handle_timeout() {
  if (connection_ == nullptr) return;
  if (connections.is_backpressured()) return timeout_timer_.start(kReplyTimeout);  // this side has stopped reading
  connections.close(*connection_, "no answer within 5 seconds");
}

void Dialer::note_data(Connection& connection, bool is_valid) {
  if (connection.parser.has_begun()) {
    connection_ = nullptr;
    interruption_.reset();
  } else if (interruption_ && !is_valid) {
    connection_ = nullptr;
    connections.close_silently(connection);
    give_up();
  }
}

void Dialer::note_loss(Connection& connection, const std::string& cause) {
  if (!connection.parser.has_begun() || connections.is_finishing) return ConnectionOwner::note_loss(connection, cause);
  connections.close_silently(connection);
  interruption_ = {connection.id, connection.parser.resumed(), now()};
  resume();
}

void Dialer::note_closing(Connection& connection, const std::string& cause) {
  connection_ = nullptr;
  if (connection.parser.has_begun()) return ConnectionOwner::note_closing(connection, cause);
  if (!connection.connected && next_address_ != nullptr && !connections.is_finishing) return try_next_address();
  if (interruption_) return connections.is_finishing ? give_up() : retry_.start(kResumeInterval);
  fail(cause.empty() ? "no answer before the recording was stopped" : cause);
}

void Dialer::finish() {
  if (connection_ != nullptr && (!connection_->connected || interruption_)) connections.close(*connection_);
  give_up();
}

void Dialer::fail(const std::string& cause) {
  const char* hint = cause == kNeedsToken ? "; `kymo list --tokens` on its machine shows it" : "";
  if (!endpoint_.is_optional)
    connections.deliver(
        {IngestMessage::Kind::closed, 0, {}, "cannot connect to " + endpoint_.title + ": " + cause + hint});
  connections.on_end();
}

void Dialer::resume() {
  if (now() - interruption_->since > kResumeTimeout || (endpoint_.pid != 0 && !is_listed(endpoint_.pid)))
    return give_up();
  next_address_ = addresses_;
  try_next_address();
}

void Dialer::give_up() {
  if (!interruption_) return;
  retry_.stop();
  const Interruption last = *std::exchange(interruption_, std::nullopt);
  connections.deliver({.kind = IngestMessage::Kind::closed, .connection = last.id, .time = last.since});
  connections.on_end();
}

}  // namespace kymo::record

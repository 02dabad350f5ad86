#include "client/record/network/calling_programs.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <netdb.h>
#include <unistd.h>

#include "client/capture/model/text.hpp"

namespace kymo::record {
namespace {

constexpr size_t kMostCallersAtOnce = 4096;

/// The numeric host and port at one end of a socket. `get_name` is getsockname or getpeername.
std::pair<std::string, std::string> end_of(const File& socket, int (*get_name)(int, sockaddr*, socklen_t*)) {
  sockaddr_storage address{};
  socklen_t length = sizeof address;
  char host[NI_MAXHOST] = {};
  char port[NI_MAXSERV] = {};
  get_name(socket.descriptor(), reinterpret_cast<sockaddr*>(&address), &length);
  getnameinfo(reinterpret_cast<sockaddr*>(&address), length, host, sizeof host, port, sizeof port,
              NI_NUMERICHOST | NI_NUMERICSERV);
  return {address.ss_family == AF_INET6 ? fmt::format("[{}]", host) : host, port};
}

}  // namespace

Result<std::unique_ptr<CallerPort>> CallerPort::open(const Target& target) {
  const std::string title = printable(target.listen);
  HostAndPort wanted;
  if (!parse_host_and_port(target.listen.find(':') == std::string::npos ? ":" + target.listen : target.listen, wanted))
    return Error{fmt::format("'{}' is not an address of the form PORT or HOST:PORT", title)};
  Result<std::string> token = token_of(target);
  if (!token.ok()) return token.error();

  // Where `localhost` is ::1 first, programs that call 127.0.0.1 would find nobody.
  const char* host = std::string_view(wanted.host.data()) == "localhost" ? "127.0.0.1" : wanted.host.data();
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host, std::to_string(wanted.port).c_str(), &hints, &found))
    return Error{fmt::format("cannot listen on {}: {}", title, gai_strerror(error))};
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> address(found, freeaddrinfo);
  const bool has_random_token = token->empty();
  if (has_random_token && !is_loopback(*address->ai_addr))
    return Error{fmt::format("cannot listen on {}: an address that is not loopback needs KYMO_TOKEN", title)};
  TokenText random{};
  if (has_random_token && !make_token(random)) return system_error("cannot make a token", errno);

  auto port = std::make_unique<CallerPort>();
  port->token = has_random_token ? random.data() : *token;
  const File* socket =
      port->listener.open(port->token) ? port->listener.listen_at(*address->ai_addr, address->ai_addrlen) : nullptr;
  if (socket == nullptr) return system_error("cannot listen on " + title, errno);
  auto [bound_host, bound_port] = end_of(*socket, getsockname);
  if (bound_host == "0.0.0.0" || bound_host == "[::]") {
    bound_host.assign(HOST_NAME_MAX + 1, '\0');
    gethostname(bound_host.data(), HOST_NAME_MAX);
  }
  port->address = fmt::format("{}:{}", bound_host.data(), bound_port);
  if (!has_random_token) return port;
  port->entry.emplace(kRecorderEntryPrefix + bound_port,
                      fmt::format("{} {} {}", getpid(), process_start(getpid()), port->token));
  if (!port->entry->exists())
    return Error{"cannot listen without KYMO_TOKEN: no private folder can be written in /tmp"};
  return port;
}

CallingPrograms::CallingPrograms(Connections& all, std::unique_ptr<CallerPort> port, const Target& target)
    : ConnectionOwner(all, true),
      port_(std::move(port)),
      lossless_(target.lossless),
      observe_options_(target.observe_options) {
  port_->listener.on_refusal = [this](Caller& caller, const char* reason) { refuse(caller, reason); };
}

void CallingPrograms::start() {
  uv_poll_init(&connections.loop, &listener_events_, port_->listener.descriptor());
  listener_events_.data = this;
  uv_poll_start(&listener_events_, UV_READABLE,
                [](uv_poll_t* handle, int, int) { static_cast<CallingPrograms*>(handle->data)->admit(); });
}

void CallingPrograms::admit() {
  std::vector<Caller> callers;
  if (const Status status = port_->listener.admit(callers); !status.ok() && refusals_.insert("").second)
    connections.warn(status.error().message);
  for (Caller& caller : callers) take(caller);
}

void CallingPrograms::refuse(Caller& caller, const std::string& reason) {
  constexpr size_t kMostWarnings = 8;
  Buffer refusal;
  refusal.put_bytes(bytes_of(Preamble{}));
  put_chunk(refusal, ChunkKind::refusal, [&](Buffer& body) { body.put_text(reason); });
  send(caller.socket.descriptor(), refusal.written().data(), refusal.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  const std::string warning =
      fmt::format("a program that called from {} was refused: {}", end_of(caller.socket, getpeername).first, reason);
  if (refusals_.size() < kMostWarnings && refusals_.insert(warning).second) connections.warn(warning);
}

void CallingPrograms::take(Caller& caller) {
  const Identity identity{caller.identity, caller.start};
  if (!sources_.contains(identity)) {
    if (connections.all.size() >= kMostCallersAtOnce) return refuse(caller, "the recorder has 4,096 connections");
    if (sources_.size() >= kMaxStreams) return refuse(caller, "the recorder has had 262,144 callers");
    const std::string title = end_of(caller.socket, getpeername).first;
    const uint32_t source = sources_[identity] = connections.new_source(title);
    known_[source] = {source, title};
  }
  Known& known = known_.at(sources_.at(identity));
  if (connections.is_ending(known.source)) return;
  // The program may notice a broken connection first.
  if (known.connection != nullptr) note_loss(*known.connection, {});

  Connection& connection = connections.add(*this);
  connection.source = known.source;
  if (known.stream != 0) connection.id = known.stream;
  known.stream = connection.id;
  known.connection = &connection;
  connection.parser = known.parser;
  uv_tcp_init(&connections.loop, &connection.socket.tcp);
  const int socket = fcntl(std::exchange(caller.socket, {}).descriptor(), F_DUPFD_CLOEXEC, 0);
  if (socket < 0 || uv_tcp_open(&connection.socket.tcp, socket) != 0)
    return connections.close(connection, "no descriptor is left");
  connection.send_hello({lossless_, port_->token, observe_options_}, true);
  store(connection.parser.room().data(), caller.preamble);
  connections.receive(connection, sizeof(Preamble));
  if (!connection.closing) connections.begin_reading(connection);
}

void CallingPrograms::note_data(Connection& connection, bool /*is_valid*/) {
  Known& known = known_.at(connection.source);
  if (connection.parser.has_begun() && std::exchange(known.is_away, false))
    connections.set_phase(known.source, ConnectionState::Phase::live);
}

void CallingPrograms::note_loss(Connection& connection, const std::string& cause) {
  if (connections.is_ending(connection.source)) return connections.close(connection);
  Known& known = known_.at(connection.source);
  connections.close_silently(connection);
  known.connection = nullptr;
  known.parser = connection.parser.resumed();
  known.lost_at = now();
  known.is_cut_off = cause == uv_strerror(UV_ETIMEDOUT) || cause == uv_strerror(UV_EHOSTUNREACH) ||
                     cause == uv_strerror(UV_ENETUNREACH);
  known.is_away = true;
  connections.set_phase(known.source, ConnectionState::Phase::reconnecting);
  give_up_overdue();
}

void CallingPrograms::note_closing(Connection& connection, const std::string& cause) {
  Known& known = known_.at(connection.source);
  known.connection = nullptr;
  known.stream = 0;
  // After kymo_stop a program may start its server again. One that has sent nonsense is not let in again.
  if (!cause.empty()) connections.dropped.insert(known.source);
  known.parser = {};
  known.is_away = true;
  ConnectionOwner::note_closing(connection, cause);
}

void CallingPrograms::give_up(Known& known) {
  if (known.connection != nullptr || known.stream == 0) return;
  if (known.is_cut_off && !connections.dropped.contains(known.source)) connections.warn_of_loss(known.title);
  connections.deliver({.kind = IngestMessage::Kind::closed,
                       .connection = std::exchange(known.stream, 0),
                       .time = known.lost_at,
                       .source = known.source});
}

void CallingPrograms::give_up_overdue() {
  Nanos next = kEndOfTime;
  for (auto& [source, known] : known_) {
    if (known.is_cut_off) continue;
    if (now() - known.lost_at >= kResumeTimeout) give_up(known);
    if (known.connection == nullptr && known.stream != 0) next = std::min(next, known.lost_at + kResumeTimeout);
  }
  if (next != kEndOfTime) timeout_.start(std::max(next - now(), kSecond));
}

void CallingPrograms::drop(uint32_t source) {
  if (const auto known = known_.find(source); known != known_.end()) give_up(known->second);
}

void CallingPrograms::abort() {
  if (port_ != nullptr && listener_events_.data != nullptr)
    uv_close(reinterpret_cast<uv_handle_t*>(&listener_events_), nullptr);
  port_.reset();
  timeout_.stop();
  for (auto& [source, known] : known_) give_up(known);
}

}  // namespace kymo::record

#include "client/record/network/dialer.hpp"

#include <algorithm>
#include <random>
#include <thread>

#include "client/record/network/discovery.hpp"

namespace kymo::record {
namespace {

constexpr Nanos kReplyTimeout = 5 * kSecond;
/// The reason in a server's refusal of a position in another's stream.
constexpr std::string_view kStartedAgain = "it has been started again";
constexpr Nanos kResumeInterval = 100 * kMillisecond;

bool is_listed(int pid) {
  const std::vector<RunningProgram> programs = find_programs();
  return std::any_of(programs.begin(), programs.end(), [&](const RunningProgram& each) { return each.pid == pid; });
}

}  // namespace

Dialer::Dialer(Connections& all, Endpoint endpoint, bool has_peers)
    : ConnectionOwner(all, has_peers),
      endpoint_(std::move(endpoint)),
      identity_(uint64_t{std::random_device()()} << 32U | std::random_device()()),
      source_(endpoint_.is_optional ? 0 : all.new_source(endpoint_.title, endpoint_.pid != 0)) {}

void Dialer::start() {
  const auto look_up = [lookup = lookup_, address = endpoint_.address](int flags) {
    const addrinfo hints{.ai_flags = flags, .ai_socktype = SOCK_STREAM};
    lookup->error = getaddrinfo(address.host.data(), std::to_string(address.port).c_str(), &hints, &lookup->addresses);
    lookup->is_done = lookup->error == 0 || flags == 0;
  };
  look_up(AI_NUMERICHOST);
  if (!lookup_->is_done) std::thread(look_up, 0).detach();
  check_lookup();
}

void Dialer::check_lookup() {
  if (!lookup_->is_done) return retry_.start(2 * kMillisecond);
  is_resolving_ = false;
  if (lookup_->error != 0) return fail(gai_strerror(lookup_->error));
  next_address_ = lookup_->addresses;
  try_next_address();
}

void Dialer::try_next_address() {
  Connection& connection = connections.add(*this);
  connection_ = &connection;
  connection.source = source_;
  if (interruption_) {
    connection.id = interruption_->id;
    connection.parser = interruption_->parser;
  } else if (const auto earlier = connections.reached.find(endpoint_.title); earlier != connections.reached.end()) {
    connection.parser = earlier->second;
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
  connection.send_hello({endpoint_.lossless, endpoint_.token, endpoint_.observe_options, identity_},
                        endpoint_.pid == 0);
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
    if (std::exchange(interruption_, std::nullopt)) connections.set_phase(source_, ConnectionState::Phase::live);
  } else if (interruption_ && !is_valid) {
    connection_ = nullptr;
    connections.close_silently(connection);
    give_up();
  }
}

void Dialer::note_loss(Connection& connection, const std::string& cause) {
  if (!connection.parser.has_begun() || connections.is_ending(source_))
    return ConnectionOwner::note_loss(connection, cause);
  connections.close_silently(connection);
  interruption_ = {connection.id, connection.parser.resumed(), now()};
  connections.set_phase(source_, ConnectionState::Phase::reconnecting);
  resume();
}

void Dialer::note_closing(Connection& connection, const std::string& cause) {
  connection_ = nullptr;
  if (connection.parser.has_begun()) {
    note_reached(connection.parser);
    return ConnectionOwner::note_closing(connection, cause);
  }
  if (cause == kStartedAgain && connections.reached.erase(endpoint_.title) != 0) {
    next_address_ = lookup_->addresses;
    return try_next_address();
  }
  was_refused_ = connection.connected || cause == uv_strerror(UV_ECONNREFUSED);
  if (!connection.connected && next_address_ != nullptr && !connections.is_ending(source_)) return try_next_address();
  if (interruption_) return connections.is_ending(source_) ? give_up() : retry_.start(kResumeInterval);
  fail(cause.empty() ? "no answer before the recording was stopped" : cause);
}

void Dialer::drop(uint32_t source) {
  if (source == source_) finish();
}

void Dialer::finish() {
  if (std::exchange(is_resolving_, false)) {
    retry_.stop();
    fail("its name was not resolved before the recording was stopped");
  }
  if (connection_ != nullptr && (!connection_->connected || interruption_)) connections.close(*connection_);
  give_up();
}

void Dialer::fail(const std::string& cause) {
  const char* hint = cause == kNeedsToken ? "; `kymo list --tokens` on its machine shows it" : "";
  if (!endpoint_.is_optional)
    connections.deliver({.kind = IngestMessage::Kind::closed,
                         .error = "cannot connect to " + endpoint_.title + ": " + cause + hint,
                         .source = source_});
  connections.on_end();
}

void Dialer::resume() {
  if (endpoint_.pid != 0 && !is_listed(endpoint_.pid)) return give_up();
  // A machine that is cut off may come back for as long as the others keep the recording going.
  const auto is_other = [&](const Connection& each) { return each.source != source_ && each.parser.has_begun(); };
  if (now() - interruption_->since > kResumeTimeout &&
      (was_refused_ || std::ranges::none_of(connections.all, is_other)))
    return give_up();
  next_address_ = lookup_->addresses;
  try_next_address();
}

void Dialer::note_reached(const StreamParser& parser) {
  if (is_of_peers && parser.position().start != 0) connections.reached[endpoint_.title] = parser.resumed();
}

void Dialer::give_up() {
  if (!interruption_) return;
  retry_.stop();
  const Interruption last = *std::exchange(interruption_, std::nullopt);
  note_reached(last.parser);
  if (endpoint_.pid == 0 && !was_refused_ && now() - last.since > kReplyTimeout)
    connections.warn_of_loss(endpoint_.title);
  connections.deliver(
      {.kind = IngestMessage::Kind::closed, .connection = last.id, .time = last.since, .source = source_});
  connections.on_end();
}

}  // namespace kymo::record

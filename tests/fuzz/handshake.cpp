// Fuzzes what a peer sends to a server and to a launcher, from the handshake on. Without the token it must get no data.
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <stdexcept>

#include "client/record/launch/launch_listener.hpp"
#include "common/base/buffer.hpp"
#include "server/transport/connection.hpp"
#include "tests/fuzz/target.hpp"
#include "tests/support/namespaces.hpp"

namespace kymo::fuzz {
namespace {

using namespace server;

constexpr std::string_view kToken = "0123456789abcdef0123456789abcdef";
constexpr Nanos kStart = 1000;
constexpr uint32_t kChunks = 40;

void require(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

/// A recording whose history has already dropped half of its blocks.
Recording& recording() {
  static Recording& made = []() -> Recording& {
    static const Settings settings;
    Recording& result = *create<Recording>(*Arena::create(1024, nullptr), settings, Bytes());
    for (uint32_t count = 0; count < kChunks; ++count) {
      Buffer chunk;
      put_chunk(chunk, ChunkKind::lost, [](Buffer& body) { body.put_uint(1); });
      result.history.try_reserve(chunk.size());
      result.history.commit(chunk.size(), chunk.written(), 1, count);
    }
    return result;
  }();
  return made;
}

/// Sends the input in pieces, whose size depends on the input's length.
void send_in_pieces(const File& socket, Bytes input, Callback<> after_each) {
  for (const size_t piece = 1 + input.size() % 200; !input.empty();
       input = input.subspan(std::min(piece, input.size()))) {
    if (send(socket.descriptor(), input.data(), std::min(piece, input.size()), MSG_NOSIGNAL | MSG_DONTWAIT) < 0) return;
    after_each();
  }
}

bool has_token(Bytes input) {
  return as_text(input).find(kToken) != std::string_view::npos;
}

/// Whether the input is the first seed, which must be admitted.
bool is_valid(Bytes input) {
  static const Input first = seeds()[0];
  return std::ranges::equal(input, first);
}

void call_server(Bytes input) {
  int ends[2] = {-1, -1};
  require(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0, "there is no socket");
  const File caller(ends[0], {});
  Connection connection;
  connection.open(ends[1], Connection::Peer::client);
  send_in_pieces(caller, input, [&] {
    if (connection.is_open()) connection.receive({kToken, kStart});
    if (connection.is_admitted()) connection.start(recording());
    if (connection.is_streaming() && connection.wants_to_finish(now())) connection.finish(Ending::client_stopped, 1);
    if (connection.is_open()) connection.send(recording(), {1, kStart, recording().history.head()});
  });
  connection.close();
  recording().history.keep_from(History::kKeepNothing);

  std::array<uint8_t, 16384> bytes{};
  const ssize_t size = recv(caller.descriptor(), bytes.data(), bytes.size(), MSG_DONTWAIT);
  require(size > 0 || !is_valid(input), "the server did not answer a caller with the token");
  if (size <= 0) return;
  Chunk chunk;
  for (Bytes rest = Bytes(bytes).first(size).subspan(sizeof(Preamble)); !rest.empty();
       rest = rest.subspan(chunk.size())) {
    require(parse_chunk(rest, chunk) == ChunkCheck::ok, "the server sent a damaged chunk");
    require(has_token(input) || chunk.header.kind == ChunkKind::refusal, "the server sent data without the token");
    require(!is_valid(input) || chunk.header.kind != ChunkKind::refusal, "the server refused the right token");
  }
}

void call_launcher(Bytes input) {
  static LaunchListener launch_listener;
  static const std::string variable = *launch_listener.open();
  // The launcher's token is random. A first chunk with the seeds' token gets the launcher's instead, and a checksum
  // that was right stays right.
  Input changed(input.begin(), input.end());
  Chunk chunk;
  if (input.size() > sizeof(Preamble) && parse_chunk(input.subspan(sizeof(Preamble)), chunk) == ChunkCheck::ok &&
      has_token(chunk.body)) {
    std::copy(variable.end() - kToken.size(), variable.end(),
              changed.begin() + static_cast<ptrdiff_t>(as_text(input).find(kToken)));
    seal_chunk(MutableBytes(changed).subspan(sizeof(Preamble), chunk.size()), chunk.header.kind);
  }
  sockaddr_un address{};
  const socklen_t length = abstract_address(variable.substr(0, variable.find(':')), address);
  std::vector<Caller> admitted;
  const auto admit = [&] {
    require(launch_listener.callers().admit(admitted).ok(), "the launcher has leaked descriptors");
  };
  {
    const File caller(socket(AF_UNIX, SOCK_STREAM, 0), {});
    require(connect(caller.descriptor(), reinterpret_cast<sockaddr*>(&address), length) == 0, "the launcher has gone");
    send_in_pieces(caller, changed, admit);
  }
  admit();
  require(admitted.empty() || has_token(input), "the launcher let a caller in without the token");
  require(!admitted.empty() || !is_valid(input), "the launcher refused the right token");
}

}  // namespace

void take(Bytes input) {
  call_server(input);
  call_launcher(input);
}

std::vector<Input> seeds() {
  std::vector<Input> all;
  for (const HelloRecord& hello : {HelloRecord{false, kToken},
                                   {true, kToken, {.rate = 100}, 7, {kStart, 3, 3}},
                                   {false, kToken, {}, 7, {kStart, kChunks - 2, kChunks - 2}},
                                   {false, kToken, {}, 7, {kStart + 1}},
                                   {false, "wrong"},
                                   {}}) {
    Buffer out;
    out.put_bytes(bytes_of(Preamble{}));
    put_chunk(out, ChunkKind::hello, [&](Buffer& body) { hello.write(body); });
    put_chunk(out, ChunkKind::finish, [](Buffer&) {});
    all.emplace_back(out.written().begin(), out.written().end());
  }
  return all;
}

}  // namespace kymo::fuzz

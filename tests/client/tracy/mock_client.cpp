// Looks from outside like a program with Tracy's client: it has a thread of that client's name, and serves one zone on
// loopback at TRACY_PORT. It prints the variables that keep a real client waiting and private.
#include <netinet/in.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <thread>

#include "tests/client/tracy/handmade_stream.hpp"

using namespace kymo;
using namespace kymo::test;

namespace {

bool serve(uint16_t port) {
  prctl(PR_SET_NAME, "Tracy Profiler");
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  if (bind(listener, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 || listen(listener, 1) != 0)
    return false;
  HandmadeStream stream;
  stream.thread(HandmadeStream::kPid);
  const Nanos start = now();
  stream.zone(1, start, start + 1000);
  stream.answer_thread(HandmadeStream::kPid, "main");
  stream.answer_location("work");
  stream.item(wire::kTerminate);
  for (std::string greeting(12, '\0');;) {
    const int peer = accept(listener, nullptr, nullptr);
    const bool fits = recv(peer, greeting.data(), greeting.size(), MSG_WAITALL) > 0 &&
                      greeting == "TracyPrf" + packed_fields(stream.protocol);
    const std::string answer = fits ? "\1" + stream.bytes() : "\2";
    send(peer, answer.data(), answer.size(), MSG_NOSIGNAL);
    while (fits && recv(peer, greeting.data(), greeting.size(), 0) > 0) continue;
    close(peer);
    if (fits) return true;
  }
}

}  // namespace

int main() {
  constexpr unsigned kLongestSeconds = 20;
  alarm(kLongestSeconds);
  for (const char* name : {"TRACY_NO_EXIT", "TRACY_ONLY_LOCALHOST"}) {
    if (const char* value = std::getenv(name)) std::printf("%s=%s ", name, value);
  }
  const char* port = std::getenv("TRACY_PORT");
  bool has_served = false;
  std::thread([&] {
    has_served = port != nullptr && serve(static_cast<uint16_t>(std::strtoul(port, nullptr, 10)));
  }).join();
  return has_served ? 0 : 1;
}

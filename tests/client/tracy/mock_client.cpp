// Looks from outside like a program with Tracy's client: it has a thread of that client's name, and serves one zone on
// loopback at TRACY_PORT. It prints the variables that keep a real client waiting and private.
// With an argument, it looks like such a program under Wine, beside another program with that command line.
#include <netinet/in.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "tests/client/tracy/handmade_stream.hpp"

using namespace kymo;
using namespace kymo::test;

namespace {

bool serve(uint16_t port) {
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  if (bind(listener, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 || listen(listener, 1) != 0)
    return false;
  HandmadeStream stream;
  // The client answers with the id of a thread whose name it does not know.
  const auto thread = static_cast<uint32_t>(getpid());
  stream.thread(thread);
  const Nanos start = now();
  stream.zone(1, start, start + 1000);
  stream.answer_thread(thread, std::to_string(thread));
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

void name_client_thread() {
  prctl(PR_SET_NAME, "Tracy Profiler");
}

/// A server process holds the socket, and shares a page with its programs. Returns whether anyone has connected.
bool serve_as_wine(uint16_t port, char** arguments) {
  constexpr size_t kPageBytes = 4096;
  constexpr unsigned kServerSeconds = 5;
  const int page = memfd_create("shared data", 0);
  const pid_t server = fork();
  if (server == 0) {
    alarm(kServerSeconds);
    _exit(mmap(nullptr, kPageBytes, PROT_READ, MAP_SHARED, page, 0) != MAP_FAILED && serve(port) ? 0 : 1);
  }
  if (mmap(reinterpret_cast<void*>(0x7ffe0000), kPageBytes, PROT_READ, MAP_SHARED | MAP_FIXED, page, 0) == MAP_FAILED)
    return false;
  std::memmove(arguments[0], arguments[1], std::strlen(arguments[1]) + 1);
  const pid_t neighbour = fork();
  if (neighbour == 0) _exit(static_cast<int>(sleep(2 * kServerSeconds)));
  int status = 1;
  std::thread([&] {
    name_client_thread();
    waitpid(server, &status, 0);
  }).join();
  if (neighbour > 0) kill(neighbour, SIGKILL);
  return status == 0;
}

}  // namespace

int main(int count, char** arguments) {
  constexpr unsigned kLongestSeconds = 20;
  alarm(kLongestSeconds);
  for (const char* name : {"TRACY_NO_EXIT", "TRACY_ONLY_LOCALHOST"}) {
    if (const char* value = std::getenv(name)) std::printf("%s=%s ", name, value);
  }
  const char* port = std::getenv("TRACY_PORT");
  if (port == nullptr) return 1;
  const auto number = static_cast<uint16_t>(std::strtoul(port, nullptr, 10));
  if (count > 1) return serve_as_wine(number, arguments) ? 0 : 1;
  bool has_served = false;
  std::thread([&] {
    name_client_thread();
    has_served = serve(number);
  }).join();
  return has_served ? 0 : 1;
}

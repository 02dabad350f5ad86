#include "client/record/tracy/local_client.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include <cmath>
#include <filesystem>
#include <set>
#include <thread>

#include "client/capture/storage/file.hpp"
#include "server/observe/sources/procfs.hpp"

namespace kymo::record::tracy {

uint16_t find_free_port() {
  const File probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "a socket");
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  const bool is_bound =
      bind(probe.descriptor(), generic, size) == 0 && getsockname(probe.descriptor(), generic, &size) == 0;
  return is_bound ? ntohs(address.sin_port) : 0;
}

std::optional<HostAndPort> find_listener(int pid, uint16_t port) {
  constexpr uint64_t kUsualPorts = 20;
  constexpr uint64_t kListening = 10;
  // An address in another network namespace would be someone else's here.
  std::error_code error;
  if (std::filesystem::read_symlink(static_cast<const char*>(sources::Path("/proc/%d/ns/net", pid)), error) !=
      std::filesystem::read_symlink("/proc/self/ns/net", error))
    return std::nullopt;
  std::set<std::string> sockets;
  sources::visit_numbers(sources::Path("/proc/%d/fd", pid), [&](int descriptor) {
    const std::string link = std::filesystem::read_symlink(
        static_cast<const char*>(sources::Path("/proc/%d/fd/%d", pid, descriptor)), error);
    if (link.starts_with("socket:[")) sockets.insert(link);
  });
  std::optional<HostAndPort> found;
  for (const auto& table : {std::pair("tcp", "127.0.0.1"), std::pair("tcp6", "[::1]")}) {
    if (found || sockets.empty()) break;
    sources::visit_lines(sources::Path("/proc/%d/net/%s", pid, table.first), [&](std::string_view line) {
      std::array<std::string_view, 10> words;  // the second is the local end, the fourth the state, the last the inode
      for (std::string_view& word : words) word = sources::take_word(line);
      std::string_view digits = words[1].substr(words[1].find(':') + 1);
      const uint64_t number = sources::take_number(digits, 16);
      const bool is_clients = port != 0 ? number == port : number - kUsualPort < kUsualPorts;
      if (!is_clients || sources::take_number(words[3], 16) != kListening ||
          !sockets.contains("socket:[" + std::string(words[9]) + "]"))
        return;
      // A socket for all of IPv6's addresses takes IPv4 too, and the machine may have no other.
      const bool is_for_all = words[1].find_first_not_of('0') == words[1].find(':');
      parse_host_and_port(std::string(is_for_all ? "127.0.0.1" : table.second) + ":" + std::to_string(number),
                          found.emplace());
    });
  }
  return found;
}

LocalClock::Reading LocalClock::read() {
  Reading best;
#ifdef __x86_64__
  Nanos shortest = kEndOfTime;
  for (int tries = 0; tries < 16; ++tries) {
    const Nanos before = now();
    const auto ticks = static_cast<int64_t>(__builtin_ia32_rdtsc());
    const Nanos length = now() - before;
    if (length < shortest) best = {ticks, before + length / 2};
    shortest = std::min(shortest, length);
  }
#endif
  return best;
}

Clock LocalClock::clock_for(const Welcome& welcome) const {
  constexpr Nanos kLeastLength = 50 * kMillisecond;
  constexpr double kGreatestRateError = 0.01;
  // Where it has no cycle counter, the client reads the same clock as Kymo.
  if (welcome.tick == 1) return {0, 0, 1};
  std::this_thread::sleep_for(std::chrono::nanoseconds(first_.time + kLeastLength - now()));
  const Reading last = read();
  const double tick = static_cast<double>(last.time - first_.time) / static_cast<double>(last.ticks - first_.ticks);
  if (std::abs(tick / welcome.tick - 1) < kGreatestRateError) return {last.ticks, last.time, tick};
  return {welcome.is_on_demand ? welcome.joined_ticks : welcome.ready_ticks, now(), welcome.tick};
}

}  // namespace kymo::record::tracy

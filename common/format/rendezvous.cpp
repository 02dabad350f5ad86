#include "common/format/rendezvous.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "common/base/time.hpp"

#include "common/format/records.hpp"

namespace kymo {

bool find_discovery_folder(DiscoveryLocation location, bool create, PathText& path) {
  const char* runtime = secure_getenv("XDG_RUNTIME_DIR");
  int length = -1;
  if (location == DiscoveryLocation::runtime_variable && runtime != nullptr && runtime[0] == '/') {
    length = std::snprintf(path.data(), path.size(), "%s/kymo", runtime);
  } else if (location == DiscoveryLocation::runtime_default) {
    length = std::snprintf(path.data(), path.size(), "/run/user/%u/kymo", geteuid());
  } else if (location == DiscoveryLocation::temporary) {
    length = std::snprintf(path.data(), path.size(), "/tmp/kymo-%u", geteuid());
  }
  if (length < 0 || static_cast<size_t>(length) >= path.size()) return false;
  if (create) mkdir(path.data(), S_IRWXU);
  struct stat status {};
  return lstat(path.data(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
         (status.st_mode & (S_IRWXG | S_IRWXO)) == 0;
}

uint64_t process_start(int pid) {
  constexpr int kFieldsFromNameToStart = 20;  // proc(5): the name is field 2, and starttime is field 22
  char path[32];
  std::snprintf(path, sizeof path, "/proc/%d/stat", pid);
  char buffer[1024];
  const std::string_view line = read_small_file(path, buffer, sizeof buffer);
  size_t position = line.rfind(')');  // the name may hold anything, even spaces and parentheses
  for (int field = 0; field < kFieldsFromNameToStart && position != std::string_view::npos; ++field) {
    position = line.find(' ', position + 1);
  }
  uint64_t start = 0;
  if (position != std::string_view::npos) std::from_chars(&line[position] + 1, line.data() + line.size(), start);
  if (start == 0) return 0;
  // The kernel has added the offset of the reader's time namespace, modulo 2^64 ns.
  const auto unit = static_cast<uint64_t>(kSecond / sysconf(_SC_CLK_TCK));
  return std::max<uint64_t>((start * unit - static_cast<uint64_t>(clock_offsets.boottime) + unit - 1) / unit, 1);
}

std::string_view read_boot_id(std::array<char, 64>& room) {
  const std::string_view text = read_small_file("/proc/sys/kernel/random/boot_id", room.data(), room.size());
  return !text.empty() ? std::string_view(text.data(), std::min(text.find('\n'), text.size())) : kUnknownBoot;
}

bool make_token(TokenText& token) {
  std::array<uint8_t, 16> random{};
  if (getrandom(random.data(), random.size(), 0) != static_cast<ssize_t>(random.size())) return false;
  for (size_t index = 0; index < random.size(); ++index) std::snprintf(&token[2 * index], 3, "%02x", random[index]);
  return true;
}

bool tokens_match(std::string_view offered, std::string_view expected) {
  if (expected.empty()) return false;
  volatile size_t difference = offered.size() ^ expected.size();
  for (size_t index = 0; index < offered.size(); ++index) {
    difference = difference | static_cast<uint8_t>(offered[index] ^ expected[index % expected.size()]);
  }
  return difference == 0;
}

bool parse_host_and_port(std::string_view text, HostAndPort& address) {
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return false;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data() + colon + 1, end, address.port);
  if (error != std::errc{} || stop != end) return false;

  std::string_view host(text.data(), colon);
  if (host.starts_with('[') && host.ends_with(']')) host = {host.data() + 1, host.size() - 2};
  if (host.empty()) host = "127.0.0.1";
  if (host.size() >= address.host.size()) return false;
  *std::copy(host.begin(), host.end(), address.host.begin()) = '\0';
  return true;
}

bool is_loopback(const sockaddr& address) {
  if (address.sa_family == AF_INET) {
    return ntohl(reinterpret_cast<const sockaddr_in&>(address).sin_addr.s_addr) >> 24U == IN_LOOPBACKNET;
  }
  return address.sa_family == AF_INET6 && std::memcmp(&reinterpret_cast<const sockaddr_in6&>(address).sin6_addr,
                                                      &in6addr_loopback, sizeof(in6_addr)) == 0;
}

socklen_t abstract_address(std::string_view name, sockaddr_un& address) {
  address = {};
  address.sun_family = AF_UNIX;
  const size_t size = std::min(name.size(), sizeof address.sun_path - 1);
  std::memcpy(address.sun_path + 1, name.data(), size);
  return static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + size);
}

std::string_view read_small_file(const char* path, char* buffer, size_t capacity) {
  const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return {};
  const ssize_t size = read(file, buffer, capacity);
  close(file);
  return {buffer, size > 0 ? static_cast<size_t>(size) : 0};
}

}  // namespace kymo

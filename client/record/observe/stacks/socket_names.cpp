#include "client/record/observe/stacks/socket_names.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <sys/xattr.h>

#include <array>
#include <set>
#include <vector>

#include "server/observe/sources/procfs.hpp"

namespace kymo::record {
namespace {

struct SocketEnd {
  std::string host;
  uint64_t port = 0;
};

/// Takes a word like "0100007F:18EB". The address is in 32-bit words, each in the machine's byte order.
SocketEnd take_socket_end(std::string_view& line) {
  constexpr size_t kDigits = 8;
  const std::string_view word = sources::take_word(line);
  const size_t colon = std::min(word.find(':'), word.size());
  std::array<uint32_t, 4> address{};
  for (size_t index = 0; index < std::min(colon / kDigits, address.size()); ++index) {
    std::string_view digits = word.substr(index * kDigits, kDigits);
    address[index] = static_cast<uint32_t>(sources::take_number(digits, 16));
  }
  char host[INET6_ADDRSTRLEN] = {};
  inet_ntop(colon == kDigits ? AF_INET : AF_INET6, address.data(), host, sizeof host);
  std::string_view port = word.substr(std::min(colon + 1, word.size()));
  return {colon == kDigits ? host : fmt::format("[{}]", host), sources::take_number(port, 16)};
}

void skip_words(std::string_view& line, int count) {
  for (; count != 0; --count) sources::take_word(line);
}

}  // namespace

void SocketNames::read_internet_table(int thread, const std::string& protocol) {
  struct Row {
    SocketEnd local;
    SocketEnd remote;
    uint64_t inode;
  };
  std::vector<Row> rows;
  std::set<uint64_t> served_ports;
  const bool is_tcp = protocol.starts_with("TCP");
  const sources::Path path("/proc/%d/net/%s%s", thread, is_tcp ? "tcp" : "udp", protocol.ends_with("v6") ? "6" : "");
  sources::visit_lines(path, [&](std::string_view line) {
    skip_words(line, 1);
    Row row{take_socket_end(line), take_socket_end(line), 0};
    skip_words(line, 6);
    row.inode = sources::take_number(line);
    if (row.remote.port == 0) served_ports.insert(row.local.port);
    if (row.inode != 0) rows.push_back(std::move(row));
  });
  for (const Row& row : rows) {
    const bool serves = served_ports.contains(row.local.port);
    const SocketEnd& end = serves ? row.local : row.remote;
    names_[row.inode] = fmt::format("{} {} {}:{}", is_tcp ? "TCP" : "UDP", serves ? "on" : "to", end.host, end.port);
  }
}

void SocketNames::read_unix_table(int thread) {
  sources::visit_lines(sources::Path("/proc/%d/net/unix", thread), [&](std::string_view line) {
    skip_words(line, 6);
    const uint64_t inode = sources::take_number(line);
    names_[inode] = line.empty() ? "Unix socket" : fmt::format("socket {}", line);
  });
}

std::string SocketNames::name_of(int thread, const char* link, uint64_t inode) {
  constexpr size_t kMostKnown = size_t{1} << 18U;
  // A table takes milliseconds to read, and a server may get thousands of connections a second.
  constexpr Nanos kTimePerReadingTime = 20;

  if (const auto known = names_.find(inode); known != names_.end()) return known->second;
  char attribute[32] = {};
  getxattr(link, "system.sockprotoname", attribute, sizeof attribute - 1);
  const std::string protocol = attribute;
  const bool is_unix = protocol.starts_with("UNIX");
  const Nanos start = now();
  if (start >= next_readings_[protocol] && (is_unix || protocol.starts_with("TCP") || protocol.starts_with("UDP"))) {
    if (names_.size() > kMostKnown) names_.clear();
    is_unix ? read_unix_table(thread) : read_internet_table(thread, protocol);
    next_readings_[protocol] = start + kTimePerReadingTime * (now() - start);
    if (const auto known = names_.find(inode); known != names_.end()) return known->second;
  }
  return is_unix ? "Unix socket" : protocol.empty() ? "socket" : protocol + " socket";
}

}  // namespace kymo::record

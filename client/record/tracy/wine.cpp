#include "client/record/tracy/wine.hpp"

#include <strings.h>

#include <string>

#include "server/observe/sources/procfs.hpp"

namespace kymo::record::tracy {
namespace {

/// Windows has a page of shared data at this address. Each wineserver has one file for it, which all its programs map
/// there, and which the server itself maps elsewhere.
constexpr std::string_view kSharedDataStart = "7ffe0000-";

/// Visits a process's shared mappings: whether each is at the address of the shared data, and its device and inode.
void visit_shared_mappings(int pid, const auto& visit) {
  sources::visit_lines(sources::Path("/proc/%d/maps", pid), [&](std::string_view line) {
    const bool is_shared_data = sources::take_word(line).starts_with(kSharedDataStart);
    if (!sources::take_word(line).ends_with('s')) return;
    sources::take_word(line);  // the offset
    std::string file(sources::take_word(line));
    visit(is_shared_data, file.append(" ").append(sources::take_word(line)));
  });
}

/// Visits the other processes that map the process's shared data, and says of each whether it is the server.
void visit_wine_peers(int pid, const auto& visit) {
  std::string own;
  visit_shared_mappings(pid, [&](bool is_shared_data, const std::string& file) {
    if (is_shared_data) own = file;
  });
  if (own.empty()) return;
  sources::visit_numbers("/proc", [&](int other) {
    if (other == pid) return;
    bool is_peer = false;
    bool is_program = false;
    visit_shared_mappings(sources::living_thread_of(other), [&](bool is_shared_data, const std::string& file) {
      is_peer |= file == own;
      is_program |= is_shared_data;
    });
    if (is_peer) visit(other, !is_program);
  });
}

bool is_wine_service(int pid) {
  constexpr std::string_view kFolder = R"(C:\windows\system32\)";
  sources::CommandText room;
  const std::string_view command = sources::read_command(pid, room);
  return command.size() > kFolder.size() && strncasecmp(command.data(), kFolder.data(), kFolder.size()) == 0;
}

}  // namespace

int find_wine_server(int pid) {
  int server = 0;
  visit_wine_peers(pid, [&](int other, bool is_server) {
    if (is_server) server = other;
  });
  return server;
}

bool is_alone_in_wine(int pid) {
  int servers = 0;
  int programs = 0;
  visit_wine_peers(pid, [&](int other, bool is_server) {
    if (is_server) {
      ++servers;
    } else if (!is_wine_service(other)) {
      ++programs;
    }
  });
  return servers == 1 && programs == 0;
}

}  // namespace kymo::record::tracy

// Finds this user's running programs through their discovery files, and announces a recorder to them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "client/namespaces.hpp"

namespace kymo::record {

/// One of this user's programs that can be connected to.
struct RunningProgram {
  int pid = 0;
  std::string name;
  std::string host;  // numeric, and never a wildcard address
  uint16_t port = 0;
  std::string token;

  /// `host:port`.
  [[nodiscard]] std::string address() const;
  bool operator==(const RunningProgram&) const = default;
};

/// A launch entry or a recorder entry, which common/format/rendezvous.hpp describes. The file exists as long as this
/// object.
class PrivateEntry {
 public:
  PrivateEntry(const std::string& name, const std::string& contents);
  ~PrivateEntry();
  PrivateEntry(const PrivateEntry&) = delete;
  PrivateEntry& operator=(const PrivateEntry&) = delete;

  [[nodiscard]] bool exists() const { return !path_.empty(); }

 private:
  std::string path_;
};

/// The programs that can be connected to, in order of pid. Removes the entries that dead programs left behind.
std::vector<RunningProgram> find_programs();

/// The user's other processes, with Kymo or without, the newest first. Each is its id, and then its command line.
std::vector<std::string> list_own_processes();

}  // namespace kymo::record

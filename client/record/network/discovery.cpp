#include "client/record/network/discovery.hpp"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <map>

#include "client/capture/model/text.hpp"
#include "common/format/rendezvous.hpp"
#include "server/observe/sources/procfs.hpp"

namespace kymo::record {
namespace {

/// 0 unless all of the text is a number.
template <typename T>
T number_in(std::string_view text) {
  T number = 0;
  const char* end = text.data() + text.size();
  return std::from_chars(text.data(), end, number).ptr == end ? number : 0;
}

std::string_view value_of(std::string_view entry, std::string_view key) {
  while (!entry.empty()) {
    const std::string_view line = entry.substr(0, entry.find('\n'));
    if (line.starts_with(key)) return line.substr(key.size());
    entry.remove_prefix(std::min(line.size() + 1, entry.size()));
  }
  return {};
}

std::string reachable(std::string_view host) {
  if (host == "0.0.0.0") return "127.0.0.1";
  return std::string(host == "::" ? "::1" : host);
}

/// Compares process start times. The server may have read its own in another time namespace, where it is rounded
/// differently.
bool is_same_start(uint64_t announced, uint64_t found) {
  return found != 0 && std::max(announced, found) - std::min(announced, found) <= 1;
}

void read_entry(const std::string& path, int pid, std::map<int, RunningProgram>& programs) {
  char buffer[2048];
  const std::string_view entry = read_small_file(path.c_str(), buffer, sizeof buffer);
  if (entry.empty()) return;
  if (!is_same_start(number_in<uint64_t>(value_of(entry, "start=")), process_start(pid)) ||
      sources::read_task(pid).value_or(sources::TaskState()).has_ended()) {
    unlink(path.c_str());
    return;
  }
  programs[pid] = {pid, std::string(value_of(entry, "name=")), reachable(value_of(entry, "host=")),
                   number_in<uint16_t>(value_of(entry, "port=")), std::string(value_of(entry, "token="))};
}

}  // namespace

std::string RunningProgram::address() const {
  return (host.find(':') != std::string::npos ? "[" + host + "]" : host) + ":" + std::to_string(port);
}

PrivateEntry::PrivateEntry(const std::string& name, const std::string& contents) {
  PathText folder{};
  if (!find_discovery_folder(DiscoveryLocation::temporary, true, folder)) return;
  // Remove the entries of launchers that were killed.
  std::error_code error;
  for (std::filesystem::directory_iterator walk(folder.data(), error), end; walk != end; walk.increment(error)) {
    const std::string other = walk->path().filename();
    if (other.starts_with(kLaunchEntryPrefix) &&
        process_start(number_in<int>(std::string_view(other).substr(std::string_view(kLaunchEntryPrefix).size()))) == 0)
      unlink(walk->path().c_str());
  }
  const std::string path = std::string(folder.data()) + "/" + name;
  if (std::ofstream(path) << contents << std::flush) path_ = path;
}

PrivateEntry::~PrivateEntry() {
  if (!path_.empty()) unlink(path_.c_str());
}

std::vector<RunningProgram> find_programs() {
  std::map<int, RunningProgram> programs;
  for (const DiscoveryLocation location : kDiscoveryLocations) {
    PathText path{};
    DIR* folder = find_discovery_folder(location, false, path) ? opendir(path.data()) : nullptr;
    if (folder == nullptr) continue;
    while (const dirent* entry = readdir(folder)) {
      const int pid = number_in<int>(entry->d_name);
      if (pid > 0) read_entry(std::string(path.data()) + "/" + entry->d_name, pid, programs);
    }
    closedir(folder);
  }
  std::vector<RunningProgram> list;
  list.reserve(programs.size());
  for (auto& [pid, program] : programs) list.push_back(std::move(program));
  return list;
}

std::vector<std::string> list_own_processes() {
  constexpr size_t kLongest = 200;
  std::multimap<uint64_t, std::string, std::greater<>> by_start;
  std::error_code error;
  for (std::filesystem::directory_iterator walk("/proc", error), end; walk != end; walk.increment(error)) {
    const int pid = std::atoi(walk->path().filename().c_str());
    struct stat status {};
    if (pid <= 0 || pid == getpid() || stat(walk->path().c_str(), &status) != 0 || status.st_uid != geteuid()) continue;
    std::string words(kLongest, '\0');
    words.resize(std::ifstream(walk->path() / "cmdline").read(words.data(), kLongest).gcount());
    std::replace(words.begin(), words.end(), '\0', ' ');
    if (!words.empty()) by_start.emplace(process_start(pid), std::to_string(pid) + "  " + printable(words));
  }
  std::vector<std::string> all;
  for (auto& each : by_start) all.push_back(std::move(each.second));
  return all;
}

}  // namespace kymo::record

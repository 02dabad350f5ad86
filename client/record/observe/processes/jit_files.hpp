// Follows the files in which a process's just-in-time compiler names its code: /tmp/perf-PID.map, and jitdump files.
#pragma once

#include <sys/types.h>

#include <optional>
#include <vector>

#include "client/namespaces.hpp"
#include "client/symbols/runtimes/jit/jit_dump.hpp"

namespace kymo::record {

/// Keeps the files open, and the process's own /tmp, so that it can read what a process in a container writes at its
/// exit.
class JitFiles {
 public:
  explicit JitFiles(uint32_t pid);
  ~JitFiles();
  JitFiles(const JitFiles&) = delete;
  JitFiles& operator=(const JitFiles&) = delete;

  /// Whether a mapping has the form by which a compiler announces its jitdump file.
  static bool is_dump(std::string_view path);
  void add_dump(std::string_view path);
  /// The map is written only because Kymo asked for it, so it loses its name once it is open.
  void own_map() { owns_map_ = true; }

  /// Observes the names that have been added since the last call.
  void catch_up(Nanos time, Observe observe);

 private:
  struct OpenFile {
    int descriptor = -1;
    ino_t inode = 0;
    uint64_t offset = 0;
    std::optional<JitDump> dump;
  };

  /// Returns null unless it is a new file that this process has written.
  OpenFile* open_file(int folder, const std::string& path);
  void open_map();

  uint32_t pid_;
  std::string map_name_;
  int folder_ = -1;
  uid_t owner_;
  Nanos started_ = 0;  // since 1970
  bool owns_map_ = false;
  std::vector<OpenFile> files_;
};

}  // namespace kymo::record

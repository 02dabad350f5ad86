// Copies of the modules that this process cannot reach by their paths: those of a program in a mount namespace or a
// chroot, and a program whose file has been deleted. They are made while the program runs, and kept in memory. Holding
// the files open instead would keep the program from unmounting their file system.
#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>

namespace kymo::symbols {

/// Any thread may use it.
class ModuleCopies {
 public:
  ModuleCopies() = default;
  ~ModuleCopies();
  ModuleCopies(const ModuleCopies&) = delete;
  ModuleCopies& operator=(const ModuleCopies&) = delete;

  /// Copies a module that the process has mapped, unless this process can reach the module by its path. `module` is the
  /// module's build id and path.
  void keep(uint32_t pid, std::string_view module);
  /// A path that opens the copy of the module with this build id. Empty if there is no copy.
  [[nodiscard]] std::string path_of(const std::string& id) const;

 private:
  mutable std::mutex mutex_;
  std::set<std::string, std::less<>> settled_;  // modules that have been copied, or need no copy
  std::map<std::string, int> descriptors_;      // by build id
  uint64_t bytes_ = 0;
};

}  // namespace kymo::symbols

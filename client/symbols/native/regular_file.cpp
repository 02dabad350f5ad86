#include "client/symbols/native/regular_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include <linux/magic.h>

#include <algorithm>

namespace kymo::symbols {
namespace {

bool is_virtual_file(int descriptor) {
  constexpr uint32_t kConfigFs = 0x62656570;
  constexpr uint32_t kKernelsOwn[] = {PROC_SUPER_MAGIC, SYSFS_MAGIC,        DEBUGFS_MAGIC,       TRACEFS_MAGIC,
                                      SECURITYFS_MAGIC, CGROUP_SUPER_MAGIC, CGROUP2_SUPER_MAGIC, EFIVARFS_MAGIC,
                                      BPF_FS_MAGIC,     SELINUX_MAGIC,      NSFS_MAGIC,          kConfigFs};
  struct statfs system {};
  return fstatfs(descriptor, &system) != 0 ||
         std::count(std::begin(kKernelsOwn), std::end(kKernelsOwn), static_cast<uint32_t>(system.f_type)) != 0;
}

}  // namespace

RegularFile::RegularFile(const std::string& path, uint64_t most_bytes)
    : descriptor_(path.find('\0') == std::string::npos ? open(path.c_str(), O_PATH | O_CLOEXEC) : -1) {
  struct stat status {};
  is_regular_ =
      exists() && fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode) && !is_virtual_file(descriptor_);
  if (!is_regular_ || static_cast<uint64_t>(status.st_size) > most_bytes) return;
  safe_path_ = "/proc/self/fd/" + std::to_string(descriptor_);
  if (access(safe_path_.c_str(), F_OK) != 0) safe_path_ = path;  // /proc is not mounted
}

RegularFile::~RegularFile() {
  if (exists()) close(descriptor_);
}

}  // namespace kymo::symbols

#include "client/record/observe/kernel/tracefs.hpp"

#include <fcntl.h>
#include <linux/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <string>

#include "server/observe/sources/procfs.hpp"

namespace kymo::record {
namespace {

int open_tracefs() {
  for (const char* path : {"/sys/kernel/tracing", "/sys/kernel/debug/tracing"}) {
    if (access(sources::Path("%s/events", path), X_OK) == 0) return open(path, O_PATH | O_CLOEXEC);
  }
  const auto context = static_cast<int>(syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC));
  if (context < 0) return -1;
  const auto mount = static_cast<int>(syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, nullptr, nullptr, 0) == 0
                                          ? syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY)
                                          : -1);
  close(context);
  return mount;
}

}  // namespace

Tracefs::Tracefs() : folder_(open_tracefs()) {}

Tracefs::~Tracefs() {
  if (folder_ >= 0) close(folder_);
}

uint64_t Tracefs::id_of(const char* name) const {
  return sources::number_in_file(sources::Path("/proc/self/fd/%d/events/%s/id", folder_, name), "").value_or(0);
}

std::optional<size_t> Tracefs::offset_of(const char* name, std::string_view field) const {
  // A line is like "field:pid_t pid;\toffset:24;\tsize:4;".
  const std::string key = " " + std::string(field) + ";\toffset:";
  std::optional<size_t> offset;
  sources::visit_lines(sources::Path("/proc/self/fd/%d/events/%s/format", folder_, name), [&](std::string_view line) {
    const size_t found = line.find(key);
    if (found == std::string_view::npos) return;
    line.remove_prefix(found + key.size());
    offset = sources::take_number(line);
  });
  return offset;
}

}  // namespace kymo::record

#include "client/record/observe/processes/jit_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "client/record/observe/processes/namespace_ids.hpp"
#include "common/format/rendezvous.hpp"
#include "server/observe/sources/jit_map.hpp"
#include "server/observe/sources/procfs.hpp"

namespace kymo::record {
namespace {

/// When the process started, since 1970; 0 if it has gone.
Nanos start_of_process(uint32_t pid) {
  constexpr int kFieldsBefore = 19;  // after the name
  char buffer[1024];
  std::string_view text = read_small_file(sources::Path("/proc/%u/stat", pid), buffer, sizeof buffer);
  if (text.rfind(") ") == std::string_view::npos) return 0;
  text.remove_prefix(text.rfind(") ") + 2);
  for (int field = 0; field < kFieldsBefore; ++field) sources::take_word(text);
  const Nanos since_boot = static_cast<Nanos>(sources::take_number(text)) * (kSecond / sysconf(_SC_CLK_TCK));
  return read_clock(CLOCK_REALTIME) - read_clock(CLOCK_BOOTTIME) + since_boot;
}

}  // namespace

JitFiles::JitFiles(uint32_t pid)
    : pid_(pid),
      map_name_("perf-" + std::to_string(inner_id_of(pid, pid).value_or(pid)) + ".map"),
      owner_(geteuid()),
      started_(start_of_process(pid)) {
  if (struct stat process{}; stat(sources::Path("/proc/%u", pid), &process) == 0) owner_ = process.st_uid;
  folder_ = open(sources::Path("/proc/%u/root/tmp", pid), O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (folder_ < 0) folder_ = open("/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC);
}

JitFiles::~JitFiles() {
  if (owns_map_) open_map();
  for (const OpenFile& file : files_) close(file.descriptor);
  close(folder_);
}

bool JitFiles::is_dump(std::string_view path) {
  return path.ends_with(".dump") && path.substr(path.rfind('/') + 1).starts_with("jit-");
}

/// Anyone can put a file into /tmp, and an earlier process with the same id may have left one.
JitFiles::OpenFile* JitFiles::open_file(int folder, const std::string& path) {
  constexpr size_t kMostFiles = 64;
  constexpr Nanos kTimestampSlack = 20 * kMillisecond;
  const auto is_fit = [&](const struct stat& file) {
    return S_ISREG(file.st_mode) && (file.st_uid == owner_ || file.st_uid == geteuid()) &&
           file.st_mtim.tv_sec * kSecond + file.st_mtim.tv_nsec + kTimestampSlack >= started_ &&
           std::ranges::count(files_, file.st_ino, &OpenFile::inode) == 0;
  };
  struct stat file {};
  if (fstatat(folder, path.c_str(), &file, AT_SYMLINK_NOFOLLOW) != 0 || !is_fit(file)) return nullptr;
  const int descriptor = openat(folder, path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) return nullptr;
  if (fstat(descriptor, &file) != 0 || !is_fit(file)) {
    close(descriptor);
    return nullptr;
  }
  if (files_.size() == kMostFiles) {
    close(files_[1].descriptor);
    files_.erase(files_.begin() + 1);
  }
  return &files_.emplace_back(OpenFile{descriptor, file.st_ino});
}

/// Each of Node's workers opens the map anew, and so makes another file.
void JitFiles::open_map() {
  if (open_file(folder_, map_name_) != nullptr && owns_map_) unlinkat(folder_, map_name_.c_str(), 0);
}

void JitFiles::add_dump(std::string_view path) {
  const std::string root = "/proc/" + std::to_string(pid_) + "/root";
  const bool is_alive = access(root.c_str(), F_OK) == 0;
  if (OpenFile* file = open_file(AT_FDCWD, (is_alive ? root : "") + std::string(path))) file->dump.emplace(pid_);
}

void JitFiles::catch_up(Nanos time, Observe observe) {
  open_map();
  for (OpenFile& file : files_) {
    struct stat status {};
    if (fstat(file.descriptor, &status) != 0) continue;
    const auto size = static_cast<uint64_t>(status.st_size);
    if (size == file.offset) continue;
    if (file.dump) {
      const auto read = [&](uint64_t offset, MutableBytes& room) {
        room = room.first(static_cast<size_t>(
            std::max<ssize_t>(pread(file.descriptor, room.data(), room.size(), static_cast<off_t>(offset)), 0)));
      };
      file.dump->catch_up(file.offset = size, read, time, observe);
    } else {
      // A file that has shrunk has been written anew.
      file.offset = sources::visit_lines(
          file.descriptor, [&](std::string_view line) { sources::observe_jit_line(line, pid_, time, observe); },
          size < file.offset ? 0 : file.offset);
    }
  }
}

}  // namespace kymo::record

#include "client/cli/commands/recording_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <vector>

namespace kymo::cli {
namespace {

namespace files = std::filesystem;

constexpr const char* kUsualName = "capture.kymo";

/// The identity of the file at `path`. Follows a symbolic link, unless the link is dangling.
std::optional<FileStamp> stamp_at(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 && lstat(path.c_str(), &status) != 0) return std::nullopt;
  return FileStamp{status.st_dev, status.st_ino, static_cast<uint64_t>(status.st_size)};
}

/// "run.kymo" if no file has that name, or else "run-2.kymo", and so on.
std::string first_free_name(const files::path& path) {
  std::string name = path;
  for (int number = 2; stamp_at(name); ++number)
    name = path.parent_path() / fmt::format("{}-{}{}", path.stem().string(), number, path.extension().string());
  return name;
}

/// Calls `claim` with the first free name, and again whenever another process has been quicker. `claim` makes a file of
/// that name without replacing one, and returns false with errno set if it cannot.
template <typename Claim>
Result<std::string> claim_free_name(const std::string& path, Claim claim) {
  constexpr int kMostAttempts = 1000;
  int error = EEXIST;
  for (int attempt = 0; attempt < kMostAttempts && error == EEXIST; ++attempt) {
    const std::string name = first_free_name(path);
    if (claim(name.c_str())) return name;
    error = errno;
  }
  return system_error("cannot write " + path, error);
}

/// AtomicFile refuses to replace a file that has a write lock. The locked byte is beyond any data, since SMB enforces
/// locks against readers. Where the file system has no locks, `finish` still saves the recording.
void set_lock(const File& file, short type) {
  struct flock lock {};
  lock.l_type = type;
  lock.l_start = off_t{1} << 62U;
  lock.l_len = 1;
  fcntl(file.descriptor(), F_OFD_SETLK, &lock);
}

Status copy_contents(const File& source, const File& target) {
  constexpr uint64_t kWindowBytes = uint64_t{4} << 20U;
  const uint64_t size = source.size();
  std::vector<uint8_t> window;
  for (uint64_t offset = 0; offset < size; offset += window.size()) {
    window.resize(std::min(kWindowBytes, size - offset));
    if (!source.read_at(offset, window)) return Error{"cannot read the recording back"};
    if (Status status = target.write_at(offset, window); !status.ok()) return status;
  }
  return target.sync();
}

}  // namespace

RecordingFile::RecordingFile(AtomicFile atomic_file, std::string temporary_path, bool is_named_by_user)
    : atomic_file_(std::move(atomic_file)),
      temporary_path_(std::move(temporary_path)),
      wanted_path_(is_named_by_user ? temporary_path_ : kUsualName),
      is_named_by_user_(is_named_by_user) {
  if (is_named_by_user) earlier_file_ = stamp_at(wanted_path_);
  set_lock(file(), F_WRLCK);
}

Result<RecordingFile> RecordingFile::create(const std::string& path) {
  for (;;) {
    const std::string name = path.empty() ? first_free_name(kUsualName) : path;
    Result<AtomicFile> atomic_file = AtomicFile::create(name);
    if (atomic_file.ok()) return RecordingFile(std::move(*atomic_file), name, !path.empty());
    const bool was_just_taken = path.empty() && stamp_at(name);
    if (!was_just_taken) return atomic_file.error();
  }
}

Status RecordingFile::publish() {
  if (!path_.empty()) return {};
  if (earlier_file_ && stamp_at(wanted_path_) == earlier_file_) {
    path_ = wanted_path_;
    // Another recorder may be quicker by a moment. Then `finish` makes a copy.
    Status status = atomic_file_.commit();
    return stamp_at(wanted_path_) == earlier_file_ ? status : Status();
  }
  const std::string own_link = "/proc/self/fd/" + std::to_string(file().descriptor());
  Result<std::string> name = claim_free_name(wanted_path_, [&](const char* free) {
    return linkat(AT_FDCWD, own_link.c_str(), AT_FDCWD, free, AT_SYMLINK_FOLLOW) == 0;
  });
  // Not every file system has hard links. If `temporary_path_` has been taken as well, `finish` makes a copy.
  path_ = name.ok() ? *name : temporary_path_;
  return name.ok() || stamp_at(temporary_path_) ? Status() : atomic_file_.commit();
}

Status RecordingFile::finish() {
  if (Status status = publish(); !status.ok()) return status;
  // A network file system reports a full disk only when a descriptor is closed.
  if (const int copy = dup(file().descriptor()); copy >= 0 && close(copy) != 0)
    return system_error("cannot write " + path_, errno);
  set_lock(file(), F_UNLCK);
  if (stamp_at(path_) == file().stamp()) return {};

  Status status = copy_to_free_name(wanted_path_);
  const files::path name = files::path(wanted_path_).filename();
  if (status.ok() || copy_to_free_name(name).ok()) return {};
  if (const files::path cache = cache_folder(); !cache.empty() && copy_to_free_name(cache / name).ok()) return {};
  return Error{path_ + " was deleted or replaced during the recording, which is lost: " + status.error().message};
}

Status RecordingFile::copy_to_free_name(const std::string& path) {
  File copy;
  Result<std::string> name = claim_free_name(path, [&](const char* free) {
    const int descriptor = open(free, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (descriptor >= 0) copy = File(descriptor, free);
    return descriptor >= 0;
  });
  if (!name.ok()) return name.error();
  set_lock(copy, F_WRLCK);
  Status status = copy_contents(file(), copy);
  if (status.ok()) {
    path_ = *name;
  } else {
    unlink(name->c_str());
  }
  return status;
}

std::optional<Error> RecordingFile::diversion() const {
  if (!is_named_by_user_ || path_ == wanted_path_) return std::nullopt;
  const char* cause = stamp_at(wanted_path_) ? "another file took that name" : "it was removed";
  return Error{
      fmt::format("cannot write {}: {} during the recording, which is in {} instead", wanted_path_, cause, path_)};
}

}  // namespace kymo::cli

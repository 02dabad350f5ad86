#include "client/capture/storage/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

namespace kymo::capture {
namespace {

Error not_regular(const std::string& what, const struct stat& status) {
  return {what + (S_ISDIR(status.st_mode) ? ": it is a folder" : ": it is not a regular file")};
}

std::string link_to(const File& file) {
  return "/proc/self/fd/" + std::to_string(file.descriptor());
}

/// A recorder holds a write lock on its output file. Replacing that file would lose the recording.
Status check_not_locked(const std::string& path, const std::string& name) {
  const File file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK), name);
  struct flock lock {};
  lock.l_type = F_RDLCK;
  if (!file.is_open() || fcntl(file.descriptor(), F_OFD_GETLK, &lock) != 0 || lock.l_type == F_UNLCK) return {};
  return Error{"cannot write " + name + ": another process is recording to it, or has locked it"};
}

}  // namespace

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(name_, other.name_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

Result<File> File::open_for_reading(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  const int error = errno;
  if (descriptor < 0) return system_error("cannot open " + path, error);
  File file(descriptor, path);
  struct stat status {};
  fstat(descriptor, &status);
  if (!S_ISREG(status.st_mode)) return not_regular("cannot open " + path, status);
  return file;
}

Result<File> File::create_spool() {
  const char* temporary = secure_getenv("TMPDIR");
  int error = ENOENT;
  for (const std::string& folder :
       {cache_folder(), std::string(temporary != nullptr ? temporary : ""), std::string("/tmp")}) {
    if (folder.empty()) continue;
    std::string path = folder + "/spool-XXXXXX";
    const int descriptor = mkostemp(path.data(), O_CLOEXEC);
    error = errno;
    if (descriptor < 0) continue;
    unlink(path.c_str());
    return File(descriptor, "the working file in " + folder);
  }
  return system_error("cannot make a working file in the cache folder or /tmp", error);
}

File File::duplicate() const {
  return {fcntl(descriptor_, F_DUPFD_CLOEXEC, 0), name_};
}

FileStamp File::stamp() const {
  struct stat status {};
  fstat(descriptor_, &status);
  return {status.st_dev, status.st_ino, static_cast<uint64_t>(status.st_size)};
}

bool File::read_at(uint64_t offset, MutableBytes bytes) const {
  while (!bytes.empty()) {
    const ssize_t size = pread(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (size < 0 && errno == EINTR) continue;
    if (size <= 0) return false;
    offset += static_cast<uint64_t>(size);
    bytes = bytes.subspan(static_cast<size_t>(size));
  }
  return true;
}

Status File::write_at(uint64_t offset, Bytes bytes) const {
  while (!bytes.empty()) {
    const ssize_t size = pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    const int error = errno;
    if (size < 0 && error == EINTR) continue;
    if (size < 0) return system_error("cannot write " + name_, error);
    offset += static_cast<uint64_t>(size);
    bytes = bytes.subspan(static_cast<size_t>(size));
  }
  return {};
}

Status File::sync() const {
  if (fdatasync(descriptor_) == 0) return {};
  const int error = errno;
  return system_error("cannot write " + name_, error);
}

Result<AtomicFile> AtomicFile::create(const std::string& path) {
  const std::string what = "cannot write " + path;
  if (path.empty()) return Error{"cannot write a file that has no name"};
  AtomicFile atomic_file;
  atomic_file.final_path_ = path;
  if (struct stat status{}; stat(path.c_str(), &status) == 0) {
    if (!S_ISREG(status.st_mode)) return not_regular(what, status);
    if (access(path.c_str(), W_OK) != 0) return system_error(what, errno);
    if (const Status unlocked = check_not_locked(path, path); !unlocked.ok()) return unlocked.error();
    std::error_code error;
    atomic_file.final_path_ = std::filesystem::canonical(path, error);  // so that a symbolic link is kept
    if (error) return system_error(what, error.value());
  } else if (errno != ENOENT) {
    return system_error(what, errno);
  }
  const std::string folder = atomic_file.final_path_.substr(0, atomic_file.final_path_.rfind('/') + 1);
  atomic_file.file_ = File(open((folder + ".").c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR), path);
  atomic_file.is_nameless_ = atomic_file.file_.is_open() && access(link_to(atomic_file.file_).c_str(), F_OK) == 0;
  if (atomic_file.is_nameless_) return atomic_file;

  std::string name = folder + ".kymo-XXXXXX";
  const int descriptor = mkostemp(name.data(), O_CLOEXEC);
  if (descriptor < 0) return system_error(what, errno);
  atomic_file.temporary_path_ = name;
  atomic_file.file_ = File(descriptor, path);
  return atomic_file;
}

AtomicFile::AtomicFile(AtomicFile&& other) noexcept
    : file_(std::move(other.file_)),
      is_nameless_(other.is_nameless_),
      temporary_path_(std::exchange(other.temporary_path_, {})),
      final_path_(std::move(other.final_path_)) {}

AtomicFile::~AtomicFile() {
  if (!temporary_path_.empty()) unlink(temporary_path_.c_str());
}

Status AtomicFile::commit() {
  if (!is_nameless_ && temporary_path_.empty()) return {};
  if (Status unlocked = check_not_locked(final_path_, file_.name()); !unlocked.ok()) return unlocked;
  // `linkat` cannot replace a file, so the file gets a temporary name first.
  if (is_nameless_) {
    const std::string name =
        final_path_.substr(0, final_path_.rfind('/') + 1) + ".kymo-" + std::to_string(file_.stamp().inode);
    if (linkat(AT_FDCWD, link_to(file_).c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) != 0) {
      const int error = errno;
      return system_error("cannot write " + file_.name(), error);
    }
    is_nameless_ = false;
    temporary_path_ = name;
  }
  if (rename(temporary_path_.c_str(), final_path_.c_str()) != 0) {
    const int error = errno;
    return system_error("cannot write " + file_.name(), error);
  }
  temporary_path_.clear();
  return {};
}

Status write_whole_file(const std::string& path, Bytes bytes) {
  Result<AtomicFile> atomic_file = AtomicFile::create(path);
  if (!atomic_file.ok()) return atomic_file.error();
  const Status written = atomic_file->file().write_at(0, bytes);
  return written.ok() ? atomic_file->commit() : written;
}

Result<std::string> read_small_file(const std::string& path) {
  constexpr uint64_t kMostBytes = uint64_t{16} << 20U;
  Result<File> file = File::open_for_reading(path);
  if (!file.ok()) return file.error();
  if (file->size() > kMostBytes) return Error{"cannot read " + path + ": it is over 16 MiB"};
  std::string contents(file->size(), '\0');
  if (!file->read_at(0, {reinterpret_cast<uint8_t*>(contents.data()), contents.size()}))
    return Error{"cannot read " + path};
  return contents;
}

std::string with_home(const std::string& path) {
  const char* home = secure_getenv("HOME");
  return home != nullptr && (path == "~" || path.starts_with("~/")) ? home + path.substr(1) : path;
}

std::string user_folder(const char* variable, const char* default_in_home) {
  const char* base = secure_getenv(variable);
  const char* home = secure_getenv("HOME");
  std::string folder;
  if (base != nullptr && base[0] == '/') {
    folder = base;
  } else if (home != nullptr && home[0] == '/') {
    folder = std::string(home) + "/" + default_in_home;
  } else {
    return {};
  }
  std::error_code ignored;
  std::filesystem::create_directories(folder, ignored);
  folder += "/kymo";
  return mkdir(folder.c_str(), S_IRWXU) == 0 || errno == EEXIST ? folder : std::string();
}

std::string state_file(const char* name) {
  const std::string folder = user_folder("XDG_STATE_HOME", ".local/state");
  return folder.empty() ? folder : folder + "/" + name;
}

}  // namespace kymo::capture

#include "server/platform/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "server/platform/descriptors.hpp"

namespace kymo::server {
namespace {

/// Empties a regular file, and keeps other users out of it. A pipe or a device is left as it is.
bool make_private(int file) {
  struct stat status {};
  if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode)) return true;
  fchmod(file, S_IRUSR | S_IWUSR);  // some file systems have no modes
  return ftruncate(file, 0) == 0;
}

}  // namespace

bool is_folder(const char* path) {
  struct stat status {};
  return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

void remove_file(const char* path) {
  unlink(path);
}

int open_for_output(const char* path, bool must_be_new) {
  return move_high(
      open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | (must_be_new ? O_EXCL : 0), 0600));
}

bool take_for_output(int file) {
  return (flock(file, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) && make_private(file);
}

int create_new_file(const char* path) {
  return move_high(open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
}

ptrdiff_t write_to_file(int file, Bytes bytes) {
  return write(file, bytes.data(), bytes.size());
}

int create_draft(const char* draft_path) {
  return open(draft_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600);
}

bool publish_draft(int file, Bytes contents, const char* draft_path, const char* path) {
  const bool is_written = write_to_file(file, contents) == std::ssize(contents);
  close(file);
  if (is_written && rename(draft_path, path) == 0) return true;
  remove_file(draft_path);
  return false;
}

}  // namespace kymo::server

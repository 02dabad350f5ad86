// Regular files, atomic replacement of a file, and the user's folders.
#pragma once

#include <string>

#include "common/base/bytes.hpp"
#include "common/base/result.hpp"

namespace kymo::capture {

/// Tells whether a file has been changed or replaced.
struct FileStamp {
  uint64_t device = 0;
  uint64_t inode = 0;
  uint64_t size = 0;

  bool operator==(const FileStamp&) const = default;
};

/// An open regular file. `name` stands for the file in error messages.
class File {
 public:
  File() = default;
  File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}
  File(File&& other) noexcept { *this = std::move(other); }
  File& operator=(File&& other) noexcept;
  ~File();

  static Result<File> open_for_reading(const std::string& path);

  /// A file with no name in the user's cache folder, or failing that in the temporary folder.
  static Result<File> create_spool();

  [[nodiscard]] File duplicate() const;
  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] bool is_open() const { return descriptor_ >= 0; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] FileStamp stamp() const;
  [[nodiscard]] uint64_t size() const { return stamp().size; }

  /// Returns false unless all of `bytes` could be filled.
  [[nodiscard]] bool read_at(uint64_t offset, MutableBytes bytes) const;
  Status write_at(uint64_t offset, Bytes bytes) const;
  Status sync() const;

 private:
  int descriptor_ = -1;
  std::string name_;
};

/// A private file that replaces `path` only when it is committed, so a failure leaves an earlier file intact. Where the
/// file system allows, the file has no name until then, and so does not outlive a process that is killed.
class AtomicFile {
 public:
  static Result<AtomicFile> create(const std::string& path);

  AtomicFile(AtomicFile&& other) noexcept;
  AtomicFile& operator=(AtomicFile&&) = delete;
  ~AtomicFile();

  [[nodiscard]] const File& file() const { return file_; }

  /// Renames the file to its final path. A second call does nothing.
  Status commit();

 private:
  AtomicFile() = default;

  File file_;
  bool is_nameless_ = false;
  std::string temporary_path_;  // empty while it is nameless, and once committed
  std::string final_path_;
};

/// Reads a whole file. Fails if the file is over 16 MiB.
Result<std::string> read_small_file(const std::string& path);
Status write_whole_file(const std::string& path, Bytes bytes);

/// Kymo's folder under an XDG base folder, such as ("XDG_CACHE_HOME", ".cache"). It is made if need be. Empty on
/// failure.
std::string user_folder(const char* variable, const char* default_in_home);
inline std::string cache_folder() {
  return user_folder("XDG_CACHE_HOME", ".cache");
}

/// Expands a leading ~ to the user's home folder.
std::string with_home(const std::string& path);

/// The path of a file in Kymo's state folder. Empty on failure.
std::string state_file(const char* name);

}  // namespace kymo::capture

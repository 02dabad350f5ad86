// Temporary folders and files for tests.
#pragma once

#include <string>
#include <string_view>

namespace kymo::test {

/// A new folder, which is removed with all that is in it.
class Folder {
 public:
  Folder();
  ~Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string operator/(const std::string& name) const { return path_ + "/" + name; }
  [[nodiscard]] size_t count_entries() const;

 private:
  std::string path_;
};

/// Keeps this process and its children away from the user's own folders, display and KYMO_ variables.
class Sandbox {
 public:
  Sandbox();

 private:
  Folder folder_;
};

/// Returns the file's contents, or an empty string if there is no such file.
std::string read_file(const std::string& path);
void write_file(const std::string& path, std::string_view contents);

}  // namespace kymo::test

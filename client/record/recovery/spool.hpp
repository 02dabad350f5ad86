// A spool is the file in the user's cache folder that a live capture is written to. It is locked while a viewer uses
// it, and removed once the capture has been saved or discarded. So an unlocked spool was left by a viewer that died.
#pragma once

#include <utility>
#include <vector>

#include "client/capture/storage/file.hpp"
#include "client/namespaces.hpp"

namespace kymo::record {

class Spool {
 public:
  /// Where there is no cache folder, the spool's file has no name, and cannot be recovered.
  static Result<Spool> create(std::string_view program);
  /// Takes over one of `abandoned_spools`.
  static Result<Spool> recover(const std::string& path);

  Spool(Spool&& other) noexcept : file_(std::move(other.file_)), path_(std::exchange(other.path_, {})) {}
  Spool& operator=(Spool&&) = delete;
  ~Spool();

  [[nodiscard]] const File& file() const { return file_; }
  /// Leaves the file on disk at destruction, so that it can be recovered.
  void abandon() { path_.clear(); }

 private:
  Spool(File file, std::string path) : file_(std::move(file)), path_(std::move(path)) {}

  File file_;
  std::string path_;
};

struct AbandonedSpool {
  std::string path;
  // Safe to print.
  std::string program;
  std::string time;
  uint64_t bytes = 0;

  bool operator==(const AbandonedSpool&) const = default;
};

/// Newest first.
std::vector<AbandonedSpool> abandoned_spools();

}  // namespace kymo::record

// The output file of `kymo record`. The file has its final name while it is being written, so that it survives a killed
// recorder. Another process may therefore delete or replace that name meanwhile; RecordingFile keeps the recording even
// then.
#pragma once

#include <optional>
#include <string>

#include "client/capture/storage/file.hpp"
#include "client/namespaces.hpp"

namespace kymo::cli {

class RecordingFile {
 public:
  /// Fails if another recorder is writing to `path`. An empty path asks for the first free capture[-N].kymo.
  static Result<RecordingFile> create(const std::string& path);

  [[nodiscard]] const File& file() const { return atomic_file_.file(); }

  /// Gives the file its name. It replaces only the file that was there at `create`. If another file has appeared since,
  /// the recording gets the first free numbered name. Later calls do nothing.
  Status publish();

  /// Call this once all is written. If the file has lost its name, the recording is written again: under that name if
  /// it is free, or else under another. On success, `path()` has the whole recording.
  Status finish();

  [[nodiscard]] const std::string& path() const { return path_; }
  /// Why the recording is not in the file that the user has named, or nothing.
  [[nodiscard]] std::optional<Error> diversion() const;

 private:
  RecordingFile(AtomicFile atomic_file, std::string temporary_path, bool is_named_by_user);

  Status copy_to_free_name(const std::string& path);

  AtomicFile atomic_file_;
  std::string temporary_path_;  // the path that `atomic_file_` was created for
  std::string wanted_path_;     // without a number
  bool is_named_by_user_;
  std::optional<FileStamp> earlier_file_;
  std::string path_;  // empty until it is published
};

}  // namespace kymo::cli

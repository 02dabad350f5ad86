// Opening a file of any format, which is told from its contents. The path "-" is standard input.
#pragma once

#include "client/capture/storage/open.hpp"
#include "client/namespaces.hpp"

namespace kymo::formats {

/// Opens a capture in place, or first converts any other file into a working file. `symbol_folders` are searched to
/// resolve a capture's bracketed names.
Result<std::shared_ptr<Capture>> open_any(const std::string& path, const std::vector<std::string>& symbol_folders = {},
                                          const OnProgress& on_progress = {});

/// Converts the input into a capture at `out_path`. After a failure, an earlier file at `out_path` is unchanged.
Result<std::shared_ptr<Capture>> import_file(const std::string& in_path, const std::string& out_path,
                                             const OnProgress& on_progress = {});

/// Whether `path` is a capture that opens without conversion, and so may be saved to.
bool is_capture_file(const std::string& path);

}  // namespace kymo::formats

// Opening a file of any format, which is told from its contents. The path "-" is standard input.
#pragma once

#include "client/capture/storage/open.hpp"
#include "client/namespaces.hpp"

namespace kymo::formats {

/// What is not a capture as it stands goes to a working file first. `symbol_folders` are for a capture's bracketed
/// names.
Result<std::shared_ptr<Capture>> open_any(const std::string& path, const std::vector<std::string>& symbol_folders = {},
                                          const OnProgress& on_progress = {});

/// Writes it as a capture. After a failure, an earlier file at `out_path` is as it was.
Result<std::shared_ptr<Capture>> import_file(const std::string& in_path, const std::string& out_path,
                                             const OnProgress& on_progress = {});

/// Whether it is a file that is opened as it stands, and so may be saved to.
bool is_capture_file(const std::string& path);

}  // namespace kymo::formats

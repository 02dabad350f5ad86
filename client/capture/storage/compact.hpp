// Makes a smaller copy of a capture file.
#pragma once

#include "client/capture/storage/open.hpp"

namespace kymo::capture {

/// Writes a finished capture to `path`, compressed with zstd. Blocks and nodes keep their contents and their order, so
/// every query has the same answer. Fails on a damaged capture, and sets its `has_unreadable_parts`.
Status compact_capture(Capture& capture, const std::string& path, const OnProgress& on_progress = {});

}  // namespace kymo::capture

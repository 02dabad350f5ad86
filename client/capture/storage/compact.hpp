#pragma once

#include "client/capture/storage/open.hpp"

namespace kymo::capture {

/// Writes a finished capture again, packed with zstd. Blocks and nodes keep their contents and their order, so every
/// query has the same answer. If it meets damage it fails, and the capture then `has_unreadable_parts`.
Status compact_capture(Capture& capture, const std::string& path, const OnProgress& on_progress = {});

}  // namespace kymo::capture

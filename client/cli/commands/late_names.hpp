// The last step of `kymo record`: it adds the names that came too late for the recording itself.
#pragma once

#include "client/cli/source_origin.hpp"

namespace kymo::cli {

/// Waits for the debug files that are being fetched, and rewrites the finished file at `path` if they or a compiler's
/// late map name more of it. `wait` sleeps briefly, and returns false once the user has had enough. A failure leaves
/// the file as it is, with a warning. Returns the capture as the file then has it.
std::shared_ptr<Capture> finish_names(const Session& session, const SourceOrigin& origin, const std::string& path,
                                      const std::function<bool()>& wait);

}  // namespace kymo::cli

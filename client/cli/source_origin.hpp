// Says whose word counts for which of this machine's files a recording may carry.
#pragma once

#include "client/analysis/source/embedding.hpp"
#include "client/record/session.hpp"

namespace kymo::cli {

/// A running process must still be running.
SourceOrigin source_origin_of(const Target& target);

/// The options of a session that embeds what `origin` allows.
Session::Options session_options(bool is_live, std::function<void()> on_change, const SourceOrigin& origin);

}  // namespace kymo::cli

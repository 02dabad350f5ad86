// Applies a scope's reshaping to its call paths. A step maps each stack by itself, so it can be applied to one path
// table at a time, and a reshaped query reads no more of the capture than a plain one.
#pragma once

#include "client/analysis/scope_walk.hpp"

namespace kymo::analysis {

/// Takes a table, and for each of its rows the name that it is shown by. That is its label's name, unless the row is a
/// group or a library; the label is then that of the frame through which the group was entered.
using VisitNamedPaths = std::function<void(TrackIndex, const PathTable&, const std::vector<NameId>& names)>;

/// Like `visit_paths`, but applies `Scope::reshaping`. Returns false if it was cancelled.
///
/// A zone that is merged, or folded into a library, a file or a module, no longer counts as a call. The calls that
/// remain keep their whole lengths, even if some of their callees were dropped.
bool visit_reshaped_paths(Reader& reader, const Snapshot& snapshot, const Scope& scope, const OnProgress& on_progress,
                          const VisitNamedPaths& visit);

/// The names that lead to a zone in the scope's top-down call tree, outermost first. It is empty if the scope's
/// function, call or reshaping leaves the zone out. The reader must be blocking.
std::vector<NameId> path_of_zone(Reader& reader, const Track& track, const FoundZone& zone, const Scope& scope);

/// "Merged: draw". It is safe to print.
std::string step_title(const ReshapeStep& step, const Dictionary& dictionary);

}  // namespace kymo::analysis

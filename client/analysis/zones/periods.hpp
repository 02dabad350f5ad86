// Periods in tasks. The tasks of one name take whichever of the name's rows is free, so a function's calls in them are
// spread over those rows by chance. Their periods are taken over all of the rows together, as if those were one thread.
#pragma once

#include "client/analysis/scope.hpp"
#include "client/capture/storage/open.hpp"

namespace kymo::analysis {

/// The times from one call's begin to the next, for the zones named `name` in the scope's tasks. Calls within a call of
/// the same name do not count. Up to `most_kept` calls in the tasks of one name take one pass, and more take several.
/// The reader must be blocking. Returns nullopt if cancelled.
std::optional<NameRow> periods_in_tasks(Reader& reader, const Snapshot& snapshot, const Scope& scope, NameId name,
                                        const OnProgress& on_progress = {}, size_t most_kept = size_t{1} << 21U);

/// The latest begin, up to `time`, of a zone named `name` on the other rows of the `task` track's name, if that is
/// after `earliest`. Of zones that begin together, the one on the first row counts as the earliest.
std::optional<Nanos> begin_in_other_rows(Reader& reader, const Snapshot& snapshot, const Track& task, NameId name,
                                         Nanos time, Nanos earliest);

}  // namespace kymo::analysis

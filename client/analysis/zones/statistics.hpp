#pragma once

#include "client/analysis/scope.hpp"

namespace kymo::analysis {

/// One exact row for each name that occurs in the scope's range and threads, by inclusive time. It merges the tables of
/// whole nodes, and decodes only the leaves at the range's two edges. The rows are whole only if the reader has had no
/// misses.
std::vector<NameRow> statistics(Reader& reader, const Snapshot& snapshot, const Scope& scope);

/// The same for one name in one thread.
NameRow statistics_of(Reader& reader, const Track& track, NameId name, Range range);

/// The zone's length less its children's.
Nanos self_time(Reader& reader, const Track& track, const FoundZone& zone);

/// Of the finished zones' lengths; 0 when there are none.
Nanos mean_of(const NameRow& row);
Nanos deviation_of(const NameRow& row);

}  // namespace kymo::analysis

// The tables that show groups and outliers, in the viewer and on the command line.
#pragma once

#include "client/analysis/attributes/grouping.hpp"
#include "client/analysis/attributes/outliers.hpp"
#include "client/analysis/reports/table.hpp"

namespace kymo::analysis {

/// "GET /user, acme". It is not yet safe to print.
std::string title_of_group(const GroupRow& row);
/// "endpoint, tenant".
std::string title_of_keys(std::span<const Key> keys);

/// One row for each of `groups`, in their order. Its title is the group's, and its note the zones' name.
Table table_of(const GroupTable& groups, const GroupRequest& request, const Snapshot& snapshot, const Scope& scope,
               const Dictionary& dictionary);
/// What a reader of that table must know of its limits.
std::vector<std::string> warnings_about(const GroupTable& groups, const GroupRequest& request);

const char* name_of(Distinction::Kind kind);
/// One row for each distinction, with its kind as the note.
Table table_of(const Outliers& outliers);
/// "The slowest 50 of 5,000 calls of request, from 8.1 ms up, take 8.3 ms on average, and the others 120 µs."
std::string describe(const Outliers& outliers, std::string_view function);

}  // namespace kymo::analysis

// The query behind the statistics tables, and the state of a floating statistics window.
#pragma once

#include "client/analysis/calls/flat_table.hpp"
#include "client/viewer/models/queries/async_query.hpp"
#include "client/viewer/models/tables/sorted_table.hpp"

namespace kymo::viewer {

/// The query that computes a statistics table.
AsyncQuery<Table>::Work statistics_work(const Scope& scope, Grouping grouping);

/// An empty table with the default sort order. Samples sort by self time, since every sampled stack starts with the
/// same few functions.
SortedTable usual_order_for(const Scope& scope);

/// Statistics of a scope that stays, whatever the panels look at later.
struct StatisticsWindow {
  static constexpr size_t kMost = 8;

  /// Returns true when something that shows has changed.
  bool update(const QuerySource& source);

  uint32_t number = 0;  // unique, and never reused
  std::string title;    // safe to print
  Scope scope;
  bool has_all_threads = false;  // also those that start later
  Grouping grouping = Grouping::name;
  SortedTable table;
  AsyncQuery<Table> query;
  bool wants_front = true;  // until the window has been raised
  bool is_closed = false;
};

}  // namespace kymo::viewer

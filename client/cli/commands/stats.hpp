// What the parts of `kymo stats` share.
#pragma once

#include "client/cli/query.hpp"

namespace kymo::cli {

constexpr size_t kUsualTop = 10;

template <typename T>
void shorten(std::vector<T>& list, size_t most) {
  if (list.size() > most) list.resize(most);
}

/// Looks up a span's name, and switches the query's scope to the span tracks.
Result<NameId> find_span(Query& query, const std::string& name);

/// `kymo stats --group-by` and `--attribute`, and the percentiles of spans.
int print_groups(const StatsOptions& options, Query& query, std::optional<NameId> function);

/// `kymo stats --frames`.
int print_frames(const StatsOptions& options, Query& query);

}  // namespace kymo::cli

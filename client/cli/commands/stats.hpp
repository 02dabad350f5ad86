// What the parts of `kymo stats` share.
#pragma once

#include "client/cli/query.hpp"

namespace kymo::cli {

constexpr size_t kUsualTop = 10;

template <typename T>
void shorten(std::vector<T>& list, size_t most) {
  if (list.size() > most) list.resize(most);
}

/// `kymo stats --frames`.
int print_frames(const StatsOptions& options, Query& query);

}  // namespace kymo::cli

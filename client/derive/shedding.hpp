// Makes room in a table that has reached its limit.
#pragma once

#include <algorithm>
#include <vector>

#include "client/namespaces.hpp"
#include "common/base/time.hpp"

namespace kymo::derive {

/// Removes the oldest quarter of a map whose values have a `time`. Calls `on_shed` for each entry before it is removed,
/// oldest first.
template <typename Map>
void shed_oldest(Map& map, const auto& on_shed) {
  std::vector<typename Map::iterator> entries;
  entries.reserve(map.size());
  for (auto entry = map.begin(); entry != map.end(); ++entry) entries.push_back(entry);
  const auto is_older = [](const auto& left, const auto& right) { return left->second.time < right->second.time; };
  const auto last = entries.begin() + (std::ssize(entries) + 3) / 4;
  std::nth_element(entries.begin(), last, entries.end(), is_older);
  std::sort(entries.begin(), last, is_older);
  for (auto entry = entries.begin(); entry != last; ++entry) {
    on_shed((*entry)->first, (*entry)->second);
    map.erase(*entry);
  }
}

}  // namespace kymo::derive

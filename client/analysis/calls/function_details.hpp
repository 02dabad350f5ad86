#pragma once

#include "client/analysis/scope_walk.hpp"
#include "client/analysis/zones/distribution.hpp"

namespace kymo::analysis {

struct Call {
  TrackIndex track{0};
  FoundZone zone;
};

struct FunctionDetails {
  static constexpr size_t kSlowest = 20;

  Distribution lengths;  // of its finished zones, whole
  /// From one call's begin to the next on the same thread. Calls within a call of the same name do not count.
  NameRow periods;
  std::vector<Call> slowest;  // first
};

/// It scans the leaves that have the name. None if it was cancelled.
std::optional<FunctionDetails> function_details(Reader& reader, const Snapshot& snapshot, const Scope& scope,
                                                NameId name, const OnProgress& on_progress = {});

/// Keeps the `most` greatest in order; of equal ones, the first.
template <typename T>
void keep_greatest(std::vector<T>& list, const T& candidate, size_t most, const auto& size_of) {
  if (list.size() == most && size_of(candidate) <= size_of(list.back())) return;
  list.insert(std::partition_point(list.begin(), list.end(),
                                   [&](const T& each) { return size_of(each) >= size_of(candidate); }),
              candidate);
  if (list.size() > most) list.pop_back();
}

}  // namespace kymo::analysis

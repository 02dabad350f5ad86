// The calls of one function: the distribution of their lengths, their periods, and the slowest calls.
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

  Distribution lengths;  // of the finished zones, unclipped
  /// From one call's begin to the next on the same thread. Calls within a call of the same name do not count.
  NameRow periods;
  std::vector<Call> slowest;  // slowest first
};

/// Scans the leaves that contain the name. Returns nullopt if cancelled.
std::optional<FunctionDetails> function_details(Reader& reader, const Snapshot& snapshot, const Scope& scope,
                                                NameId name, const OnProgress& on_progress = {});

/// Inserts `candidate` into `list`, which keeps the `most` greatest elements in descending order. Ties keep the earlier
/// element.
template <typename T>
void keep_greatest(std::vector<T>& list, const T& candidate, size_t most, const auto& size_of) {
  if (list.size() == most && size_of(candidate) <= size_of(list.back())) return;
  list.insert(std::partition_point(list.begin(), list.end(),
                                   [&](const T& each) { return size_of(each) >= size_of(candidate); }),
              candidate);
  if (list.size() > most) list.pop_back();
}

}  // namespace kymo::analysis

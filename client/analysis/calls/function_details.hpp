// The calls of one function: the distribution of their lengths, their periods, and the slowest calls.
#pragma once

#include "client/analysis/scope_walk.hpp"
#include "client/analysis/zones/distribution.hpp"

namespace kymo::analysis {

struct Call {
  TrackIndex track{0};
  FoundZone zone;
};

/// Where a call took place, and what the program attached to it.
struct CallContext {
  std::optional<uint64_t> frame;  // the number of the frame in which it began
  TrackIndex thread = kNoTrack;   // for a call in a task, the thread on which it began, if that is known
  std::string attributes;         // its texts and numbers, safe to print
};

/// The reader must be blocking.
CallContext context_of_call(Reader& reader, const Snapshot& snapshot, const Call& call);

/// In a scope of samples, a call is a run of samples that have the function at one place of their stacks.
struct FunctionDetails {
  static constexpr size_t kSlowest = 20;

  Distribution lengths;  // of the finished zones, unclipped
  /// From one call's begin to the next on the same thread. Calls within a call of the same name do not count.
  NameRow periods;
  std::vector<Call> slowest;          // slowest first
  std::vector<CallContext> contexts;  // one for each of `slowest`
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

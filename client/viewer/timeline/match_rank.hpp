// Finds a zone's position among a search's matches, over several updates, without waiting for the disk.
#pragma once

#include "client/analysis/search/zone_search.hpp"

namespace kymo::viewer {

/// Visits a snapshot's tracks over as many updates as it takes, and remembers which are done, since the leaves of very
/// many tracks do not fit in the cache at once.
class TrackCursor {
 public:
  /// Calls `read(track_index)` for tracks that are not done, and `keep` with each result that had no cache miss. All
  /// tracks are done once the reader has no misses.
  void go_on(Reader& reader, const Snapshot& snapshot, const auto& read, const auto& keep) {
    constexpr uint64_t kMostMisses = 40;
    done_.resize(snapshot.tracks.size());
    for (TrackIndex track_index{0}; track_index < done_.size() && reader.misses() < kMostMisses; ++track_index) {
      if (done_[track_index]) continue;
      const uint64_t misses = reader.misses();
      const auto result = read(track_index);
      done_[track_index] = reader.misses() == misses;
      if (done_[track_index]) keep(result);
    }
  }

 private:
  std::vector<bool> done_;
};

/// Works out which of a search's matches a zone is.
class MatchRank {
 public:
  MatchRank(std::shared_ptr<const Snapshot> snapshot, Match match) : snapshot_(std::move(snapshot)), match_(match) {}

  /// Continues the work. Returns the rank from 1, or 0 if the zone is not a match, or none until that is known.
  std::optional<uint64_t> go_on(Reader& reader, const ZoneSearch& search) {
    cursor_.go_on(
        reader, *snapshot_,
        [&](TrackIndex track_index) { return search.rank(reader, *snapshot_, track_index, match_); },
        [&](const ZoneSearch::Rank& rank) {
          sum_ = {sum_.earlier + rank.earlier, sum_.is_match || rank.is_match};
        });
    return reader.misses() != 0 ? std::nullopt : std::optional(sum_.is_match ? sum_.earlier + 1 : 0);
  }

 private:
  std::shared_ptr<const Snapshot> snapshot_;
  Match match_;
  TrackCursor cursor_;
  ZoneSearch::Rank sum_;
};

}  // namespace kymo::viewer

#pragma once

#include "client/capture/index/leaf_builder.hpp"
#include "client/capture/model/snapshot.hpp"

namespace kymo::capture {

/// Builds one track's zone index from its blocks, and keeps the nesting right across lost blocks.
class TrackIndexer {
 public:
  TrackIndexer(Store& store, Dictionary& dictionary, Track track);

  struct Outcome {
    bool used = false;  // after a gap, blocks are ignored until the next checkpoint
    Nanos gap_begin = 0;
    Nanos gap_length = -1;  // not negative when blocks were missing before this one
    uint64_t lost_names = 0;
  };
  /// `part` is null, or the result of `LeafBuilder::part_for`. `origin` is the origin of the track's stream.
  Outcome add(const Block& block, Extent extent, const LeafBuilder* part, const Origin& origin);

  /// Notes that the stream has lost events, which may include this track's.
  void note_possible_loss();
  void note_resume(Nanos time) { track_.resumed_at = time; }

  /// Writes the growing leaf, so that `state()` covers all blocks.
  void seal();

  /// The memory that `seal` would free.
  [[nodiscard]] size_t growth() const { return leaf_ != nullptr ? leaf_->growth() : 0; }

  /// Ends the track. Zones that are still open run to `stream_end`, unfinished.
  void close(Nanos stream_end);

  [[nodiscard]] const Track& state() const { return track_; }
  /// For changing the track's name and its references to other tracks.
  Track& edit() {
    view_.reset();
    return track_;
  }

  /// An immutable copy of the track, as if its stream ended now. Returns the same object for as long as nothing has
  /// changed.
  std::shared_ptr<const Track> view(Nanos stream_end);

 private:
  void resume_at_checkpoint(const Block& block);
  void open_leaf(Nanos begin, uint32_t inherited_depth);
  void write_leaf(Nanos end, uint32_t kept_depth);
  [[nodiscard]] Nanos end_for(Nanos stream_end) const;
  [[nodiscard]] WriteParent parent_writer() const;

  Store* store_;
  Dictionary* dictionary_;
  Track track_;
  std::unique_ptr<LeafBuilder> leaf_;  // never null while a zone is open
  std::shared_ptr<const Track> view_;
  Nanos view_end_ = 0;
};

}  // namespace kymo::capture

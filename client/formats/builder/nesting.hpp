// Puts each zone inside the zones that surround it in time. Tracers round a zone's begin and its duration separately,
// so a child may seem to outlast its parent, or a zone to overlap the one before it, by the file's last digit. Such a
// zone is moved until it fits, and is shortened only where there is no room for that.
#pragma once

#include "client/formats/builder/import_streams.hpp"
#include "client/formats/builder/sorter.hpp"

namespace kymo::formats {

/// Writes zones, which must come in order of their begins. A zone that partly overlaps another goes to a further track.
class Nesting {
 public:
  explicit Nesting(ImportStreams& streams) : streams_(streams), threads_(streams.catalog.threads.size()) {}

  /// Returns the id of the track on which the zone is now innermost, or 0 if the zone was skipped.
  uint32_t add_zone(const ImportEvent& zone);
  /// Closes the zones on the thread's own track that end before `time`, so that an event can be written there.
  void catch_up(uint32_t thread, Nanos time);
  void finish();

 private:
  struct Open {
    // The times in the file, which decide the nesting.
    Nanos begin;
    Nanos end;
    Nanos fitted_end;       // the end that is written
    uint32_t paired_depth;  // how many paired zones enclose this zone, counting itself
    uint8_t flags;
  };
  /// One of a thread's tracks: its own, or a further one for overlapping zones.
  struct Row {
    uint32_t track;
    std::vector<Open> stack;
    Nanos written_until = kStartOfTime;
  };

  std::vector<Row>& rows_of(uint32_t thread);
  static void close_one(TrackWriter& writer, Row& row);
  static bool ends_before(const Open& open, const ImportEvent& zone);
  /// How many of the row's open zones stay open around `zone`. None if it partly overlaps one of them.
  [[nodiscard]] std::optional<size_t> depth_in(const Row& row, const ImportEvent& zone) const;
  /// The zone's begin and end, moved to lie after all that the row has, and inside the row's innermost open zone.
  [[nodiscard]] std::pair<Nanos, Nanos> fitted(const Row& row, const ImportEvent& zone) const;
  uint8_t flags_in(const Row& row, const ImportEvent& zone);

  ImportStreams& streams_;
  std::vector<std::vector<Row>> threads_;
};

}  // namespace kymo::formats

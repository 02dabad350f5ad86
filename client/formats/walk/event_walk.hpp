// The one walk of a capture that all event exporters share. It merges the tracks from the index into a sequence of
// steps, so the formats agree on what a scope holds, and memory does not grow with the capture.
#pragma once

#include "client/formats/streams/output.hpp"
#include "client/formats/walk/track_reader.hpp"

namespace kymo::formats {

struct ExportTrack {
  TrackKind kind = TrackKind::process;  // a process has one track for what belongs to none of its threads
  uint32_t index = 0;
  // The system's ids where those are usable, and never 0. A thread shares its `tid` only with its samples.
  uint32_t pid = 0;
  uint32_t tid = 0;
  std::string process;
  std::string name;
  NameId event = 0;          // of samples
  NameId unit = 0;           // of their weights; of a `gpu` track, the kind of device
  std::string command_line;  // of its process; empty unless it was asked for

  [[nodiscard]] const TrackTraits& traits() const { return traits_of(kind); }
};

struct ExportStep {
  /// Zones, spans and the values of states all have a `begin` and an `end`, properly nested on their track.
  enum class Kind : uint8_t { begin, end, sample, counter, frame, message, flow, bookmark };

  Kind kind = Kind::begin;
  const ExportTrack* track = nullptr;
  uint32_t source = 0;  // tells apart the threads and series that steps are read from
  Nanos time = 0;
  Nanos length = 0;  // of a zone, sample or flow; or of the frame that ends here, which may be kUnknownLength
  NameId name = 0;
  NameId unit = 0;
  SiteId site = 0;
  uint32_t depth = 0;  // from 0, among the zones that are given
  bool is_unfinished = false;
  bool is_open_at_end = false;  // unfinished, and the capture or the range ends there too
  std::span<const ZoneDetail> details;
  std::string_view text;  // of a message, flow or bookmark
  const Point* point = nullptr;
  const ExportTrack* target = nullptr;  // of a flow
  // Of a sample.
  uint32_t stack = 0;
  int64_t count = 0;
  int64_t weight = 0;
};

/// Gives a job's events from the index. Times are from the capture's start, and zones are cut to the range.
class EventWalk {
 public:
  enum class Part : uint8_t { all, samples, texts };  // `texts` are messages and bookmarks

  struct Options {
    bool is_by_time = true;  // or else one source after another, each by time
    /// False for a format without samples, which gets their stacks as zones if the scope is one of samples.
    bool has_samples = true;
    Part part = Part::all;
    /// The read-ahead budget of all tracks together. Past it, a leaf is decoded again for every few of its zones.
    size_t most_bytes = size_t{64} << 20U;
    // This run's share of the job's progress.
    double from = 0;
    double to = 1;
  };

  EventWalk(const ExportJob& job, Output& output);

  /// Stops when the job is cancelled or the output fails. Each run gives the same steps.
  Status run(const Options& options, const std::function<void(const ExportStep&)>& visit);
  /// Tells the job what the runs have left out, and flushes the output.
  Status finish();

  [[nodiscard]] const std::vector<ExportTrack>& tracks() const { return tracks_; }
  [[nodiscard]] const StackTable& stacks() const { return read_context_.stacks; }
  /// The names of a sample's stack, from the outside in.
  [[nodiscard]] std::vector<NameId> names_in(uint32_t stack) const;
  [[nodiscard]] const Dictionary& dictionary() const { return job_.run.capture->dictionary; }
  [[nodiscard]] const std::string& text(NameId name) const { return dictionary().text(name); }
  /// When the time 0 was, since 1970, or 0 if that is not known.
  [[nodiscard]] Nanos unix_origin() const;
  /// The part of the capture that the scope covers.
  [[nodiscard]] Range range() const;

 private:
  static constexpr uint32_t kNotExported = UINT32_MAX;

  class Cursor;
  class ZoneCursor;
  class PointCursor;
  class BookmarkCursor;

  void choose_tracks();
  uint32_t add_track(const Track& source, std::string name);
  void assign_tids();
  /// The index in `tracks_` of the process, or for kNoProcess, of the system that the stream is from.
  [[nodiscard]] size_t owner_of(ProcessIndex process, uint32_t stream) const;
  [[nodiscard]] std::vector<std::unique_ptr<Cursor>> open_cursors(const Options& options);
  [[nodiscard]] const ExportTrack* track_of(TrackIndex track_index) const;
  void give(ExportStep& step);

  const ExportJob& job_;
  Output& output_;
  const Snapshot& snapshot_;
  TrackReadContext read_context_;
  std::vector<ExportTrack> tracks_;  // first one for each process, then for each machine, then the rest
  IndexedVector<TrackIndex, uint32_t> export_indices_;  // into `tracks_`, or kNotExported
  std::vector<TrackIndex> read_tracks_;                 // the tracks whose zones or samples are in the scope
  const std::function<void(const ExportStep&)>* visit_ = nullptr;
  bool has_left_samples_out_ = false;
};

/// "2026-01-05T09:00:00Z".
std::string iso_date(Nanos unix_time);

/// A counter's value, with the fewest digits that tell it exactly.
std::string digits_of(const Point& point);

/// A zone's attributes, texts and numbers, one a line.
std::string lines_of(std::span<const ZoneDetail> details);

/// "zone", "gpu", "span", "state", "counter" and so on.
std::string_view noun_for(const ExportStep& step);

/// Caches each name in the form in which a format writes it, since most names recur.
class Spellings {
 public:
  Spellings(const Dictionary& dictionary, std::string (*spell)(std::string_view))
      : dictionary_(dictionary), spell_(spell) {}

  const std::string& operator[](NameId name) {
    const auto [entry, is_new] = known_.try_emplace(name);
    if (is_new) entry->second = spell_(dictionary_.text(name));
    return entry->second;
  }

 private:
  const Dictionary& dictionary_;
  std::string (*spell_)(std::string_view);
  std::unordered_map<NameId, std::string> known_;
};

}  // namespace kymo::formats

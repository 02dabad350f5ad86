// What a capture holds at one moment. A snapshot never changes, so any thread can keep and read it.
#pragma once

#include <array>
#include <string>

#include "client/capture/index/nodes/point_node.hpp"
#include "client/capture/index/nodes/zone_node.hpp"
#include "client/capture/model/annotations.hpp"
#include "client/capture/model/lazy.hpp"
#include "client/capture/model/machine.hpp"
#include "client/capture/model/tracks.hpp"
#include "client/capture/storage/attachment.hpp"

namespace kymo::capture {

/// What one server or watcher has sent.
struct Stream {
  MachineIndex machine = kNoMachine;  // set only in a snapshot
  ProcessIndex process = kNoProcess;  // a watcher has none
  uint32_t pid = 0;
  std::string name;
  std::string host;
  Nanos start = 0;           // when its server started
  Nanos unix_start = 0;      // the same moment, since 1970
  Nanos begin = kEndOfTime;  // of its data
  Nanos end = 0;
  Nanos settled = kStartOfTime;  // all events before this time have arrived; not stored
  Ending ending = Ending::none;  // none while it is live
  int64_t end_code = -1;         // the signal or the exit status, if that is known
  uint64_t events = 0;
  uint64_t lost_events = 0;
  uint64_t lost_records = 0;  // records that the kernel dropped
  uint32_t cores = 0;         // the number of cores that its schedules know of
  Origin origin;
  bool is_imported = false;  // from another tool's file
  SourceRecord source;
};

/// Whether the program may have had more to send.
constexpr bool is_broken_off(Ending ending) {
  return ending == Ending::dropped || ending == Ending::killed;
}

/// Whether the program ended without closing its open zones.
constexpr bool is_abrupt(Ending ending) {
  return is_broken_off(ending) || ending == Ending::quit || ending == Ending::replaced;
}

/// The format has no field for `Stream::is_imported`. An importer leaves the host's name empty.
inline bool is_stored_as_imported(std::string_view host) {
  return host.empty();
}

/// A recorded process. A server's stream and a watcher's stream may both describe it.
struct Process {
  uint32_t pid = 0;
  std::string name;
  Nanos end = kEndOfTime;  // kEndOfTime unless the end was observed
  bool is_observed = false;
  bool is_foreign = false;            // it is no part of the profiled program
  MachineIndex machine = kNoMachine;  // set only in a snapshot
  // As in TrackRecord.
  uint32_t parent_pid = 0;
  std::string command;
  std::string title;
  uint32_t rank = kNoRank;
  uint32_t pid_space = 0;  // as in SourceRecord
};

/// A thread's zones, or a derived track.
struct Track {
  uint32_t stream = 0;
  ProcessIndex process = kNoProcess;
  TrackKind kind = TrackKind::zones;
  Precision precision = Precision::exact;
  TrackIndex schedule = kNoTrack;  // the same thread's schedule; a schedule refers to itself, unless it is a duplicate
  TrackIndex parent = kNoTrack;    // TrackKind gives the meaning of `parent` and `subject`
  TrackIndex subject = kNoTrack;
  // These three are not stored.
  SeriesIndex migrations = kNoSeries;
  SeriesIndex arrivals = kNoSeries;
  SeriesIndex departures = kNoSeries;
  NameId event = 0;  // the event that triggers the samples
  NameId unit = 0;   // the unit of the samples' weights
  Nanos start = 0;
  uint32_t id = 0;  // within its stream
  uint32_t system_id = 0;
  std::string name;
  uint32_t depth = 0;  // of its deepest stack
  uint64_t zones = 0;
  uint64_t unfinished_zones = 0;
  uint64_t samples = 0;
  bool is_of_handlers = false;  // the zones of a thread's signal handlers
  bool joined_late = false;     // its earlier events had left the history
  std::vector<NodeRef> roots;

  // The state that indexing continues from.
  uint64_t next_sequence = 0;
  Nanos time = kStartOfTime;
  bool may_have_lost_events = false;  // events were lost since its last block, perhaps some of its own
  std::vector<OpenZone> stack;
  Nanos resumed_at = kStartOfTime;  // after its last gap or pause

  bool is_accounted = false;  // as in TrackRecord
  /// The first sign of the track's thread, or kEndOfTime. In a cut capture it may be before `start`.
  Nanos first_seen = kEndOfTime;
  Nanos end = kEndOfTime;  // kEndOfTime unless its thread's end was observed

  // Of a `gpu` track without a parent, for all of its rows.
  Nanos clock_error = 0;              // as in TrackRecord
  Nanos complete_until = kEndOfTime;  // later zones may be yet to come

  [[nodiscard]] const TrackTraits& traits() const { return traits_of(kind); }
};

/// The kinds of series, which give `Point::number` its meaning. In order, the number is: a counter's value; the length
/// of the frame that ends at the point, or kUnknownLength; a message's colour; the value of a system counter; how many
/// of a process's threads are running; the length of the overhead, gap or interrupt that starts at the point; a
/// Problem; the core that the thread was on before. Arrivals and departures have a CausalLink as their text.
enum class SeriesKind : uint8_t {
  counter,
  frames,
  messages,
  chart,
  load,
  overhead,
  gaps,
  interrupts,
  problems,
  migrations,
  arrivals,
  departures,
  images  // each point's text is a frame's picture; see image.hpp
};

/// The subtype of a series of counter values or messages; `none` for a plain series. A `plot` is computed from zones,
/// and never stored.
enum class Signal : uint8_t { none, digital, analog, packets, memory, plot };

/// The frame length at the first boundary, and at the first after a gap or a pause, which may have hidden other
/// boundaries.
constexpr Nanos kUnknownLength = -1;

/// Whether each point is the start of an interval, whose length is its number.
constexpr bool has_lengths(SeriesKind kind) {
  return kind == SeriesKind::overhead || kind == SeriesKind::gaps || kind == SeriesKind::interrupts;
}

constexpr bool is_link(SeriesKind kind) {
  return kind == SeriesKind::arrivals || kind == SeriesKind::departures;
}

constexpr bool belongs_to_thread(SeriesKind kind) {
  return has_lengths(kind) || is_link(kind) || kind == SeriesKind::problems || kind == SeriesKind::migrations;
}

struct Series {
  SeriesKind kind = SeriesKind::counter;
  Signal signal = Signal::none;
  uint32_t stream = 0;
  ProcessIndex process = kNoProcess;
  TrackIndex track{0};  // for the kinds that belong to a thread
  // Of a chart.
  NameId family = 0;  // the name of the chart for all cores; for a plot, its function
  uint32_t core = kNoCore;
  NameId name = 0;
  NameId unit = 0;
  PointBucket total;
  std::vector<NodeRef> roots;
  // The number and the total length of the frames whose length is known.
  uint64_t frames = 0;
  Nanos frames_time = 0;
};

using ProblemCounts = std::array<uint64_t, kProblemKinds>;

struct ProcessLabels;
struct TaskTracks;
struct ThreadLives;

struct Snapshot {
  IndexedVector<MachineIndex, Machine> machines;  // derived from the streams, and not stored
  // An item keeps its index in these lists in all later snapshots, unless it is an inspector's track or a plot.
  std::vector<Stream> streams;
  IndexedVector<ProcessIndex, Process> processes;
  IndexedVector<TrackIndex, std::shared_ptr<const Track>> tracks;
  IndexedVector<SeriesIndex, std::shared_ptr<const Series>> series;
  ProblemCounts problems{};
  std::vector<Remark> remarks;
  Nanos begin = 0;
  Nanos end = 0;
  uint64_t bytes = 0;
  /// The tracks from this index on are inspectors' results. Their indices change when other tracks are added.
  size_t first_inspector = SIZE_MAX;
  size_t first_plot = SIZE_MAX;  // the same for the series of plots
  Annotations annotations;       // as the file had them
  std::vector<Attachment> attachments;
  // Read these through process_labels.hpp, task_tracks.hpp and thread_lives.hpp.
  Lazy<ProcessLabels> process_labels;
  Lazy<TaskTracks> task_tracks;
  Lazy<ThreadLives> thread_lives;
};

/// A track's index in a later snapshot. Only inspectors' tracks move, since they come after all others.
inline TrackIndex index_after(const Snapshot& earlier, const Snapshot& later, TrackIndex track_index) {
  if (track_index < earlier.first_inspector || later.first_inspector > later.tracks.size()) return track_index;
  return TrackIndex(track_index - earlier.first_inspector + later.first_inspector);
}

/// A series' index in a later snapshot. Only plots move.
inline SeriesIndex index_after(const Snapshot& earlier, const Snapshot& later, SeriesIndex series_index) {
  if (series_index < earlier.first_plot || later.first_plot > later.series.size()) return series_index;
  return SeriesIndex(series_index - earlier.first_plot + later.first_plot);
}

/// The latest time that the live programs' own events have reached. Under a backlog, a watcher's observations are ahead
/// of this time.
inline Nanos newest_of_programs(const Snapshot& snapshot) {
  Nanos newest = kStartOfTime;
  for (const Stream& stream : snapshot.streams) {
    if (stream.process != kNoProcess && stream.ending == Ending::none) newest = std::max(newest, stream.end);
  }
  return newest != kStartOfTime ? newest : snapshot.end;
}

}  // namespace kymo::capture

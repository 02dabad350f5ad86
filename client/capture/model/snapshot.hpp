// What a capture holds at one moment. A snapshot never changes, so any thread can keep and read it.
#pragma once

#include <array>
#include <string>

#include "client/capture/index/nodes/point_node.hpp"
#include "client/capture/index/nodes/zone_node.hpp"
#include "client/capture/model/annotations.hpp"
#include "client/capture/model/tracks.hpp"

namespace kymo::capture {

/// A computer that streams came from, told by its host name. All imported streams share one that has no name.
struct Machine {
  std::string host;
};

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
  Nanos settled = kStartOfTime;  // all before this has come; it is not stored
  Ending ending = Ending::none;  // none while it is live
  int64_t end_code = -1;         // the signal or the exit status, if that is known
  uint64_t events = 0;
  uint64_t lost_events = 0;
  uint64_t lost_records = 0;  // of the kernel's
  uint32_t cores = 0;         // that its schedules know of
  Origin origin;
  bool is_imported = false;  // from another tool's file
};

/// The format has no field for `Stream::is_imported`. An importer leaves the host's name empty.
inline bool is_stored_as_imported(std::string_view host) {
  return host.empty();
}

/// A server's stream and a watcher's may both tell of it.
struct Process {
  uint32_t pid = 0;
  std::string name;
  Nanos end = kEndOfTime;  // if it was seen
  bool is_observed = false;
  bool is_foreign = false;            // it is no part of the profiled program
  MachineIndex machine = kNoMachine;  // set only in a snapshot
};

/// A thread's zones, or a derived track.
struct Track {
  uint32_t stream = 0;
  ProcessIndex process = kNoProcess;
  TrackKind kind = TrackKind::zones;
  Precision precision = Precision::exact;
  TrackIndex schedule = kNoTrack;  // the same thread's; a schedule has its own, unless it is a second one
  TrackIndex parent = kNoTrack;    // for these two, see TrackKind
  TrackIndex subject = kNoTrack;
  // These three are not stored.
  SeriesIndex migrations = kNoSeries;
  SeriesIndex arrivals = kNoSeries;
  SeriesIndex departures = kNoSeries;
  NameId event = 0;  // of samples
  NameId unit = 0;   // of their weights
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

  // Where indexing goes on from.
  uint64_t next_sequence = 0;
  Nanos time = kStartOfTime;
  bool in_doubt = false;  // events were lost since its last block, perhaps some of its own
  std::vector<OpenZone> stack;
  Nanos resumed_at = kStartOfTime;  // after its last gap or pause

  [[nodiscard]] const TrackTraits& traits() const { return traits_of(kind); }
};

/// What a point's number is: a counter's value; the length of the frame that ends there, or kUnknownLength; a message's
/// colour; one of the system's counters; how many of a process's threads are running; the length of the overhead, gap
/// or interrupt that starts there; a Problem; the core that the thread was on before. The last two have a Link as
/// their text.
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
  departures
};

/// What else than a plain counter, or plain messages, a series is.
enum class Signal : uint8_t { none, digital, analog, packets, memory };

/// Of the first boundary, and of one after a gap or a pause, in which there may have been others.
constexpr Nanos kUnknownLength = -1;

constexpr bool belongs_to_thread(SeriesKind kind) {
  return kind >= SeriesKind::overhead;
}

constexpr bool is_link(SeriesKind kind) {
  return kind == SeriesKind::arrivals || kind == SeriesKind::departures;
}

struct Series {
  SeriesKind kind = SeriesKind::counter;
  Signal signal = Signal::none;
  uint32_t stream = 0;
  ProcessIndex process = kNoProcess;
  TrackIndex track{0};  // for the kinds that belong to a thread
  // Of a chart.
  NameId family = 0;  // the name of the one for all cores
  uint32_t core = kNoCore;
  NameId name = 0;
  NameId unit = 0;
  PointBucket total;
  std::vector<NodeRef> roots;
  // Frames whose length is known, and the sum of those.
  uint64_t frames = 0;
  Nanos frames_time = 0;
};

using ProblemCounts = std::array<uint64_t, kProblemKinds>;

struct Snapshot {
  IndexedVector<MachineIndex, Machine> machines;  // derived from the streams, and not stored
  // An item keeps its index in these lists in all later snapshots, unless it is an inspector's track.
  std::vector<Stream> streams;
  IndexedVector<ProcessIndex, Process> processes;
  IndexedVector<TrackIndex, std::shared_ptr<const Track>> tracks;
  IndexedVector<SeriesIndex, std::shared_ptr<const Series>> series;
  ProblemCounts problems{};
  std::vector<Remark> remarks;
  Nanos begin = 0;
  Nanos end = 0;
  uint64_t bytes = 0;
  /// The tracks from this index on are inspectors' results, and move when others come.
  size_t first_inspector = SIZE_MAX;
  Annotations annotations;  // as the file had them
};

/// Where a track is in a later snapshot. Only those of inspectors move, since they come after all others.
inline TrackIndex index_after(const Snapshot& earlier, const Snapshot& later, TrackIndex track_index) {
  if (track_index < earlier.first_inspector || later.first_inspector > later.tracks.size()) return track_index;
  return TrackIndex(track_index - earlier.first_inspector + later.first_inspector);
}

/// How far the live programs' own events have come. Under a backlog, what is observed from outside is ahead of that.
inline Nanos newest_of_programs(const Snapshot& snapshot) {
  Nanos newest = kStartOfTime;
  for (const Stream& stream : snapshot.streams) {
    if (stream.process != kNoProcess && stream.ending == Ending::none) newest = std::max(newest, stream.end);
  }
  return newest != kStartOfTime ? newest : snapshot.end;
}

}  // namespace kymo::capture

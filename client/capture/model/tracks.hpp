// The tracks that a client derives from observations, and from events that span threads. Each is indexed like a
// thread's zones, so it is drawn and counted by the same code.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>

#include "client/capture/model/indices.hpp"
#include "client/capture/model/remark.hpp"
#include "client/capture/model/track_kinds.hpp"
#include "common/format/gpu_events.hpp"
#include "common/format/records.hpp"

namespace kymo::capture {

/// How a schedule was observed.
enum class Precision : uint8_t {
  exact,
  polled,  // from outside, now and then
  edges,   // only its core, at the edges of zones
};

/// What a thread or a task is doing. A schedule stores each state as a zone with that state's name, and the dictionary
/// translates the name once.
enum class RunState : uint8_t {
  none,  // the name is not a state's
  running,
  // Of threads.
  preempted,
  blocked,
  woken,  // from its wake-up until it has a core, where wake-ups are observed
  // Inferred at start-up, before the thread's first recorded context switch.
  not_yet_run,
  asleep,
  // Of tasks.
  ready,
  waiting,
  returned,  // a zone of length 0: the task is not new, but had lost its row to another task
};

inline constexpr std::array<std::string_view, 10> kRunStateNames{
    "",         "[running]", "[preempted]", "[blocked]", "[woken]", "[not yet run]",
    "[asleep]", "[ready]",   "[waiting]",   "[returned]"};

constexpr std::string_view name_of_state(RunState state) {
  return kRunStateNames[static_cast<size_t>(state)];
}

/// Whether a thread or task in this state could run, but has no core.
constexpr bool is_runnable(RunState state) {
  return state == RunState::preempted || state == RunState::woken || state == RunState::not_yet_run ||
         state == RunState::ready;
}

constexpr bool is_blocked(RunState state) {
  return state == RunState::blocked || state == RunState::asleep || state == RunState::waiting;
}

/// Whether a task in this state is in a queue, and on no thread.
constexpr bool is_queued(RunState state) {
  return state == RunState::ready || state == RunState::waiting;
}

/// The name of the zone under a running state.
inline std::string name_of_core(uint32_t core) {
  return "[core " + std::to_string(core) + "]";
}

/// The name of a zone in a core's track.
inline std::string name_of_occupant(uint32_t thread_id) {
  return "[thread " + std::to_string(thread_id) + "]";
}

/// The name of one core's part of a chart.
inline std::string name_of_core_chart(std::string_view chart, uint32_t core) {
  return std::string(chart) + ", core " + std::to_string(core);
}

/// The format has no field for the core or track that a derived site refers to. It stores this in place of the site's
/// line, and the dictionary translates it into `Site::core` or `Site::track`.
constexpr uint32_t stored_reference(uint32_t core_or_track) {
  return core_or_track + 1;
}

// A sample's amounts.
constexpr std::string_view kSamplesMetric = "samples";
constexpr std::string_view kWeightMetric = "weight";

// Prefixes of a lock's name, in the names of its zones.
constexpr std::string_view kHolding = "holding ";
constexpr std::string_view kWaitingFor = "waiting for ";
constexpr std::string_view kIdleOn = "idle on ";
/// The unit of the sites of futex waits. Who holds such a lock is not seen.
constexpr std::string_view kFutexKind = "futex";

constexpr uint32_t kActiveColor = 0xe5645c;
constexpr uint32_t kNeutralColor = 0x4fb87c;
constexpr uint32_t kQuietColor = 0x9aa1ad;

// The amounts of waits.
constexpr std::string_view kWaitTimeMetric = "wait time";
constexpr std::string_view kWaitsMetric = "waits";
constexpr std::string_view kIdleTimeMetric = "idle time";
// Suffixes of a pool's name. The last two are counted where the block was allocated, at the time when it was freed.
constexpr std::string_view kBytesMetric = " bytes";
constexpr std::string_view kBlocksMetric = " allocations";
constexpr std::string_view kFreedBytesMetric = " bytes freed";
constexpr std::string_view kFreedBlocksMetric = " frees";
/// The unit of the two metrics of frees. Tables of zones and samples leave out the metrics with this unit.
constexpr std::string_view kFreedUnit = "freed";

/// The `event` of traces tracks, by which a query chooses them where there are no samples.
constexpr std::string_view kTracesEvent = "traced stacks";

/// The unit of the track that takes the spans for which no row is left. They may overlap. Each is written when it ends,
/// with its true begin, so the track gives their lengths but not their time within a range.
constexpr std::string_view kOverflowUnit = "overflow";

/// On a `gpu` track, an unfinished zone for a stretch in which work ran, or may have run, that has no times.
constexpr std::string_view kUntimedName = "[not timed]";
// The zones of a `gpu_waits` track.
constexpr std::string_view kWaitingForGpu = "[waiting for the GPU]";
constexpr std::string_view kWaitingToPresent = "[waiting to present]";
/// The name of the arrows from a thread to the work that it has handed to a GPU.
constexpr std::string_view kSubmitName = "submit";

/// As a track's clock error: nothing bounds it.
constexpr Nanos kUnknownClockError = -1;

// Two of the system's counters.
constexpr std::string_view kIdleName = "[idle]";
constexpr std::string_view kKernelName = "[kernel]";

/// An imported process or thread without a usable numeric id gets an id from this value on, which is never shown.
constexpr uint32_t kFirstMadeUpId = 0xf0000000;

/// The ids of derived tracks start here. Lower ids are threads'.
constexpr uint32_t kFirstTrackId = 1U << 31U;

/// The body of a `track` chunk. It comes before the track's blocks, and again when the track's name changes. A record
/// with TrackKind::zones only says that its track holds the zones of `subject` that partly overlap others, and makes
/// `subject` the track's parent.
struct TrackRecord {
  uint32_t id = 0;
  TrackKind kind = TrackKind::zones;
  uint32_t process = 0;  // the id of the process's track, or 0
  uint32_t system_id = 0;
  Precision precision = Precision::exact;
  bool is_foreign = false;
  Nanos start = 0;
  std::string name;
  std::string event;  // of samples
  std::string unit;
  uint32_t parent = 0;       // the id of a track, or 0
  uint32_t subject = 0;      // the id of a thread + 1, or 0; the track takes that thread's name
  uint64_t process_key = 0;  // of a process's track in a cut or merged capture; see OriginRecord

  /// Of samples: their weights add up to the thread's running time, or for wall-clock samples to its observed life, and
  /// their innermost frames say which kind of time each is. See sample_frames.hpp.
  bool is_accounted = false;

  // Of a process. Each is 0 or empty if it is unknown.
  uint32_t parent_pid = 0;
  std::string command;  // the arguments of its last exec, or its parent's, with a zero byte after each
  std::string title;    // what the process has last written over its command line

  /// Of a `gpu` track: the most by which any of its zones may be off against the threads' zones.
  Nanos clock_error = 0;

  uint32_t rank = kNoRank;  // of a process in an MPI or Slurm job

  void write(auto& out) const {
    for (const uint32_t number : {id, uint32_t{static_cast<uint8_t>(kind)}, process, system_id,
                                  uint32_t{static_cast<uint8_t>(precision)}, is_foreign ? 1U : 0U})
      out.put_uint(number);
    out.put_int(start);
    for (const std::string* text : {&name, &event, &unit}) out.put_text(*text);
    for (const uint32_t number : {parent, subject}) out.put_uint(number);
    const bool has_details =
        is_accounted || parent_pid != 0 || !command.empty() || !title.empty() || clock_error != 0 || rank != kNoRank;
    if (process_key != 0 || has_details) out.put_uint(process_key);
    if (!has_details) return;
    for (const uint32_t number : {is_accounted ? 1U : 0U, parent_pid}) out.put_uint(number);
    for (const std::string* text : {&command, &title}) out.put_text(*text);
    if (clock_error != 0 || rank != kNoRank) out.put_int(clock_error);
    if (rank != kNoRank) out.put_uint(rank);
  }
  static TrackRecord read(ByteReader& in) {
    return {in.get_uint32(),
            static_cast<TrackKind>(in.get_uint32(UINT8_MAX)),
            in.get_uint32(),
            in.get_uint32(),
            static_cast<Precision>(in.get_uint32(UINT8_MAX)),
            in.get_uint() != 0,
            in.get_time(),
            std::string(in.get_text()),
            std::string(in.get_text()),
            std::string(in.get_text()),
            in.get_uint32(),
            in.get_uint32(),
            in.done() ? 0 : in.get_uint(),
            !in.done() && in.get_uint() != 0,
            in.done() ? 0 : in.get_uint32(),
            std::string(in.done() ? "" : in.get_text()),
            std::string(in.done() ? "" : in.get_text()),
            in.done() ? 0 : in.get_time(),
            in.done() ? kNoRank : in.get_uint32()};
  }
};

/// Where a stream of a cut or merged capture came from.
struct Origin {
  /// The number of the first stream that was recorded together with this one. Each recording has its own cores.
  uint32_t recording = 0;
  /// The range that was cut out. Outside it the stream has only what answers about this range depend on.
  Nanos window_from = kStartOfTime;
  Nanos window_to = kEndOfTime;
  /// The wider range in which its schedules and states are whole.
  Nanos context_from = kStartOfTime;
  Nanos context_to = kEndOfTime;
};

/// The body of an `origin` chunk, which comes before its stream's `process` chunk.
struct OriginRecord {
  Origin origin;
  /// Streams and process tracks are of one process if and only if they have the same key. 0 for a watcher.
  uint64_t process_key = 0;
  /// When the stream's data begins, or kEndOfTime if it has none.
  Nanos begin = kEndOfTime;

  void write(auto& out) const {
    out.put_uint(origin.recording);
    out.put_uint(process_key);
    for (const Nanos time : {origin.window_from, origin.window_to, origin.context_from, origin.context_to, begin})
      out.put_int(time);
  }
  static OriginRecord read(ByteReader& in) {
    OriginRecord record{{in.get_uint32()}, in.get_uint()};
    Origin& origin = record.origin;
    for (Nanos* time :
         {&origin.window_from, &origin.window_to, &origin.context_from, &origin.context_to, &record.begin}) {
      *time = in.get_int();
      if (!is_time(*time) && *time != kStartOfTime && *time != kEndOfTime) in.fail();
    }
    if (!is_valid(origin) || record.begin == kStartOfTime) in.fail();
    return record;
  }
  static bool is_valid(const Origin& origin) {
    return (is_time(origin.window_from) || origin.window_from == kStartOfTime) &&
           (is_time(origin.window_to) || origin.window_to == kEndOfTime) && origin.window_from <= origin.window_to;
  }
};

/// The time of a signal's point, from the time that the program gave for it and that of its event. None if the
/// program's time is not within the last hour.
inline std::optional<Nanos> time_of_signal(Nanos own_time, Nanos event_time) {
  constexpr Nanos kOldest = 3600 * kSecond;
  // Times that are converted from ticks differ slightly from the program's own clock.
  constexpr Nanos kNewest = kMillisecond;
  if (own_time == 0) return event_time;
  if ((own_time < 0 && event_time >= 0) || !is_time(own_time) || own_time < event_time - kOldest ||
      own_time > event_time + kNewest)
    return std::nullopt;
  return std::min(own_time, event_time);
}

/// An action of one thread or task that let another continue: a flow's step, a lock's release or a wake-up.
struct CausalLink {
  enum class Kind : uint8_t { flow, lock, wake };

  static constexpr size_t kLongestName = 200;

  Kind kind = Kind::flow;
  TrackIndex from{0};
  Nanos from_time = 0;
  TrackIndex to{0};
  Nanos to_time = 0;
  Nanos wait = 0;  // how long `to` had waited; a flow does not tell
  // The lock's tracks for the two threads, if it has any.
  TrackIndex from_row = kNoTrack;
  TrackIndex to_row = kNoTrack;
  std::string name;

  void write(auto& out) const {
    // A row is stored as its index + 1, which wraps around to 0 for none.
    for (const uint32_t number :
         {uint32_t{static_cast<uint8_t>(kind)}, uint32_t{from}, uint32_t{to}, from_row + 1U, to_row + 1U})
      out.put_uint(number);
    for (const Nanos time : {to_time, from_time - to_time, wait}) out.put_int(time);
    out.put_text(name);
  }
  /// Returns none unless the link is valid in a capture with `tracks` tracks.
  static std::optional<CausalLink> read(std::string_view text, size_t tracks) {
    ByteReader in(as_bytes(text));
    CausalLink link{static_cast<Kind>(in.get_uint32(static_cast<uint8_t>(Kind::wake)))};
    for (TrackIndex* end : {&link.from, &link.to}) *end = TrackIndex(in.get_uint32());
    for (TrackIndex* row : {&link.from_row, &link.to_row}) *row = TrackIndex(in.get_uint32() - 1U);
    link.to_time = in.get_time();
    link.from_time = in.get_time(link.to_time);
    link.wait = in.get_time();
    link.name = in.get_text();
    const bool is_valid = in.ok() && std::max(link.from, link.to) < tracks && link.wait >= 0 &&
                          std::max(link.from_row + 1U, link.to_row + 1U) <= tracks && link.from_time <= link.to_time;
    return is_valid ? std::optional(std::move(link)) : std::nullopt;
  }
};

}  // namespace kymo::capture

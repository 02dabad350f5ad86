// The tracks that a client derives from observations, and from events that span threads. Each is indexed like a
// thread's zones, so it is drawn and counted by the same code.
#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include "common/observation.hpp"

namespace kymo {

/// What a track's zones are.
enum class Role : uint8_t {
  zones,     // the program's own
  samples,   // a thread's sampled stacks, with two amounts for each sample; a block's program events are its samples
  schedule,  // a thread's states, and under `kRunningName` its core, whose site's line is the core's number + 1
  core,      // who ran on the core whose number is `system_id`; a site's line is that schedule's place + 1
  process,   // none: it declares a process, and has a counter of its running threads
  charts,    // none: it has the system's counters, whose sites' lines are a core's number + 1, or 0

  task,         // one task after another, all of its name, each as a zone with the task's own zones in it
  task_states,  // the schedule of its parent, with cores as there; a run's line is the place + 1 of its thread
  carrier,      // the tasks that its subject ran
  state,        // the values of a variable or an inspector; a process has one for each name
  state_value,  // one value of its parent
  spans,        // spans of one name that do not overlap; those of the first have it as their parent
  lock,         // the locks of one name, while someone waits for any; its unit is their kind
  lock_user,    // its subject, waiting for and holding its parent
  traces,  // the machine's stacks of its subject's waits or allocations, with their amounts; its parent is the pool
  zone_traces,  // the same with stacks of zones, for allocations that came without one
  pools,        // none: it has a counter of one pool's live bytes, or else links and repairs
  first_task,   // none: it starts when a task first ran on the core whose number is `system_id`
  points,       // none: it has an imported process's counters and frames
};

/// The program's own zones, which a query of zones counts.
constexpr bool has_own_zones(Role role) {
  return role == Role::zones || role == Role::task;
}

/// It is drawn under its parent, or a carrier under its subject.
constexpr bool is_member(Role role) {
  return role == Role::carrier || role == Role::state_value || role == Role::lock_user;
}

/// Its zones are found by Find and listed among the events. Other tracks repeat these, or are the system's.
constexpr bool has_listed_zones(Role role) {
  return has_own_zones(role) || role == Role::state || role == Role::spans || role == Role::lock_user;
}

/// How a schedule was seen.
enum class Precision : uint8_t {
  exact,
  polled,  // from outside, now and then
  edges,   // only its core, at the edges of zones
};

constexpr std::string_view kRunningName = "[running]";
constexpr std::string_view kPreemptedName = "[preempted]";
constexpr std::string_view kBlockedName = "[blocked]";
// These two did not begin with a switch that was seen.
constexpr std::string_view kNewName = "[not yet run]";
constexpr std::string_view kAsleepName = "[asleep]";

inline std::string name_of_core(uint32_t core) {
  return "[core " + std::to_string(core) + "]";
}

// A sample's amounts.
constexpr std::string_view kSamplesMetric = "samples";
constexpr std::string_view kWeightMetric = "weight";

// A task's other states.
constexpr std::string_view kReadyName = "[ready]";
constexpr std::string_view kWaitingName = "[waiting]";

// Before a lock's name.
constexpr std::string_view kHolding = "holding ";
constexpr std::string_view kWaitingFor = "waiting for ";
constexpr std::string_view kIdleOn = "idle on ";

constexpr uint32_t kActiveColor = 0xe5645c;
constexpr uint32_t kNeutralColor = 0x4fb87c;
constexpr uint32_t kQuietColor = 0x9aa1ad;

// The amounts of waits.
constexpr std::string_view kWaitTimeMetric = "wait time";
constexpr std::string_view kWaitsMetric = "waits";
constexpr std::string_view kIdleTimeMetric = "idle time";
// After a pool's name. The last two are counted where the block was allocated, at the time when it was freed.
constexpr std::string_view kBytesMetric = " bytes";
constexpr std::string_view kBlocksMetric = " allocations";
constexpr std::string_view kFreedBytesMetric = " bytes freed";
constexpr std::string_view kFreedBlocksMetric = " frees";
/// The unit of those two, by which tables of zones and samples know to leave them out.
constexpr std::string_view kFreedUnit = "freed";

/// The event of traces, by which they are chosen where there are no samples to go with.
constexpr std::string_view kTracesEvent = "traced stacks";

/// A remark that starts so tells of threads that wait for each other.
constexpr std::string_view kDeadlock = "deadlock";

// Two of the system's counters.
constexpr std::string_view kIdleName = "[idle]";
constexpr std::string_view kKernelName = "[kernel]";

/// An imported process or thread whose own id is no usable number gets one from here on, which is never shown.
constexpr uint32_t kFirstMadeUpId = 0xf0000000;

/// Derived tracks have thread ids from here on.
constexpr uint32_t kFirstTrackId = 1U << 31U;

/// The body of a `track` chunk. It comes before the track's blocks, and again when its name changes. One with
/// Role::zones only says that its thread holds the zones of `subject` that partly overlap others, and makes that its
/// parent.
struct TrackRecord {
  uint32_t id = 0;
  Role role = Role::zones;
  uint32_t process = 0;  // the id of that track, or 0
  uint32_t system_id = 0;
  Precision precision = Precision::exact;
  bool is_foreign = false;
  Nanos start = 0;
  std::string name;
  std::string event;  // of samples
  std::string unit;
  uint32_t parent = 0;   // the id of a track, or 0
  uint32_t subject = 0;  // the id of a thread + 1, or 0; the track goes by that one's name

  void write(auto& out) const {
    for (const uint32_t number : {id, uint32_t{static_cast<uint8_t>(role)}, process, system_id,
                                  uint32_t{static_cast<uint8_t>(precision)}, is_foreign ? 1U : 0U})
      out.put_uint(number);
    out.put_int(start);
    for (const std::string* text : {&name, &event, &unit}) out.put_text(*text);
    for (const uint32_t number : {parent, subject}) out.put_uint(number);
  }
  static TrackRecord read(ByteReader& in) {
    return {in.get_uint32(),
            static_cast<Role>(in.get_uint32(UINT8_MAX)),
            in.get_uint32(),
            in.get_uint32(),
            static_cast<Precision>(in.get_uint32(UINT8_MAX)),
            in.get_uint() != 0,
            in.get_time(),
            std::string(in.get_text()),
            std::string(in.get_text()),
            std::string(in.get_text()),
            in.get_uint32(),
            in.get_uint32()};
  }
};

/// What one thread or task did, that let another go on. Its ends are places among the capture's threads.
struct Link {
  enum class Kind : uint8_t { flow, lock, wake };

  Kind kind = Kind::flow;
  uint32_t from = 0;
  Nanos from_time = 0;
  uint32_t to = 0;
  Nanos to_time = 0;
  Nanos wait = 0;  // how long `to` had waited; a flow does not tell
  // The places + 1 of the lock's rows for both, or 0.
  uint32_t from_row = 0;
  uint32_t to_row = 0;
  std::string name;

  void write(auto& out) const {
    for (const uint32_t number : {uint32_t{static_cast<uint8_t>(kind)}, from, to, from_row, to_row})
      out.put_uint(number);
    for (const Nanos time : {to_time, from_time - to_time, wait}) out.put_int(time);
    out.put_text(name);
  }
  /// None unless it is sound, in a capture with so many threads.
  static std::optional<Link> read(std::string_view text, size_t threads) {
    ByteReader in(as_bytes(text));
    Link link{static_cast<Kind>(in.get_uint32(static_cast<uint8_t>(Kind::wake)))};
    for (uint32_t* place : {&link.from, &link.to, &link.from_row, &link.to_row}) *place = in.get_uint32();
    link.to_time = in.get_time();
    link.from_time = in.get_time(link.to_time);
    link.wait = in.get_time();
    link.name = in.get_text();
    const bool is_sound = in.ok() && std::max(link.from, link.to) < threads && link.wait >= 0 &&
                          std::max(link.from_row, link.to_row) <= threads && link.from_time <= link.to_time;
    return is_sound ? std::optional(std::move(link)) : std::nullopt;
  }
};

/// The body of a `remark` chunk: something that could not be observed, and why.
struct Remark {
  std::string text;
  bool is_warning = false;
  uint64_t lost_records = 0;  // in place of a text

  void write(auto& out) const {
    out.put_text(text);
    out.put_uint(is_warning ? 1 : 0);
    out.put_uint(lost_records);
  }
  static Remark read(ByteReader& in) { return {std::string(in.get_text()), in.get_uint() != 0, in.get_uint()}; }
};

}  // namespace kymo

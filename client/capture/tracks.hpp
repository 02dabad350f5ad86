// The tracks that a client derives from observations. Each is indexed like a thread's zones, so it is drawn and counted
// by the same code.
#pragma once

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
};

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

// Two of the system's counters.
constexpr std::string_view kIdleName = "[idle]";
constexpr std::string_view kKernelName = "[kernel]";

/// Derived tracks have thread ids from here on.
constexpr uint32_t kFirstTrackId = 1U << 31U;

/// The body of a `track` chunk. It comes before the track's blocks, and again when its name changes.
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

  void write(auto& out) const {
    for (const uint32_t number : {id, uint32_t{static_cast<uint8_t>(role)}, process, system_id,
                                  uint32_t{static_cast<uint8_t>(precision)}, is_foreign ? 1U : 0U})
      out.put_uint(number);
    out.put_int(start);
    for (const std::string* text : {&name, &event, &unit}) out.put_text(*text);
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
            std::string(in.get_text())};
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

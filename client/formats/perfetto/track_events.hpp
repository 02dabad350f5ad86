// Translates track events: slices, instants, counters and flows, and the legacy events that have a phase as in JSON.
#pragma once

#include "client/formats/perfetto/clocks.hpp"
#include "client/formats/perfetto/tracks.hpp"
#include "client/formats/trace_event/v8_profile.hpp"

namespace kymo::formats::perfetto {

class TrackEvents {
 public:
  TrackEvents(Builder& builder, Tracks& tracks, Clocks& clocks) : builder_(builder), tracks_(tracks), clocks_(clocks) {}

  /// `time` is the packet's.
  void take(const Message& message, std::optional<Nanos> time, Sequence& sequence);
  /// Writes the samples of V8's profiles, once all their pieces have been taken.
  Status finish() { return v8_profiles_.finish(); }

 private:
  /// The fields of one event.
  struct Event {
    std::optional<Nanos> time;
    uint64_t type = 0;
    std::optional<uint64_t> track;
    std::string_view name;
    std::string category;
    std::string details;
    Message legacy;
    int64_t value = 0;
    std::optional<double> real_value;
    std::vector<uint64_t> flows;
    std::vector<uint64_t> ending_flows;
    bool has_extra_values = false;
  };

  void read_field(const ProtobufField& field, Sequence& sequence, Event& event);
  void add_value(uint64_t track, Nanos time, int64_t value, std::optional<double> real_value, Sequence& sequence);
  void add_extra_values(const Message& message, Nanos time, Sequence& sequence);
  /// Returns false unless the event's category is one of those with which Kymo marks what the format has no type for.
  bool take_own(const Event& event, const Place& place, Nanos time);
  void take_slice(const Event& event, const Place& place, uint64_t track, Nanos time);
  void take_legacy(const Event& event, Builder::Thread thread, Nanos time);
  void take_profile_piece(const Message& message, const Event& event, Builder::Thread thread, const Sequence& sequence);
  Builder::Name name_of(const Event& event);

  Builder& builder_;
  Tracks& tracks_;
  Clocks& clocks_;
  V8Profiles v8_profiles_{builder_};
};

}  // namespace kymo::formats::perfetto

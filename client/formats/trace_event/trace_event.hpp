// One event of Trace Event JSON, and its translation into calls of the Builder.
#pragma once

#include "client/formats/builder/builder.hpp"
#include "client/formats/trace_event/gpu_categories.hpp"
#include "client/formats/trace_event/json.hpp"

namespace kymo::formats {

/// The members that an event or a sample of Trace Event JSON may have.
struct TraceEvent {
  bool has_rare_members = false;  // whether any member after `arguments` is set
  JsonValue phase, name, category, time, duration, pid, tid, arguments;
  JsonValue id, local_or_global_id, scope, binding, bind_id, flow_in, flow_out;
  JsonValue frame, weight, count, unit;

  void read(JsonCursor& cursor);
  [[nodiscard]] Builder::Thread thread(Builder& builder) const;
};

/// Converts a JSON time in microseconds. Returns nullopt if it is not a number, or out of range.
std::optional<Nanos> time_of(const JsonValue& value);

/// An id as text, with one spelling for each whole number: 1, 1.0, 1e0, "1" and "1.0" are one id. Empty for null.
std::string id_of(const JsonValue& id);

/// Passes all events to the builder, except those of sampled profiles.
class TraceEventTranslator {
 public:
  explicit TraceEventTranslator(Builder& builder) : builder_(builder) {}

  void take(const TraceEvent& event, char phase, Nanos time);
  void take_metadata(const TraceEvent& event);
  /// How far rounding may have moved the times of the zones so far.
  [[nodiscard]] Nanos time_tolerance() const;

 private:
  /// PyTorch writes a flow's end right after the zone that it arrives in.
  struct StreamSync {
    Builder::Thread stream;
    Builder::Thread row;
    Nanos time;
  };

  /// Marks a GPU's queue as such, and keeps what is no work of the GPU off it.
  Builder::Thread thread_of_zone(const TraceEvent& event, GpuRole role, Nanos time);
  Builder::Name name_of(const TraceEvent& event);
  std::string_view details_of(const TraceEvent& event);
  void add_details(const JsonValue& object, std::string_view prefix, int depth);
  std::optional<uint64_t> key_of(const TraceEvent& event, std::string_view kind);
  void take_zone(const TraceEvent& event, char phase, Nanos time);
  void take_instant(const TraceEvent& event, char phase, Nanos time);
  void take_counters(const TraceEvent& event, Nanos time);
  void take_span(const TraceEvent& event, char phase, Nanos time);
  void take_flow(const TraceEvent& event, char phase, Nanos time);

  Builder& builder_;
  int last_digit_ = 0;     // finest digit in any zone's times, as a power of ten of microseconds
  Nanos latest_time_ = 0;  // of any zone
  std::optional<StreamSync> last_sync_;
  std::string details_;
  std::string text_;
  std::string rooms_[2];
};

}  // namespace kymo::formats

#pragma once

#include <map>
#include <set>

#include "client/derive/step.hpp"
#include "client/derive/track_writer.hpp"

namespace kymo::derive {

/// The attributes of a span or a task that cannot be written yet: each has its site, and the text of its step.
using WaitingAttributes = std::vector<std::pair<uint32_t, std::string>>;

/// The state that Locks, Tasks, Spans and the Correlator's other parts share for one stream: the track writer, the
/// output of causal links and repairs, and a limit on the number of tracks.
class CorrelationContext {
 public:
  explicit CorrelationContext(TrackWriter& track_writer) : writer(track_writer) {}

  void link(const CausalLink& link);
  void repair(Problem problem, TrackIndex thread, Nanos time);
  void repair(Problem problem, const Step& step) { repair(problem, step.thread, step.time); }
  /// Reports a repair for a problem that a missed event would explain, unless the stream is known to lack events.
  void suspect(Problem problem, const Step& step) {
    if (!is_partial) repair(problem, step);
  }

  /// Warns that a limit was reached. `what` is a string constant with {} for the name. Each warning is given once per
  /// name, and for only a few names.
  void note_limit(const char* what, std::string_view name);

  /// Keeps the attribute of a step for later, unless too many wait already.
  void keep_attribute(const Step& step, WaitingAttributes& waiting);
  /// Gives the kept attributes to the track's innermost zone. A track of 0 drops them.
  void write_attributes(uint32_t track, const WaitingAttributes& waiting);

  /// Opens a track, and returns its id. Warns and returns 0 if there are too many tracks.
  uint32_t open(TrackRecord record);
  /// Closes a track, which then no longer counts against the limit.
  void close(uint32_t track, Nanos time);
  /// Whether there is room for an optional track. The last tracks under the limit are reserved for essential uses.
  [[nodiscard]] bool has_spare_tracks() const;
  /// The value of `TrackRecord::subject` that refers to the thread.
  [[nodiscard]] uint32_t subject(TrackIndex thread) const { return writer.track_at(thread).id + 1; }

  [[nodiscard]] NameId name_of(const Step& step) const { return dictionary_.label(step.label).name; }
  [[nodiscard]] const std::string& text(NameId name) const { return dictionary_.text(name); }
  [[nodiscard]] const std::string& unit_of(const Step& step) const {
    return text(dictionary_.site(dictionary_.label(step.label).site).unit);
  }

  TrackWriter& writer;
  bool is_partial = false;     // some of the program's events were lost or dropped
  bool is_summarized = false;  // a summary has said what still holds after the latest gap

 private:
  void add(Symbol symbol, Nanos time, int64_t number, Buffer& text);

  const Dictionary& dictionary_ = writer.dictionary();
  uint32_t track_ = 0;
  uint32_t opened_ = 0;
  size_t waiting_attribute_bytes_ = 0;
  std::map<const char*, std::set<std::string, std::less<>>> noted_limits_;
};

}  // namespace kymo::derive

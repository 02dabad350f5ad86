#pragma once

#include <map>
#include <set>

#include "client/derive/step.hpp"
#include "client/derive/track_writer.hpp"

namespace kymo::derive {

/// What the parts that follow one stream's steps share: its writer, its links and repairs, and a bound on its tracks.
class CorrelationContext {
 public:
  explicit CorrelationContext(TrackWriter& track_writer) : writer(track_writer) {}

  void link(const CausalLink& link);
  void repair(Problem problem, TrackIndex thread, Nanos time);
  void repair(Problem problem, const Step& step) { repair(problem, step.thread, step.time); }
  /// For what a missed event would explain.
  void suspect(Problem problem, const Step& step) {
    if (!is_partial) repair(problem, step);
  }

  /// Warns that a limit was reached. `what` is a constant with {} for the name; it is said once for each of a few
  /// names.
  void note_limit(const char* what, std::string_view name);

  /// Returns the track's id; or 0 if there are too many, with a warning.
  uint32_t open(TrackRecord record);
  /// The track then no longer counts against the limit.
  void close(uint32_t track, Nanos time);
  /// Whether there is room for a track that could be done without. The last tracks are kept for those that cannot.
  [[nodiscard]] bool has_spare_tracks() const;
  /// As a TrackRecord's subject.
  [[nodiscard]] uint32_t subject(TrackIndex thread) const { return writer.track_at(thread).id + 1; }

  [[nodiscard]] NameId name_of(const Step& step) const { return dictionary_.label(step.label).name; }
  [[nodiscard]] const std::string& text(NameId name) const { return dictionary_.text(name); }
  [[nodiscard]] const std::string& unit_of(const Step& step) const {
    return text(dictionary_.site(dictionary_.label(step.label).site).unit);
  }

  TrackWriter& writer;
  bool is_partial = false;  // the program has done things that the stream lacks

 private:
  void add(Symbol symbol, Nanos time, int64_t number, Buffer& text);

  const Dictionary& dictionary_ = writer.dictionary();
  uint32_t track_ = 0;
  uint32_t opened_ = 0;
  std::map<const char*, std::set<std::string, std::less<>>> noted_limits_;
};

}  // namespace kymo::derive

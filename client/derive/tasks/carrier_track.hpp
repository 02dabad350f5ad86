#pragma once

#include "client/derive/correlation_context.hpp"

namespace kymo::derive {

/// What it takes to begin a copy of a task's zone.
struct CopiedZone {
  Symbol begin = 0;  // without kInTask
  LabelId label = kNoLabel;
  uint32_t color = 0;  // the colour that the zone got at run time, or 0
};

/// Writes one thread's `carrier` track: a zone for each run of a task, and under it copies of the task's zones.
///
/// The zones that are open when a task is entered are begun again in each run, so the levels and the bytes of names
/// that are copied are limited. A zone past a limit is left out, with all that it contains. In the functions below,
/// `depth` is the zone's depth in its task, where the task itself has depth 0.
class CarrierTrack {
 public:
  /// Begins a run of the task on the track `task_row`, whose outermost zone is `task`.
  void enter(CorrelationContext& context, const Step& step, uint32_t task_row, const CopiedZone& task);
  /// Begins the copy of a zone that was open before the run. Returns false if the zone is past a limit.
  bool reopen(CorrelationContext& context, size_t depth, const CopiedZone& zone, Nanos time);
  void begin(CorrelationContext& context, size_t depth, Symbol symbol, std::string_view name, Nanos time);
  void set_color(CorrelationContext& context, size_t depth, uint32_t color, Nanos time) const;
  /// Ends the copies at `depth` and below. With 0, this ends the run.
  void end(CorrelationContext& context, size_t depth, Nanos time);
  /// Stops the run and its copies as unfinished.
  void cut(CorrelationContext& context, Nanos time);
  /// The thread has ended.
  void close(CorrelationContext& context, Nanos time) const;

 private:
  uint32_t track_ = 0;  // 0 before the first run, or if no track was left
  size_t open_ = 0;     // how many of the task's open zones have a copy, from the outermost on
  size_t reopened_bytes_ = 0;
};

}  // namespace kymo::derive

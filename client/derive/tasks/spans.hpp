// Pairs spans' begins and ends, and writes each span as a zone with its id as a number.
#pragma once

#include <map>
#include <set>

#include "client/derive/overlap_rows.hpp"

namespace kymo::derive {

/// A span usually gets a row when it begins. When all rows of its name are taken, it waits in a table and is written
/// when it ends, so it is still counted with its whole length.
class Spans {
 public:
  explicit Spans(CorrelationContext& context) : context_(context) {}

  bool take(const Step& step, RepairPolicy policy);
  bool take_attribute(const Step& step, RepairPolicy policy);
  [[nodiscard]] bool is_open(const NamedId& key) const { return open_.contains(key) || waiting_.contains(key); }
  /// Announces a step from a summary. A summary has only the latest event of each id, so until `time` an end may belong
  /// to another span than the one that seems open. That span stays unfinished.
  void expect_from_summary(const NamedId& key, Nanos time) { expected_[key] = time; }
  /// Leaves all other open spans unfinished at `time`, because they may have ended unseen after that.
  void cut_except(const std::set<NamedId>& kept, Nanos time);
  /// Writes the spans that have no row and are still open.
  void end(Nanos time);

 private:
  struct Rows {
    OverlapRows overlap_rows;
    std::multimap<Nanos, uint32_t> late;  // the tracks for spans without a row, by the end of each track's last span
    uint32_t overflow = 0;                // the track with kOverflowUnit
  };
  struct Waiting {
    Nanos time = 0;  // when the span began
    uint32_t site = 0;
    WaitingAttributes attributes;
  };

  void begin(const NamedId& key, const Step& step);
  /// Writes a span that had no row. `how` is `end`, or `cut` for a span that stays unfinished.
  void write_late(const NamedId& key, const Waiting& span, EventKind how, Nanos time);
  /// Returns a track that has been free since `begin`, and reserves it until `end`. Returns 0 if there is none.
  uint32_t late_row(NameId name, Nanos begin, Nanos end);

  CorrelationContext& context_;
  std::unordered_map<NameId, Rows> rows_;
  std::unordered_map<NamedId, uint32_t, NamedId::Hash> open_;  // the row of each open span
  std::unordered_map<NamedId, Waiting, NamedId::Hash> waiting_;
  std::unordered_map<NamedId, Nanos, NamedId::Hash> expected_;
};

}  // namespace kymo::derive

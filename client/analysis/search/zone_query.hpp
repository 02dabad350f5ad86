// The conditions that Find puts on zones, and their parser.
#pragma once

#include <array>
#include <cstdint>

#include "client/analysis/attributes/condition.hpp"
#include "client/analysis/search/pattern.hpp"
#include "common/base/time.hpp"

namespace kymo::analysis {

/// A closed interval of numbers.
struct Bounds {
  int64_t least = INT64_MIN;
  int64_t most = INT64_MAX;

  [[nodiscard]] bool contains(int64_t number) const { return least <= number && number <= most; }
  bool operator==(const Bounds&) const = default;
};

/// Which of a zone's times is meant. Its period is the time since the last zone of its name began in the thread, or
/// in the tasks of that name; as in the statistics, a recursive call has none, and time in a queue is not self time.
enum class Timing : uint8_t { length, self, cpu, period };

/// Which zones are wanted. A zone must meet every part.
struct ZoneQuery {
  Pattern name;
  Bounds duration;
  std::optional<Bounds> value;  // must hold a number that is attached to the zone
  Pattern text;                 // must match a text that is attached to the zone
  Pattern thread;
  Timing timing = Timing::length;  // which time `duration` bounds
  std::vector<Condition> conditions;

  // The following only narrow a query: `is_empty` ignores them.
  std::optional<std::string> task;
  std::optional<uint32_t> core;  // the zone ran on this core at some time
  Nanos until = kEndOfTime;      // with a core: the zone began before this

  [[nodiscard]] bool needs_schedule() const { return core || timing == Timing::cpu; }
  /// Whether a ZoneTimer is needed. If not, a zone's name and length decide, and a node's table has both.
  [[nodiscard]] bool needs_timer() const { return core || timing != Timing::length; }
  [[nodiscard]] bool needs_details() const { return value || !text.is_empty() || !conditions.empty(); }
  [[nodiscard]] bool goes_by_name() const { return duration == Bounds{} && !needs_details() && !core; }
  [[nodiscard]] bool is_empty() const {
    return name.is_empty() && thread.is_empty() && duration == Bounds{} && !needs_details();
  }
  bool operator==(const ZoneQuery&) const = default;
};

/// "tenant=acme and duration>5ms", for a title. It is safe to print.
std::string title_of(const ZoneQuery& query);

/// A query as it is typed. Numbers are ">2ms", "<=10", "1ms..5ms" or "=7"; a bare duration is the least, and a bare
/// value is exact.
struct ZoneQueryForm {
  enum Field { kName, kDuration, kValue, kText, kThread, kWhere, kFields };

  std::array<std::string, kFields> fields;
  bool uses_expressions = false;
  Timing timing = Timing::length;
  std::array<std::string, kFields> errors;  // of the last `read`

  /// Parses the fields. Returns nullopt, and sets `errors`, if any field is invalid.
  std::optional<ZoneQuery> read();
};

}  // namespace kymo::analysis

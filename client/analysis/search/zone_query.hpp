#pragma once

#include <array>
#include <cstdint>

#include "client/analysis/search/pattern.hpp"
#include "common/base/time.hpp"

namespace kymo::analysis {

/// Both ends belong to it.
struct Bounds {
  int64_t least = INT64_MIN;
  int64_t most = INT64_MAX;

  [[nodiscard]] bool contains(int64_t number) const { return least <= number && number <= most; }
  bool operator==(const Bounds&) const = default;
};

/// Which of a zone's times is meant. Its period is the time since the last zone of its name began in the thread; as in
/// the statistics, a recursive call has none.
enum class Timing : uint8_t { length, self, cpu, period };

/// Which zones are wanted. A zone must meet every part.
struct ZoneQuery {
  Pattern name;
  Bounds duration;
  std::optional<Bounds> value;  // of any number that is attached to it
  Pattern text;                 // the same for texts
  Pattern thread;
  Timing timing = Timing::length;  // that `duration` bounds

  // These narrow a query, but do not make one.
  std::optional<std::string> task;
  std::optional<uint32_t> core;  // on which it ran at some time
  Nanos until = kEndOfTime;      // with a core: it began before this

  [[nodiscard]] bool needs_schedule() const { return core || timing == Timing::cpu; }
  /// False if its name and length say whether a zone is in time, which a node's table has.
  [[nodiscard]] bool needs_timer() const { return core || timing != Timing::length; }
  [[nodiscard]] bool needs_details() const { return value || !text.is_empty(); }
  [[nodiscard]] bool goes_by_name() const { return duration == Bounds{} && !needs_details() && !core; }
  [[nodiscard]] bool is_empty() const {
    return name.is_empty() && thread.is_empty() && duration == Bounds{} && !needs_details();
  }
  bool operator==(const ZoneQuery&) const = default;
};

/// A query as it is typed. Numbers are ">2ms", "<=10", "1ms..5ms" or "=7"; a bare duration is the least, and a bare
/// value is exact.
struct ZoneQueryForm {
  enum Field { kName, kDuration, kValue, kText, kThread, kFields };

  std::array<std::string, kFields> fields;
  bool uses_expressions = false;
  Timing timing = Timing::length;
  std::array<std::string, kFields> errors;  // of the last `read`

  /// None if any field is wrong.
  std::optional<ZoneQuery> read();
};

}  // namespace kymo::analysis

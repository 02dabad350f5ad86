#pragma once

#include <array>
#include <cstdint>

#include "client/analysis/pattern.hpp"

namespace kymo {

/// Both ends belong to it.
struct Bounds {
  int64_t least = INT64_MIN;
  int64_t most = INT64_MAX;

  [[nodiscard]] bool contains(int64_t number) const { return least <= number && number <= most; }
  bool operator==(const Bounds&) const = default;
};

/// Which zones are wanted. A zone must meet every part.
struct ZoneQuery {
  Pattern name;
  Bounds duration;
  std::optional<Bounds> value;  // of any number that is attached to it
  Pattern text;                 // the same for texts
  Pattern thread;

  [[nodiscard]] bool needs_details() const { return value || !text.is_empty(); }
  [[nodiscard]] bool goes_by_name() const { return duration == Bounds{} && !needs_details(); }
  [[nodiscard]] bool is_empty() const { return name.is_empty() && thread.is_empty() && goes_by_name(); }
  bool operator==(const ZoneQuery&) const = default;
};

/// A query as it is typed. Numbers are ">2ms", "<=10", "1ms..5ms" or "=7"; a bare duration is the least, and a bare
/// value is exact.
struct ZoneQueryForm {
  enum Field { kName, kDuration, kValue, kText, kThread, kFields };

  std::array<std::string, kFields> fields;
  bool uses_expressions = false;
  std::array<std::string, kFields> errors;  // of the last `read`

  /// None if any field is wrong.
  std::optional<ZoneQuery> read();
};

}  // namespace kymo

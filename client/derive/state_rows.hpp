#pragma once

#include <map>

#include "client/derive/correlation_context.hpp"

namespace kymo::derive {

/// Writes a variable's values as zones. One track has all values, and each of the first 64 also has a track of its own.
class StateRows {
 public:
  /// `kind` is stored as the track's unit.
  StateRows(CorrelationContext& context, const std::string& name, const std::string& kind, Nanos start)
      : context_(context),
        line_(context.open({.kind = TrackKind::state, .start = start, .name = name, .unit = kind})) {}

  /// Whether the variable is known to have got its value just then. If not, the stay has no known length.
  enum class Entry : bool { observed, unknown };

  /// Changes the value, unless it is the current value. `site` is where the value was set, or 0.
  void set(std::string_view value, bool is_neutral, uint32_t site, Nanos time, Entry entry = Entry::observed);
  /// Makes the value unknown from `time` on.
  void cut(Nanos time);
  [[nodiscard]] bool has_value() const { return value_.has_value(); }
  /// Finds or opens the value's own track. Rows are ordered by their first call. Returns 0 if no track is left.
  uint32_t row_for(std::string_view value, Nanos time);

 private:
  CorrelationContext& context_;
  uint32_t line_;
  std::optional<std::string> value_;
  Entry entry_ = Entry::observed;
  uint32_t row_ = 0;
  std::map<std::string, uint32_t, std::less<>> rows_;
};

}  // namespace kymo::derive

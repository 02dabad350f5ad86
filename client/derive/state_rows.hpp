#pragma once

#include <map>

#include "client/derive/correlation_context.hpp"

namespace kymo::derive {

/// A variable's values as zones: all in one flow line, and the first few each in a row of its own.
class StateRows {
 public:
  /// The `kind` is the track's unit.
  StateRows(CorrelationContext& context, const std::string& name, const std::string& kind, Nanos start)
      : context_(context),
        line_(context.open({.kind = TrackKind::state, .start = start, .name = name, .unit = kind})) {}

  /// The value that it has already changes nothing. `site` is where it was set, or 0.
  void set(std::string_view value, bool is_neutral, uint32_t site, Nanos time);
  /// Gives the value its row now, and so its place among them.
  uint32_t row_for(std::string_view value, Nanos time);

 private:
  CorrelationContext& context_;
  uint32_t line_;
  std::optional<std::string> value_;
  uint32_t row_ = 0;
  std::map<std::string, uint32_t, std::less<>> rows_;
};

}  // namespace kymo::derive

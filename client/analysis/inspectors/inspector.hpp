// Inspectors as people write them; docs/inspectors.md has the language.
#pragma once

#include <string>
#include <vector>

#include "client/analysis/search/pattern.hpp"
#include "common/base/time.hpp"

namespace kymo::analysis {

struct Trigger {
  enum class Kind { begin, end, state, above, below, message };

  Kind kind = Kind::begin;
  std::string name;
  std::string value;  // of a state
  double threshold = 0;
  Pattern pattern;

  bool operator==(const Trigger&) const = default;
};

struct Inspector {
  static constexpr size_t kAnyState = SIZE_MAX;

  struct Transition {
    size_t line = 0;
    size_t from = 0;
    size_t to = 0;
    size_t trigger = 0;
    Nanos after = 0;  // in place of a trigger
  };

  std::string name;
  std::vector<std::string> states;  // it starts in the first, which is the neutral one
  std::vector<Trigger> triggers;    // each once
  std::vector<Transition> transitions;
};

/// The error starts with the line's number.
Result<std::vector<Inspector>> parse_inspectors(std::string_view text);

/// Its contents as UTF-8, once they have been found right.
Result<std::string> read_inspectors(const std::string& path);

/// `more`, after those of `text` whose names it lacks. Both must be right.
std::string merge_inspectors(std::string_view text, std::string_view more);

}  // namespace kymo::analysis

// Inspector definitions and their parser. An inspector is a state machine that is driven by a capture's events;
// docs/inspectors.md has the language.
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
    Nanos after = 0;  // a time-out, in place of a trigger; or 0
  };

  std::string name;
  std::vector<std::string> states;  // the first is the initial and neutral state
  std::vector<Trigger> triggers;    // each once
  std::vector<Transition> transitions;
};

/// A text that is the same for two inspectors if they have one name and behave alike.
std::string signature_of(const Inspector& inspector);

/// Parses a text of inspectors. An error message starts with the line's number.
Result<std::vector<Inspector>> parse_inspectors(std::string_view text);

/// Returns the file's contents as UTF-8, after checking that they parse.
Result<std::string> read_inspectors(const std::string& path);

/// Returns the inspectors of `text` that `more` does not redefine, followed by `more`. Both texts must parse.
std::string merge_inspectors(std::string_view text, std::string_view more);

}  // namespace kymo::analysis

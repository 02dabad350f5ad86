// Inspector definitions and their parser. An inspector is a state machine that is driven by a capture's events;
// docs/inspectors.md has the language. The same text also defines the plots that are shown as tracks.
#pragma once

#include <string>
#include <vector>

#include "client/analysis/inspectors/plot_definition.hpp"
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

/// All that a text of inspectors defines.
struct InspectorText {
  std::vector<Inspector> inspectors;
  std::vector<PlotDefinition> plots;

  [[nodiscard]] bool empty() const { return inspectors.empty() && plots.empty(); }
};

/// Parses a text of inspectors. An error message starts with the line's number.
Result<InspectorText> parse_inspector_text(std::string_view text);
/// Like `parse_inspector_text`, but returns only the state machines.
Result<std::vector<Inspector>> parse_inspectors(std::string_view text);

/// Returns the file's contents as UTF-8, after checking that they parse.
Result<std::string> read_inspectors(const std::string& path);

/// Returns the inspectors and plots of `text` that `more` does not redefine, followed by `more`. Both texts must parse.
std::string merge_inspectors(std::string_view text, std::string_view more);

/// Returns `text` without the plot that has this title. A text that does not parse stays as it is.
std::string without_plot(std::string_view text, std::string_view title);

}  // namespace kymo::analysis

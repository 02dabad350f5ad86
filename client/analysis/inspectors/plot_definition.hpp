// The definition of a plot that is shown as a track. It is one line in the text of a capture's inspectors, and so is
// saved, undone and put into templates with those. docs/over-time.md has the syntax.
#pragma once

#include <string>
#include <vector>

#include "client/namespaces.hpp"
#include "common/base/time.hpp"

namespace kymo::analysis {

struct PlotDefinition {
  /// As `frames`: the first series of frames, unless one has this name.
  static constexpr std::string_view kFirstFrames = "frame";
  /// As `source`: spans, and not zones of the same name.
  static constexpr std::string_view kSpans = "spans";

  std::string name;
  bool is_sum = false;  // or else the length of each call
  // What a sum is taken over: intervals of this length, or if that is 0, these frames.
  Nanos interval = 0;
  std::string frames;
  bool is_cpu_time = false;
  std::string source;                // a sampled event, or kSpans; empty for zones
  std::vector<std::string> threads;  // by name; empty for all

  /// The track's name, which tells it apart from other plots: "BlendPose · per frame".
  [[nodiscard]] std::string title() const;
  /// The definition as a line of the inspectors' text, without its line break.
  [[nodiscard]] std::string line() const;

  bool operator==(const PlotDefinition&) const = default;
};

/// Replaces each \xNN by its byte. `line` writes such escapes for what a quoted word cannot hold.
std::string unescape_plot_word(std::string_view word);

}  // namespace kymo::analysis

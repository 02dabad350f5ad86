#pragma once

#include "client/record/target.hpp"

namespace kymo::viewer {

/// The launch dialog's fields, as they were last typed.
struct LaunchForm {
  enum class Mode { zones, sampling, both };

  bool wants_focus = false;
  std::string program;
  // These two are words, with quotes and backslashes as a shell has them. Nothing is expanded.
  std::string arguments;
  std::string environment;
  std::string folder;
  Mode mode = Mode::both;
  std::string rate = std::to_string(ObserveOptions::kUsualRate);
  ObserveOptions observe_options;
  Target preloading;      // only what it says of locks and memory
  std::string complaint;  // about the last try

  void fill_in(const Target& target);
  [[nodiscard]] Result<Target> read() const;
};

}  // namespace kymo::viewer

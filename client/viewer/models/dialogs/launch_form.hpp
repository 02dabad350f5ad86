// The launch dialog's fields.
#pragma once

#include "client/record/target.hpp"

namespace kymo::viewer {

/// The launch dialog's fields, as they were last typed.
struct LaunchForm {
  enum class Mode { zones, sampling, both };

  bool wants_focus = false;
  std::string program;
  // `arguments` and `environment` are lists of words, with a shell's quotes and backslashes. Nothing is expanded.
  std::string arguments;
  std::string environment;
  std::string folder;
  std::string ssh_host;  // empty for this machine
  Mode mode = Mode::both;
  std::string rate = std::to_string(ObserveOptions::kUsualRate);
  ObserveOptions observe_options;
  Target preloading;                // only its options for tracing locks, memory and the GPU are used
  bool takes_frame_images = false;  // only with the GPU
  std::string validation_error;     // why the last launch failed

  void fill_in(const Target& target);
  [[nodiscard]] Result<Target> read() const;
};

}  // namespace kymo::viewer

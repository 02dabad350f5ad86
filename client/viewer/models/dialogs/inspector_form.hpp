// The inspector dialog's fields.
#pragma once

#include <array>
#include <string>

#include "client/namespaces.hpp"

namespace kymo::viewer {

/// The state of the inspectors' dialog. Only `text` is run; the other fields help to write it.
struct InspectorForm {
  struct TriggerWords {
    const char* title;
    const char* words;
    const char* hint;
    bool needs_quotes;
  };
  static constexpr std::array<TriggerWords, 6> kTriggers{{{"zone begins", "on begin", "its name", true},
                                                          {"zone ends", "on end", "its name", true},
                                                          {"state", "on state", "phase = loading", false},
                                                          {"counter", "on counter", "queue > 100", false},
                                                          {"message", "on message", "a regular expression", true},
                                                          {"time-out", "after", "5ms", false}}};

  void open(const std::string& present);
  /// Brings `validation_error` up to date with the text.
  void check();
  void add_transition();
  void add_example();
  /// Adds the inspectors in the file at `path` to `text`.
  void load();

  bool wants_focus = false;
  std::string text;
  std::string validation_error;  // safe to print

  std::string from;
  std::string to;
  size_t trigger = 0;
  std::string subject;
  std::string path;
};

}  // namespace kymo::viewer

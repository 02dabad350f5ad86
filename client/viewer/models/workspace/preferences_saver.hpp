// Writes the preferences to their file when they have changed.
#pragma once

#include "client/viewer/models/workspace/notices.hpp"
#include "client/viewer/settings/preferences.hpp"

namespace kymo::viewer {

class PreferencesSaver {
 public:
  /// `saved` is what the file has now.
  PreferencesSaver(Preferences saved, Notices& notices) : saved_(std::move(saved)), notices_(notices) {}

  /// Saves at most once a second.
  void update(const Preferences& preferences) {
    if (now() >= next_save_) save(preferences);
  }
  /// A failure that repeats is reported once.
  void save(const Preferences& preferences);

 private:
  Preferences saved_;
  Notices& notices_;
  Nanos next_save_ = 0;
  std::string last_error_;
};

}  // namespace kymo::viewer

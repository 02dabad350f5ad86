#include "client/viewer/models/workspace/preferences_saver.hpp"

#include "client/viewer/settings/store.hpp"

namespace kymo::viewer {

void PreferencesSaver::save(const Preferences& preferences) {
  if (preferences == saved_) return;
  next_save_ = now() + kSecond;
  const Status status = save_preferences(std::exchange(saved_, preferences), preferences);
  if (std::exchange(last_error_, status.error().message) != status.error().message && !status.ok())
    notices_.fail(status.error());
}

}  // namespace kymo::viewer

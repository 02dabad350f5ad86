#include "client/timeline/track_choices.hpp"

namespace kymo {

bool TrackChoices::shows(TrackKind kind) const {
  if (kind == TrackKind::thread || kind == TrackKind::core) return shows_code;
  if (kind == TrackKind::frames || kind == TrackKind::messages) return shows_auxiliary;
  return !is_chart(kind) || shows_data;
}

std::string expression_for(const TrackKey& key) {
  return "^" + escaped(key.name) + (key.kind == TrackKind::process || key.kind == TrackKind::other ? " \\(pid " : "$");
}

}  // namespace kymo

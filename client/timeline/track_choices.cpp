#include "client/timeline/track_choices.hpp"

namespace kymo {

bool TrackChoices::shows(TrackKind kind) const {
  if (kind == TrackKind::function) return true;
  if (kind == TrackKind::thread) return shows_code;
  return kind == TrackKind::counter ? shows_data : shows_auxiliary;
}

std::string expression_for(const TrackKey& key) {
  return "^" + escaped(key.name) + (key.kind == TrackKind::process ? " \\(pid " : "$");
}

}  // namespace kymo

#include "client/timeline/track_choices.hpp"

#include <re2/re2.h>

namespace kymo {

Result<TrackFilter> TrackFilter::compile(const std::string& pattern) {
  TrackFilter filter;
  if (pattern.empty()) return filter;
  filter.expression_ = std::make_shared<const RE2>(pattern, RE2::Quiet);
  if (!filter.expression_->ok()) return Error{filter.expression_->error()};
  return filter;
}

bool TrackFilter::matches(const std::string& title) const {
  return is_empty() || RE2::PartialMatch(title, *expression_);
}

bool TrackChoices::shows(TrackKind kind) const {
  if (kind == TrackKind::thread) return shows_code;
  return kind == TrackKind::counter ? shows_data : shows_auxiliary;
}

void flip(std::set<TrackId>& tracks, TrackId id) {
  if (tracks.erase(id) == 0) tracks.insert(id);
}

}  // namespace kymo

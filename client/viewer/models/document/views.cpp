#include "client/viewer/models/document/views.hpp"

namespace kymo::viewer {

Views::Views(Capture& capture, Loader& loader, bool live, int row_height)
    : capture_(capture),
      loader_(loader),
      live_(live),
      marks_(std::make_shared<Marks>(capture.snapshot()->annotations)) {
  if (const std::string text = capture.snapshot()->annotations.views; !text.empty()) {
    Result<SavedViews> saved = read_views(text);
    if (!saved.ok())
      error_ =
          "the views that were saved with the capture are damaged (" + saved.error().message + "), and are left out";
    for (size_t index = 0; saved.ok() && index < std::min(saved->views.size(), kMost); ++index)
      add(saved->views[index], index < saved->cursors.size() ? saved->cursors[index] : SavedCursor());
    if (saved.ok()) current_ = wanted_ = std::min(saved->current, kMost - 1);
  }
  if (all_.empty()) add({"Timeline", {.row_height = row_height}});
  saved_names_ = names();
}

SavedCursor Views::cursor_at(size_t index) const {
  return waiting_cursors_[index].value_or(cursor_of(*all_[index]));
}

void Views::add(const ViewState& state, const SavedCursor& cursor) {
  waiting_cursors_.push_back(cursor.is_empty() ? std::nullopt : std::optional(cursor));
  all_.push_back(std::make_unique<Timeline>(capture_, &loader_, live_, marks_));
  all_.back()->restore(state);
}

void Views::add() {
  if (all_.size() == kMost) return;
  const std::vector<std::string> taken = names();
  ViewState state = current().state();
  for (int number = 2; std::find(taken.begin(), taken.end(), state.name) != taken.end(); ++number)
    state.name = "Timeline " + std::to_string(number);
  wanted_ = all_.size();
  add(state);
}

bool Views::update() {
  const std::optional<size_t> closing = std::exchange(closing_, std::nullopt);
  if (closing && all_.size() > 1) {
    all_.erase(all_.begin() + static_cast<ptrdiff_t>(*closing));
    waiting_cursors_.erase(waiting_cursors_.begin() + static_cast<ptrdiff_t>(*closing));
    if (wanted_ > *closing || wanted_ == all_.size()) --wanted_;
  }
  const bool has_switched = std::exchange(current_, wanted_) != wanted_ || closing;
  // A view has no snapshot before its first update.
  std::optional<SavedCursor>& cursor = waiting_cursors_[current_];
  if (cursor && !has_switched && !current().scene().snapshot->streams.empty()) {
    restore_cursor(*cursor, current());
    cursor.reset();
  }
  return has_switched;
}

void Views::end_live() {
  live_ = false;
  for (const auto& view : all_) view->end_live();
}

std::vector<std::string> Views::names() const {
  std::vector<std::string> names;
  names.reserve(all_.size());
  for (const auto& view : all_) names.push_back(view->name);
  return names;
}

Annotations Views::annotations() const {
  SavedViews saved{{}, current_};
  for (size_t index = 0; index < all_.size(); ++index) {
    saved.views.push_back(all_[index]->state());
    saved.cursors.push_back(cursor_at(index));
  }
  Annotations annotations = marks_->now();
  annotations.views = views_text(saved);
  return annotations;
}

std::optional<SavedViews> Views::place() const {
  const SavedCursor cursor = cursor_at(current_);
  if (cursor.is_empty()) return std::nullopt;
  return SavedViews{{{.name = current().name, .range = current().state().range}}, 0, {cursor}};
}

void Views::return_to(const SavedViews& place) {
  const std::vector<std::string> all_names = names();
  const auto found = std::find(all_names.begin(), all_names.end(), place.views[0].name);
  if (found == all_names.end() || place.cursors.empty()) return;
  wanted_ = static_cast<size_t>(found - all_names.begin());
  ViewState state = all_[wanted_]->state();
  state.range = place.views[0].range;
  all_[wanted_]->restore(state);
  waiting_cursors_[wanted_] = place.cursors[0];
}

void Views::note_saved(const Annotations& saved) {
  marks_->note_saved(saved);
  saved_names_.clear();
  Result<SavedViews> views = read_views(saved.views);
  for (size_t index = 0; views.ok() && index < views->views.size(); ++index)
    saved_names_.push_back(views->views[index].name);
}

bool Views::is_saved() const {
  return marks_->is_saved() && names() == saved_names_;
}

}  // namespace kymo::viewer

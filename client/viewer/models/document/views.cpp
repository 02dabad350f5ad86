#include "client/viewer/models/document/views.hpp"

#include "client/viewer/settings/json.hpp"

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
      add(saved->views[index]);
    if (saved.ok()) current_ = wanted_ = std::min(saved->current, kMost - 1);
  }
  if (all_.empty()) add({"Timeline", {.row_height = row_height}});
  saved_names_ = names();
}

void Views::add(const ViewState& state) {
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
    if (wanted_ > *closing || wanted_ == all_.size()) --wanted_;
  }
  return std::exchange(current_, wanted_) != wanted_ || closing;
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
  for (const auto& view : all_) saved.views.push_back(view->state());
  Annotations annotations = marks_->now();
  annotations.views = views_text(saved);
  return annotations;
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

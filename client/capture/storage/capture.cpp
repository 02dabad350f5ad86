#include "client/capture/storage/capture.hpp"

namespace kymo::capture {

void Capture::publish(std::shared_ptr<const Snapshot> snapshot) {
  dictionary.name_functions();
  const std::lock_guard lock(mutex_);
  own_.swap(snapshot);
  combine();
}

void Capture::publish_inspectors(std::vector<std::shared_ptr<const Track>> tracks,
                                 std::vector<std::shared_ptr<const Series>> plots) {
  const std::lock_guard lock(mutex_);
  // A selection may still have the index of a removed track, so the list is padded and never shrinks.
  if (tracks.size() < inspectors_.size())
    tracks.resize(inspectors_.size(), std::make_shared<Track>(Track{.kind = TrackKind::charts}));
  inspectors_.swap(tracks);
  // The same holds for plots. Nothing lists the load of no process.
  if (plots.size() < plots_.size())
    plots.resize(plots_.size(), std::make_shared<Series>(Series{.kind = SeriesKind::load}));
  plots_.swap(plots);
  combine();
}

void Capture::combine() {
  snapshot_ = own_;
  if ((inspectors_.empty() && plots_.empty()) || own_->streams.empty()) return;
  const auto whole = std::make_shared<Snapshot>(*own_);
  whole->first_inspector = own_->tracks.size();
  for (const std::shared_ptr<const Track>& track : inspectors_) {
    const auto moved = std::make_shared<Track>(*track);
    if (moved->parent != kNoTrack) moved->parent = TrackIndex(moved->parent + whole->first_inspector);
    moved->process = own_->processes.empty() ? kNoProcess : ProcessIndex(0);
    whole->tracks.push_back(moved);
  }
  whole->first_plot = own_->series.size();
  for (const std::shared_ptr<const Series>& plot : plots_) {
    const auto placed = std::make_shared<Series>(*plot);
    if (placed->signal == Signal::plot && !own_->processes.empty()) placed->process = ProcessIndex(0);
    whole->series.push_back(placed);
  }
  snapshot_ = whole;
}

}  // namespace kymo::capture

#include "client/viewer/timeline/parts/picture_builder.hpp"

namespace kymo::viewer {
namespace {

constexpr Nanos kCandidateTimeout = 100 * kMillisecond;

}  // namespace

void PictureBuilder::set_paused(bool paused) {
  is_paused_ = paused;
  candidate_ = nullptr;
}

/// Listing thousands of tracks for each snapshot would take most of a live view's time. While no track is added, only
/// names and shares can be out of date, and for at most kListInterval.
bool PictureBuilder::can_keep_list() const {
  constexpr size_t kManyTracks = 1000;
  constexpr Nanos kListInterval = 3 * kSecond;
  const Snapshot& next = *candidate_;
  const Snapshot* shown = scene_.snapshot.get();
  const TrackChoices& choices = track_area_.choices();
  if (shown == nullptr || stale_.layout || choices.hides_idle || choices.context.kind == Context::Kind::unknown)
    return false;
  const auto counts = [](const Snapshot& each) {
    return std::tuple(each.tracks.size(), each.series.size(), each.processes.size(), each.first_inspector,
                      each.first_plot);
  };
  return next.tracks.size() + next.series.size() > kManyTracks && counts(next) == counts(*shown) &&
         next.end < listed_until_ + kListInterval &&
         std::ranges::count(next.streams, Ending::none, &Stream::ending) != 0;
}

std::shared_ptr<const Snapshot> PictureBuilder::adopt_snapshot() {
  if (candidate_ == nullptr && !is_paused_ && contexts_.capture.snapshot() != scene_.snapshot) {
    candidate_ = contexts_.capture.snapshot();
    candidate_since_ = now();
  }
  if (candidate_ == nullptr) return nullptr;

  Reader reader = contexts_.make_reader();
  Reader measuring = contexts_.make_reader();
  const TimeView view = viewport_.view_for(*candidate_);
  stale_.layout |= track_area_.measure(measuring, *candidate_);
  const bool keeps_list = can_keep_list();
  Layout layout =
      keeps_list ? track_area_.same_tracks_in(*candidate_) : track_area_.layout_for(reader, *candidate_, view);
  DisplayList kept = make_kept_list(contexts_.make(reader, *candidate_, layout, view));
  DisplayList list = make_display_list(contexts_.make(reader, *candidate_, layout, view));
  // Keep the old snapshot until the new one is loaded, or until the timeout, so that new data does not flicker.
  if (reader.misses() != 0 && !track_area_.layout().tracks.empty() && now() - candidate_since_ < kCandidateTimeout)
    return nullptr;

  if (!keeps_list) listed_until_ = candidate_->end;
  std::shared_ptr<const Snapshot> previous = std::exchange(scene_.snapshot, std::exchange(candidate_, nullptr));
  scene_.list = std::move(list);
  scene_.kept = std::move(kept);
  viewport_.adopt(view);
  stale_.picture = false;
  track_area_.adopt(std::move(layout));
  stale_.picture |= fit_tracks(measuring) || reader.misses() + measuring.misses() != 0;
  stale_.foreground = stale_.readout = stale_.overview = true;
  return previous;
}

void PictureBuilder::rebuild() {
  Reader reader = contexts_.make_reader();
  viewport_.adopt(viewport_.view_for(*scene_.snapshot));
  Reader measuring = contexts_.make_reader();
  if (track_area_.measure(measuring, *scene_.snapshot) || stale_.layout || track_area_.choices().hides_idle)
    track_area_.adopt(track_area_.layout_for(reader, *scene_.snapshot, viewport_.view()));
  fit_tracks(measuring);
  scene_.kept = make_kept_list(contexts_.make(reader));
  scene_.list = make_display_list(contexts_.make(reader));
  stale_.picture = reader.misses() + measuring.misses() != 0;
  stale_.foreground = true;
}

bool PictureBuilder::fit_tracks(Reader& reader) {
  const std::optional<Cursor::Pointer> pointer = cursor_.pointer();
  return track_area_.fit(reader, viewport_.view(), viewport_.is_following(), pointer ? pointer->y : 0);
}

}  // namespace kymo::viewer

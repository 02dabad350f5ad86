// Benchmarks whether threads and counters that are out of view add to a frame's cost.
#include <fmt/core.h>

#include "client/analysis/scope.hpp"
#include "client/analysis/units.hpp"
#include "tests/bench/parts.hpp"
#include "tests/bench/picture.hpp"
#include "tests/support/queries.hpp"

namespace kymo::bench {
namespace {

using namespace kymo::test;

/// A capture with only the threads that the view shows.
std::shared_ptr<Capture> visible_part(const std::string& path, const DisplayList& list) {
  std::shared_ptr<Capture> capture = must_open(path);
  auto snapshot = std::make_shared<Snapshot>(*capture->snapshot());
  IndexedVector<TrackIndex, std::optional<TrackIndex>> new_indices(snapshot->tracks.size());
  IndexedVector<TrackIndex, std::shared_ptr<const Track>> threads;
  for (const TrackHeader& header : list.headers) {
    if (header.id.kind != DisplayKind::zones) continue;
    const auto copy = [&](TrackIndex track_index, TrackIndex schedule) {
      auto thread = std::make_shared<Track>(*snapshot->tracks[track_index]);
      thread->schedule = schedule;
      new_indices[track_index] = threads.next_index();
      threads.push_back(thread);
    };
    const TrackIndex schedule = snapshot->tracks[header.id.track_index()]->schedule;
    const bool has_another = schedule != kNoTrack && schedule != header.id.track_index();
    const TrackIndex moved = schedule != kNoTrack ? TrackIndex(threads.size() + (has_another ? 1 : 0)) : kNoTrack;
    copy(header.id.track_index(), moved);
    if (has_another) copy(schedule, moved);
  }
  IndexedVector<SeriesIndex, std::shared_ptr<const Series>> all;
  for (const auto& series : snapshot->series) {
    if (series->kind == SeriesKind::counter || (belongs_to_thread(series->kind) && !new_indices[series->track]))
      continue;
    auto copy = std::make_shared<Series>(*series);
    if (belongs_to_thread(series->kind)) copy->track = *new_indices[series->track];
    all.push_back(copy);
  }
  snapshot->tracks = threads;
  snapshot->series = all;
  capture->publish(snapshot);
  return capture;
}

}  // namespace

void measure_threads(const std::string& path, Results& results) {
  constexpr int kThreads = 5000;
  const Outcome outcome = test::kymo({"record", "-o", path, "--", built("kymo-subject"), "many-tracks",
                                      std::to_string(kThreads), std::to_string(kManyZones / kThreads / 2)});
  if (outcome.status != 0 || info(path).zones < kManyZones)
    throw std::runtime_error("the threads were not recorded: " + outcome.errors);

  Picture picture;
  const std::shared_ptr<Capture> capture = must_open(path);
  Timeline all(*capture, nullptr, false);
  picture.prepare(all);
  const std::shared_ptr<Capture> part = visible_part(path, all.scene().list);
  Timeline visible(*part, nullptr, false);
  picture.prepare(visible);

  // The views are of a time at which the first thread is at work. Each is drawn once before it is timed.
  const std::vector<NodeRef>& roots = part->snapshot()->tracks.at(TrackIndex(0))->roots;
  double worst = 0;
  for (Nanos span = capture->snapshot()->end - capture->snapshot()->begin; span > kMicrosecond; span /= 8) {
    std::array<Samples, 2> costs;
    const Nanos from = (roots.front().begin + roots.back().end - span) / 2;
    for (int round = 0; round < 20 * kRounds; ++round) {
      Timeline& timeline = round % 2 == 0 ? all : visible;
      const Nanos start = now();
      timeline.show({from, from + span}, 0);
      timeline.scrub(900 + round / 2 % 2);
      picture.draw(timeline);
      if (round >= 4) costs[round % 2].values.push_back(static_cast<double>(now() - start));
    }
    if (all.scene().list.strips.size() != visible.scene().list.strips.size())
      throw std::runtime_error("the pictures differ");
    worst = std::max(worst, costs[0].median() / costs[1].median());
    Results::figure(fmt::format("  {} in view: all, and the {} visible, ms", format_time(span),
                                Scope::everything(*part->snapshot()).tracks.size()),
                    fmt::format("{:6.2f} {:6.2f}", costs[0].median() / kMillisecond, costs[1].median() / kMillisecond));
  }
  results.goal("All over the visible ones, at the worst zoom", worst, 1.1, "times");
  play_script(picture, *capture, "Its threads, panned and zoomed", true, results);
  play_script(picture, *capture, "Its counters, panned and zoomed", false, results);
}

}  // namespace kymo::bench

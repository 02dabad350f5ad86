#include "client/viewer/models/plots/plot_tracks.hpp"

#include "client/analysis/inspectors/inspector.hpp"
#include "client/capture/model/text.hpp"

namespace kymo::viewer {
namespace {

TrackKey key_of_plot(const std::string& title) {
  return {DisplayKind::counter, printable(title)};
}

}  // namespace

PlotDefinition definition_of_plot(const PlotSubject& subject, NameId event, const ScopeChoice& choice,
                                  const Snapshot& snapshot, const Dictionary& dictionary) {
  PlotDefinition definition{dictionary.text(subject.name), subject.sums.has_value()};
  if (subject.sums && subject.sums->frames != kNoSeries) {
    definition.frames = dictionary.text(snapshot.series[subject.sums->frames]->name);
  } else if (subject.sums) {
    // A plot that is zoomed in has shorter intervals than a track of the whole capture can have.
    constexpr double kMostIntervals = 100'000;
    definition.interval = std::max({subject.sums->interval, kMillisecond,
                                    round_step(static_cast<double>(snapshot.end - snapshot.begin) / kMostIntervals)});
  }
  definition.source = subject.prefers_spans ? std::string(PlotDefinition::kSpans) : dictionary.text(event);
  if (subject.prefers_spans) return definition;  // they belong to no thread
  definition.is_cpu_time = choice.is_cpu_time;
  std::set<std::string> threads;
  for (const TrackIndex track_index : choice.tracks.value_or(std::set<TrackIndex>()))
    threads.insert(snapshot.tracks[track_index]->name);
  definition.threads.assign(threads.begin(), threads.end());
  return definition;
}

std::optional<std::string> find_plot_track(std::string_view inspectors, PlotDefinition definition) {
  Result<InspectorText> all = parse_inspector_text(inspectors);
  if (!all.ok()) return std::nullopt;
  for (const PlotDefinition& each : all->plots) {
    if (definition.interval != 0 && each.interval != 0) definition.interval = each.interval;
    if (each == definition) return each.title();
  }
  return std::nullopt;
}

Status add_plot_track(Timeline& timeline, const PlotDefinition& definition) {
  std::string text = timeline.marks().now().inspectors;
  if (!text.empty() && text.back() != '\n') text += '\n';
  text += definition.line() + "\n";
  if (const Result<InspectorText> all = parse_inspector_text(text); !all.ok()) return all.error();
  timeline.marks().set_inspectors(std::move(text));
  timeline.edit_tracks().kept.insert(key_of_plot(definition.title()));
  timeline.edit_tracks().hidden.erase(key_of_plot(definition.title()));
  return {};
}

void remove_plot_track(Timeline& timeline, const std::string& title) {
  // Its place on top stays in the view's choices, so that undoing brings it back there.
  timeline.marks().set_inspectors(without_plot(timeline.marks().now().inspectors, title));
}

std::optional<std::string> plot_in_track(const Snapshot& snapshot, const Dictionary& dictionary, TrackId track) {
  if (track.kind != DisplayKind::counter || track.series_index() >= snapshot.series.size()) return std::nullopt;
  const Series& series = *snapshot.series[track.series_index()];
  return series.signal == Signal::plot ? std::optional(dictionary.text(series.name)) : std::nullopt;
}

}  // namespace kymo::viewer

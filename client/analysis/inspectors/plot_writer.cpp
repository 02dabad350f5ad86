#include "client/analysis/inspectors/plot_writer.hpp"

#include <fmt/core.h>

#include <cmath>

#include "client/analysis/cut_window.hpp"
#include "client/analysis/units.hpp"
#include "client/analysis/zones/frame_report.hpp"
#include "client/capture/model/text.hpp"

namespace kymo::analysis {
namespace {

std::optional<Slicing> slicing_for(const PlotDefinition& definition, const Snapshot& snapshot,
                                   const Dictionary& dictionary) {
  if (definition.interval != 0) return Slicing{.interval = definition.interval};
  const std::vector<SeriesIndex> all = frame_series(snapshot);
  for (const SeriesIndex frames : all) {
    if (dictionary.text(snapshot.series[frames]->name) == definition.frames) return Slicing{frames};
  }
  if (all.empty() || definition.frames != PlotDefinition::kFirstFrames) return std::nullopt;
  return Slicing{all[0]};
}

}  // namespace

PlotWriter::PlotWriter(Capture& capture, PlotDefinition definition, Limits limits)
    : capture_(capture), definition_(std::move(definition)), limits_(limits) {}

std::optional<PlotSource> PlotWriter::source_in(Reader& reader, const Snapshot& snapshot) const {
  const Dictionary& dictionary = reader.dictionary();
  const bool is_of_spans = definition_.source == PlotDefinition::kSpans;
  const std::optional<NameId> name = dictionary.find_name(definition_.name);
  const std::optional<NameId> event =
      is_of_spans || definition_.source.empty() ? NameId{0} : dictionary.find_name(definition_.source);
  const std::optional<Slicing> sums =
      definition_.is_sum ? slicing_for(definition_, snapshot, dictionary) : std::nullopt;
  if (!name || !event || sums.has_value() != definition_.is_sum) return std::nullopt;

  Scope scope = Scope::everything(snapshot, *event);
  scope.range = window_of(snapshot);
  if (definition_.is_cpu_time) scope.state = capture_.dictionary.add_name(name_of_state(RunState::running));
  if (const std::vector<std::string>& names = definition_.threads; !names.empty()) {
    std::vector<TrackIndex> threads;
    for (const TrackIndex track_index : snapshot.tracks.indices()) {
      const Track& track = *snapshot.tracks[track_index];
      if ((track.traits().is_thread || track.traits().has_own_zones) &&
          std::find(names.begin(), names.end(), track.name) != names.end())
        threads.push_back(track_index);
    }
    scope.tracks = tracks_of(snapshot, threads, *event);
  }
  if (scope.tracks.empty() && (*event != 0 || !definition_.threads.empty())) return std::nullopt;
  return PlotSource(reader, snapshot, scope, {*name, is_of_spans, sums});
}

bool PlotWriter::advance(Reader& reader, const Snapshot& snapshot, Nanos until, const OnProgress& on_progress) {
  // Samples and schedules come from an observer, which may be behind the program's own events.
  constexpr Nanos kObserverDelay = 2 * kSecond;
  const bool is_live = std::any_of(snapshot.streams.begin(), snapshot.streams.end(),
                                   [](const Stream& stream) { return stream.ending == Ending::none; });
  const bool is_observed =
      definition_.is_cpu_time || (!definition_.source.empty() && definition_.source != PlotDefinition::kSpans);
  if (is_live && is_observed) until = std::min(until, snapshot.end - kObserverDelay);

  const std::optional<PlotSource> source = source_in(reader, snapshot);
  if (!source) return true;
  if (!indexer_) {
    Series series{.signal = Signal::plot};
    series.name = capture_.dictionary.add_name(definition_.title());
    series.family = source->subject().name;
    series.unit = capture_.dictionary.add_name(source->unit());
    indexer_.emplace(capture_.store.side_store(), std::move(series));
    time_ = snapshot.begin;
  }
  has_too_many_intervals_ =
      definition_.interval != 0 &&
      static_cast<uint64_t>(std::max<Nanos>(until - snapshot.begin, 0) / definition_.interval) > limits_.points;
  if (until <= time_ || has_too_many_intervals_) return true;
  return definition_.is_sum ? add_sums(*source, until, !is_live, on_progress) : add_calls(*source, until, on_progress);
}

/// Calls come track by track, so they are read in pieces of time that are small enough to sort.
bool PlotWriter::add_calls(const PlotSource& source, Nanos until, const OnProgress& on_progress) {
  const Nanos first = time_;
  const uint64_t all_calls = source.calls_by_index({kStartOfTime, until}).finished;
  calls_in_group_ = all_calls > limits_.points ? 2 * all_calls / limits_.points + 1 : 1;
  const uint64_t pieces = 2 * source.calls_by_index({first, until}).finished / limits_.calls_in_piece + 1;
  std::vector<std::pair<Nanos, int64_t>> calls;
  for (Nanos length = (until - first) / static_cast<Nanos>(pieces) + 1; time_ < until;) {
    const Range piece{time_, time_ + std::min(length, until - time_)};
    const auto fits = [&] { return calls.size() <= limits_.calls_in_piece || length == 1; };
    bool is_cancelled = false;
    const auto goes_on = [&](double done) {
      const double reached = to_double(piece.from - first) + done * to_double(piece.to - piece.from);
      is_cancelled = on_progress && !on_progress(reached / to_double(until - first));
      return !is_cancelled && fits();
    };
    const auto add = [&](const PlotPoint& point) {
      if (point.value != PlotPoint::kUnknown && piece.overlaps(point.span.to, point.span.to))
        calls.emplace_back(point.time, point.value);
    };
    calls.clear();
    // A call that ends exactly at a range's start does not overlap that range.
    const bool is_whole = source.visit({piece.from - 1, piece.to}, goes_on, add);
    if (is_cancelled) return false;
    if (!is_whole) {
      length = std::max<Nanos>(length / 4, 1);
      continue;
    }
    if (calls.size() < limits_.calls_in_piece / 4) length += std::min(length, until - piece.to);
    write_calls(calls);
    time_ = piece.to;
  }
  return true;
}

void PlotWriter::write_calls(std::vector<std::pair<Nanos, int64_t>>& calls) {
  std::sort(calls.begin(), calls.end());
  for (std::span rest(calls); !rest.empty();) {
    const auto group = rest.first(std::min<size_t>(calls_in_group_, rest.size()));
    const auto [shortest, longest] = std::minmax_element(
        group.begin(), group.end(), [](const auto& left, const auto& right) { return left.second < right.second; });
    for (auto call = group.begin(); call != group.end(); ++call) {
      if (call == shortest || call == longest) indexer_->add({call->first, call->second, kNoTrack});
    }
    rest = rest.subspan(group.size());
    has_points_ = true;
  }
}

bool PlotWriter::add_sums(const PlotSource& source, Nanos until, bool is_final, const OnProgress& on_progress) {
  // A counter holds its value, so a time without a sum gets a value that is not drawn.
  const auto add_hole = [&](Nanos time) { indexer_->add({time, pack_real(NAN), kNoTrack, true}); };
  const auto add = [&](const PlotPoint& point) {
    // The last interval of a live capture is cut short by the capture's end, and will grow.
    const bool may_grow = !is_final && point.span.to - point.span.from < definition_.interval;
    if (point.span.to >= until || point.span.from < last_slice_end_ || may_grow) return;
    if (last_slice_end_ != kStartOfTime && point.span.from != last_slice_end_) add_hole(last_slice_end_);
    if (point.value == PlotPoint::kUnknown) add_hole(point.time);
    if (point.value != PlotPoint::kUnknown) indexer_->add({point.time, point.value, kNoTrack});
    has_points_ |= point.value > 0;
    time_ = last_slice_end_ = point.span.to;
  };
  return source.visit({time_, until}, on_progress, add);
}

std::string PlotWriter::caution() const {
  const std::string start = "the plot '" + printable(definition_.title()) + "' ";
  if (has_too_many_intervals_) return start + "needs a longer interval for a capture of this length";
  if (!has_points_)
    return start + "is empty: the capture has no such calls" + (definition_.frames.empty() ? "" : " in frames");
  if (calls_in_group_ == 1) return {};
  return start + fmt::format("has only the shortest and the longest of every {} calls", format_count(calls_in_group_));
}

}  // namespace kymo::analysis

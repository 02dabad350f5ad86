#include "client/analysis/inspectors/inspection.hpp"

#include <fmt/core.h>

#include <deque>

#include "client/analysis/cut_window.hpp"
#include "client/analysis/inspectors/plot_writer.hpp"
#include "client/analysis/scope_walk.hpp"
#include "client/analysis/zones/point_lookup.hpp"
#include "client/capture/model/text.hpp"
#include "client/derive/state_rows.hpp"

namespace kymo::analysis {
namespace {

/// A trigger's occurrence.
struct Hit {
  /// Orders hits that have the same time.
  enum class Rank : uint8_t { end, begin, other, empty_end };

  Nanos time = 0;
  Rank rank = Rank::other;
  uint32_t trigger = 0;
  uint64_t message = 0;  // the message's number in the range, which groups its hits; or 0

  bool operator<(const Hit& other) const {
    return std::tuple(time, rank, message) < std::tuple(other.time, other.rank, other.message);
  }
};

/// Finds an inspector's hits in a range, unless there are too many to hold.
class HitCollector {
 public:
  HitCollector(Reader& reader, const Snapshot& snapshot, Range range)
      : reader_(reader), snapshot_(snapshot), range_(range) {}

  bool add(const Trigger& trigger, uint32_t number) {
    number_ = number;
    messages_ = 0;
    using enum Trigger::Kind;
    if (trigger.kind == begin || trigger.kind == end || trigger.kind == state) return add_zones(trigger);
    return std::all_of(snapshot_.series.begin(), snapshot_.series.end(),
                       [&](const auto& series) { return add_points(trigger, *series); });
  }

  std::vector<Hit> hits;

 private:
  [[nodiscard]] bool has_room() const {
    constexpr size_t kMostHits = size_t{1} << 20U;
    return hits.size() < kMostHits || range_.to - range_.from == 1;
  }

  void hit(Nanos time, Hit::Rank rank) {
    if (range_.overlaps(time, time)) hits.push_back({time, rank, number_, messages_});
  }

  bool add_zones(const Trigger& trigger) {
    const bool is_state = trigger.kind == Trigger::Kind::state;
    const std::optional<NameId> name = reader_.dictionary().find_name(is_state ? trigger.value : trigger.name);
    if (!name) return true;
    // Start 1 ns early, since a zone that ends exactly at a range's start does not overlap that range.
    Scope scope{{range_.from - 1, range_.to}};
    for (const TrackIndex track_index : snapshot_.tracks.indices()) {
      const Track& track = *snapshot_.tracks[track_index];
      if (track.kind == TrackKind::state ? is_state && track.name == trigger.name
                                         : !is_state && track.traits().has_listed_zones)
        scope.tracks.push_back(track_index);
    }
    const auto take = [&](TrackIndex, const FoundZone& zone, bool) {
      if (trigger.kind != Trigger::Kind::end) return hit(zone.begin, Hit::Rank::begin);
      if (!zone.unfinished) hit(zone.end, zone.begin != zone.end ? Hit::Rank::end : Hit::Rank::empty_end);
    };
    return visit_calls(
        reader_, snapshot_, scope, *name, [&](double) { return has_room(); }, take);
  }

  bool add_points(const Trigger& trigger, const Series& series) {
    const bool is_message = trigger.kind == Trigger::Kind::message;
    const bool is_counter = series.kind == SeriesKind::counter || series.kind == SeriesKind::chart;
    if (is_message ? series.kind != SeriesKind::messages
                   : !is_counter || reader_.dictionary().text(series.name) != trigger.name)
      return true;
    const auto is_beyond = [&](const Point& point) {
      return trigger.kind == Trigger::Kind::above ? point.value() > trigger.threshold
                                                  : point.value() < trigger.threshold;
    };
    const std::optional<Point> before = point_at(reader_, series, range_.from - 1);
    bool was_beyond = before && is_beyond(*before);
    std::vector<std::pair<Nanos, bool>> values;
    const bool is_whole = visit_points(reader_, series, range_, [&](std::span<const Point> points) {
      for (const Point& point : points) {
        if (!is_message) values.emplace_back(point.time, is_beyond(point));
        if (is_message) ++messages_;
        if (is_message && trigger.pattern.matches(point.text)) hit(point.time, Hit::Rank::other);
      }
      constexpr size_t kMostValues = size_t{1} << 21U;
      return has_room() && (values.size() < kMostValues || range_.to - range_.from == 1);
    });
    // Leaves overlap where several threads set one counter.
    std::stable_sort(values.begin(), values.end(),
                     [](const auto& left, const auto& right) { return left.first < right.first; });
    for (const auto& [time, beyond] : values) {
      if (!std::exchange(was_beyond, beyond) && beyond) hit(time, Hit::Rank::other);
    }
    return is_whole;
  }

  Reader& reader_;
  const Snapshot& snapshot_;
  Range range_;
  uint32_t number_ = 0;
  uint64_t messages_ = 0;  // how many messages the current trigger has looked at
};

class StateMachine {
 public:
  /// Without a `context`, the machine writes no tracks.
  StateMachine(const Inspector& definition, const Snapshot& snapshot, CorrelationContext* context)
      : inspector(definition), has_occurred(definition.triggers.size()), time(snapshot.begin) {
    const std::vector<InspectorStart>& starts = snapshot.annotations.inspector_starts;
    const auto saved = std::ranges::find(starts, signature_of(inspector), &InspectorStart::signature);
    is_resumed = saved != starts.end() && saved->state < inspector.states.size() && saved->since <= saved->entered &&
                 saved->entered <= snapshot.end;
    const InspectorStart start = is_resumed ? *saved : InspectorStart{{}, 0, time, time};
    if (context != nullptr) {
      rows_.emplace(*context, definition.name, "inspector", start.since);
      for (const std::string& state : inspector.states) rows_->row_for(state, start.since);
    }
    since_ = start.since;
    enter(start.state, start.since);
    enter(start.state, start.entered);
  }

  [[nodiscard]] InspectorStart standing() const {
    return {signature_of(inspector), static_cast<uint32_t>(state_), since_, entered_};
  }

  /// Returns false if it was cancelled.
  bool run(Reader& reader, const Snapshot& snapshot, Nanos until, const std::function<bool()>& after_piece) {
    for (Nanos length = until - time; time < until;) {
      const Range range{time, std::min(until, time + length)};
      HitCollector collector(reader, snapshot, range);
      bool fits = true;
      for (uint32_t index = 0; fits && index < inspector.triggers.size(); ++index)
        fits = collector.add(inspector.triggers[index], index);
      length = fits ? std::min(2 * length, until - time) : std::max<Nanos>(length / 8, 1);
      if (fits) {
        std::stable_sort(collector.hits.begin(), collector.hits.end());
        for (std::span<const Hit> rest = collector.hits; !rest.empty();) {
          size_t count = 1;
          while (rest[0].message != 0 && count < rest.size() && rest[count].message == rest[0].message) ++count;
          take(rest.first(count));
          rest = rest.subspan(count);
        }
        wait_until(time = range.to);
      }
      if (!after_piece()) return false;
    }
    return true;
  }

  const Inspector& inspector;
  std::vector<bool> has_occurred;  // by trigger
  Nanos time;                      // how far the machine has run
  bool is_resumed = false;         // from its state at the start of a cut

 private:
  [[nodiscard]] bool starts_here(const Inspector::Transition& each) const {
    return each.from == state_ || (each.from == Inspector::kAnyState && each.to != state_);
  }

  void enter(size_t state, Nanos when) {
    if (std::exchange(state_, state) != state) since_ = when;
    entered_ = when;
    if (rows_) rows_->set(inspector.states[state], state == 0, 0, when);
    deadline_ = kEndOfTime;
    for (const Inspector::Transition& each : inspector.transitions) {
      if (each.after == 0 || !starts_here(each) || when + each.after >= deadline_) continue;
      deadline_ = when + each.after;
      next_ = each.to;
    }
  }

  /// Takes the time-outs before `when`. An event at exactly the deadline is still in time.
  void wait_until(Nanos when) {
    while (deadline_ < when) enter(next_, deadline_);
  }

  /// Handles the hits of one event, which causes at most one transition.
  void take(std::span<const Hit> hits) {
    for (const Hit& hit : hits) has_occurred[hit.trigger] = true;
    wait_until(hits[0].time);
    for (const Inspector::Transition& each : inspector.transitions) {
      const auto fits = [&](const Hit& hit) { return hit.trigger == each.trigger; };
      if (each.after == 0 && starts_here(each) && std::any_of(hits.begin(), hits.end(), fits))
        return enter(each.to, hits[0].time);
    }
  }

  std::optional<StateRows> rows_;
  size_t state_ = 0;
  Nanos since_ = 0;
  Nanos entered_ = 0;
  Nanos deadline_ = kEndOfTime;
  size_t next_ = 0;
};

/// The time before which no more events are expected to arrive.
Nanos horizon_of(const Snapshot& snapshot) {
  constexpr Nanos kTimeout = 3 * kSecond;
  Nanos horizon = snapshot.end + 1;
  for (const Stream& stream : snapshot.streams) {
    if (stream.ending == Ending::none && stream.pid != 0)
      horizon = std::min(horizon, std::max(stream.settled, snapshot.end - kTimeout));
  }
  return horizon;
}

Status check_names(const std::vector<Inspector>& inspectors, const Snapshot& snapshot) {
  for (const auto& track : snapshot.tracks) {
    const auto has_track_name = [&](const Inspector& each) { return each.name == track->name; };
    if (track->kind == TrackKind::state && std::any_of(inspectors.begin(), inspectors.end(), has_track_name))
      return Error{"the inspector '" + printable(track->name) +
                   "' needs another name: the program has such a variable"};
  }
  return {};
}

}  // namespace

struct Inspection::Parts {
  Parts(Capture& inspected, std::vector<Inspector> all) : capture(inspected), inspectors(std::move(all)) {}

  /// Advances the results to `time`. The results are the tracks of a separate stream, in a separate index.
  void reach(Nanos time) {
    Buffer chunk;
    put_chunk(chunk, ChunkKind::progress, [&](Buffer& body) { body.put_int(time); });
    indexer.append(0, chunk.written());
  }

  Capture& capture;
  std::vector<Inspector> inspectors;
  Indexer indexer{capture.store.side_store(), capture.dictionary};
  BlockWriter scratch;
  TrackWriter writer{indexer, 0, scratch};
  CorrelationContext context{writer};
  std::deque<StateMachine> machines;
  std::deque<PlotWriter> plots;
  ResultTracks results;
  size_t results_written = 0;
  std::vector<std::shared_ptr<const Series>> result_counters;
};

Inspection::Inspection(Capture& capture, std::vector<Inspector> inspectors, const std::vector<PlotDefinition>& plots,
                       ResultTracks results)
    : parts_(std::make_unique<Parts>(capture, std::move(inspectors))) {
  parts_->results = std::move(results);
  for (const PlotDefinition& plot : plots) parts_->plots.emplace_back(capture, plot);
}

Inspection::~Inspection() = default;

Status Inspection::advance(const OnProgress& on_progress) {
  Parts& parts = *parts_;
  const std::shared_ptr<const Snapshot> snapshot = parts.capture.own_snapshot();
  const Nanos until = horizon_of(*snapshot);
  const auto steps = static_cast<double>(parts.inspectors.size() + parts.plots.size() + parts.results.size());
  if (steps == 0 || snapshot->streams.empty() || until <= snapshot->begin) {
    if (parts.machines.empty()) parts.capture.publish_inspectors({});
    return {};
  }
  if (Status status = check_names(parts.inspectors, *snapshot); !status.ok()) {
    parts.capture.publish_inspectors({});
    return status;
  }
  for (; parts.results_written < parts.results.size(); ++parts.results_written) {
    const ResultTrack& result = *parts.results[parts.results_written];
    result.is_counter ? parts.result_counters.push_back(result.write_counter(parts.capture))
                      : result.write_intervals(parts.context);
  }
  while (parts.machines.size() < parts.inspectors.size())
    parts.machines.emplace_back(parts.inspectors[parts.machines.size()], *snapshot, &parts.context);
  Reader reader(parts.capture);
  double done = 0;
  for (StateMachine& machine : parts.machines) {
    const auto after_piece = [&] {
      parts.writer.flush();
      const double share =
          static_cast<double>(machine.time - snapshot->begin) / static_cast<double>(until - snapshot->begin);
      return !on_progress || on_progress((done + share) / steps);
    };
    if (!machine.run(reader, *snapshot, until, after_piece)) return {};
    ++done;
  }
  std::vector<std::shared_ptr<const Series>> series;
  for (PlotWriter& plot : parts.plots) {
    if (!plot.advance(reader, *snapshot, until, part_of(on_progress, done / steps, (done + 1) / steps))) return {};
    if (std::shared_ptr<const Series> written = plot.series()) series.push_back(std::move(written));
    ++done;
  }
  series.insert(series.end(), parts.result_counters.begin(), parts.result_counters.end());
  if (!parts.machines.empty() || parts.results.size() != parts.result_counters.size()) parts.reach(until - 1);
  if (!parts.capture.store.side_store().status().ok()) return parts.capture.store.side_store().status();
  parts.capture.publish_inspectors(parts.indexer.snapshot()->tracks, std::move(series));
  return {};
}

std::vector<std::string> Inspection::cautions() const {
  std::vector<std::string> cautions;
  if (!std::ranges::all_of(parts_->machines, &StateMachine::is_resumed) &&
      window_of(*parts_->capture.own_snapshot()).from != kStartOfTime)
    cautions.emplace_back(
        "the capture is a cut, and inspectors that were not saved with it start in their first state where it begins");
  for (const StateMachine& machine : parts_->machines) {
    if (machine.is_resumed) continue;  // its triggers may have occurred outside the cut
    std::vector<bool> is_reported = machine.has_occurred;
    for (const Inspector::Transition& each : machine.inspector.transitions) {
      if (each.after != 0 || is_reported[each.trigger]) continue;
      is_reported[each.trigger] = true;
      const Trigger& trigger = machine.inspector.triggers[each.trigger];
      constexpr const char* kWords[] = {"no zone named '{}' begins",   "no zone named '{}' ends",
                                        "'{}' never has that value",   "'{}' never rises above that",
                                        "'{}' never falls below that", "no message matches '{}'"};
      cautions.push_back(fmt::format("the inspector '{}' waits in vain: ", printable(machine.inspector.name)) +
                         fmt::format(fmt::runtime(kWords[static_cast<size_t>(trigger.kind)]), printable(trigger.name)));
    }
  }
  for (const PlotWriter& plot : parts_->plots) {
    if (std::string caution = plot.caution(); !caution.empty()) cautions.push_back(std::move(caution));
  }
  return cautions;
}

std::optional<std::vector<InspectorStart>> inspector_starts(Capture& capture, std::string_view text, Nanos time,
                                                            const std::function<bool()>& should_continue) {
  std::vector<InspectorStart> starts;
  Result<std::vector<Inspector>> inspectors = parse_inspectors(text);
  if (!inspectors.ok()) return starts;
  const std::shared_ptr<const Snapshot> snapshot = capture.own_snapshot();
  Reader reader(capture);
  for (const Inspector& inspector : *inspectors) {
    StateMachine machine(inspector, *snapshot, nullptr);
    if (!machine.run(reader, *snapshot, time, should_continue)) return std::nullopt;
    starts.push_back(machine.standing());
  }
  return starts;
}

Result<std::vector<std::string>> inspect(Capture& capture, const std::vector<std::string>& paths,
                                         std::string_view more) {
  std::string text = merge_inspectors(capture.snapshot()->annotations.inspectors, more);
  for (const std::string& path : paths) {
    Result<std::string> added = read_inspectors(path);
    if (!added.ok()) return added.error();
    text = merge_inspectors(text, *added);
  }
  Result<InspectorText> all = parse_inspector_text(text);
  if (const Status status = all.ok() ? check_names(all->inspectors, *capture.own_snapshot()) : Status(); !status.ok())
    all = status.error();
  if (!all.ok() && paths.empty()) return std::vector{"the capture's inspectors are left out: " + all.error().message};
  if (!all.ok()) return all.error();
  if (all->empty()) return std::vector<std::string>();
  Inspection inspection(capture, std::move(all->inspectors), all->plots);
  if (const Status status = inspection.advance(); !status.ok()) return status.error();
  return inspection.cautions();
}

}  // namespace kymo::analysis

// Builds the Report for each Topic of report.hpp: locks, states, tasks, spans, flows and signals.
#include <cmath>
#include <map>
#include <set>

#include "client/analysis/cut_window.hpp"
#include "client/analysis/gate.hpp"
#include "client/analysis/reports/report.hpp"
#include "client/analysis/units.hpp"
#include "client/analysis/zones/point_lookup.hpp"
#include "client/analysis/zones/span_totals.hpp"

namespace kymo::analysis {
namespace {

using Form = Column::Form;

double longest_of(const NameRow& row) {
  return row.finished != 0 ? to_double(row.max) : NAN;
}

std::string with_unfinished(const std::string& note, const NameRow& row) {
  return row.unfinished == 0 ? note
                             : note + (note.empty() ? "" : ", ") + std::to_string(row.unfinished) + " unfinished";
}

struct ReportContext {
  Reader& reader;
  const Snapshot& snapshot;
  const Scope& scope;
  const OnProgress& on_progress;

  [[nodiscard]] const std::string& text(NameId name) const { return reader.dictionary().text(name); }

  /// Groups the tracks of `kind` by name, and visits each group's flat table. Returns false if cancelled.
  [[nodiscard]] bool visit_by_name(TrackKind kind,
                                   const std::function<void(const Scope&, const FlatTable&)>& visit) const {
    Scope part = scope_for(kind, snapshot, scope);
    std::map<std::string_view, std::vector<TrackIndex>> groups;
    for (const TrackIndex track_index : part.tracks) groups[snapshot.tracks[track_index]->name].push_back(track_index);
    double done = 0;
    for (auto& [name, members] : groups) {
      part.tracks = std::move(members);
      const double from = std::exchange(done, done + 1 / to_double(groups.size()));
      const std::optional<FlatTable> flat =
          flat_table(reader, snapshot, part, Grouping::name, part_of(on_progress, from, done));
      if (!flat) return false;
      visit(part, *flat);
    }
    return true;
  }
};

std::optional<Report> report_on_locks(const ReportContext& context) {
  const std::optional<FlatTable> flat =
      flat_table(context.reader, context.snapshot, scope_for(TrackKind::lock_user, context.snapshot, context.scope),
                 Grouping::name, context.on_progress);
  if (!flat) return std::nullopt;
  std::map<std::string, std::array<NameRow, 3>> locks;
  for (const FlatRow& row : flat->rows) {
    const std::string& name = context.text(row.name);
    size_t state = 0;
    for (const std::string_view start : {kWaitingFor, kHolding, kIdleOn}) {
      if (name.starts_with(start)) locks[name.substr(start.size())][state] = static_cast<const NameRow&>(row);
      ++state;
    }
  }
  std::map<std::string_view, NameId> kinds;
  for (const auto& track : context.snapshot.tracks) {
    if (track->kind == TrackKind::lock) kinds[track->name] = track->unit;
  }
  // Locks that share a track have their kinds in their sites.
  const Dictionary& dictionary = context.reader.dictionary();
  const bool has_all_kinds = std::ranges::all_of(locks, [&](const auto& each) { return kinds.contains(each.first); });
  for (LabelId label = 0; !has_all_kinds && label < dictionary.label_count(); ++label) {
    const Site& site = dictionary.site(dictionary.label(label).site);
    const std::string_view name = context.text(site.name);
    for (const std::string_view start : {kWaitingFor, kHolding, kIdleOn}) {
      if (site.unit != 0 && name.starts_with(start)) kinds.try_emplace(name.substr(start.size()), site.unit);
    }
  }
  Report report;
  report.add_column("wait_ns", {"Wait time", "That threads were kept from going on, added up"});
  report.add_column("wait_count", {"Waits", "How often it was not to be had at once", Form::count});
  report.add_column("max_wait_ns", {"Longest", "The longest wait that has ended", Form::time, 1});
  report.add_column("hold_ns",
                    {"Held", "By all threads; for a lock without a name, from its first wait on", Form::time, 2});
  report.add_column("hold_count",
                    {"Holds", "How often a thread took one of this name, when it held none", Form::count, 3});
  report.add_column("idle_ns", {"Idle time", "Waiting for work or news, which is no contention"});
  report.add_column("idle_count", {"Idle waits", "On a condition, or to join a thread", Form::count, 3});
  for (const auto& [name, states] : locks) {
    const auto& [waits, holds, idles] = states;
    const bool knows_holds = context.text(kinds[name]) != kFutexKind;
    Report::Row& row =
        report.add_row(name,
                       {to_double(waits.inclusive), to_double(waits.count()), longest_of(waits),
                        knows_holds ? to_double(holds.inclusive) : NAN, knows_holds ? to_double(holds.count()) : NAN,
                        to_double(idles.inclusive), to_double(idles.count())},
                       with_unfinished(context.text(kinds[name]), waits));
    row.texts.emplace_back("kind", context.text(kinds[name]));
    const NameRow& shown = waits.count() != 0 ? waits : idles.count() != 0 ? idles : holds;
    report.table.rows.back().name = shown.name;
    if (shown.finished != 0) row.longest = shown.max;
  }
  report.sort_by({0, 3, 5});
  return report;
}

/// The begins of a variable's stays that stop unfinished, as at a gap or a pause. Entries may be missing after each.
std::optional<std::set<std::pair<TrackIndex, Nanos>>> breaks_in(const ReportContext& context, const Scope& part,
                                                                const FlatTable& flat) {
  std::set<std::pair<TrackIndex, Nanos>> breaks;
  uint64_t unfinished = 0;
  for (const TrackIndex track_index : part.tracks) {
    // A track's last stay is always unfinished.
    unfinished += std::max<uint64_t>(context.snapshot.tracks[track_index]->unfinished_zones, 1) - 1;
  }
  const auto note = [&](TrackIndex track_index, const FoundZone& zone, bool) {
    if (zone.unfinished) breaks.emplace(track_index, zone.begin);
  };
  for (const FlatRow& row : flat.rows) {
    if (unfinished != 0 && row.unfinished != 0 &&
        !visit_calls(context.reader, context.snapshot, part, row.name, part_of(context.on_progress, 1, 1), note))
      return std::nullopt;
  }
  return breaks;
}

std::optional<Report> report_on_states(const ReportContext& context) {
  constexpr size_t kMostPeriods = 64;
  Report report;
  report.add_column("time_ns", {"Time", "In this state"});
  report.add_column("share", {"%", "Of the time in which the variable had any value", Form::share, 1});
  report.add_column("entries", {"Entries", "How often it was in this state", Form::count});
  report.add_column("mean_ns", {"Mean", "Of the stays that have ended", Form::time, 2});
  report.add_column("max_ns", {"Longest", "Of the stays that have ended", Form::time, 1});
  report.add_column("period_ns", {"Period", "The mean time from one entry to the next"});
  report.add_column("min_period_ns", {"Least period", "The shortest time from one entry to the next", Form::time, 4});
  report.add_column("max_period_ns", {"Greatest period", "The longest time from one entry to the next", Form::time, 3});
  bool is_whole = true;
  const auto add = [&](const Scope& part, const FlatTable& flat) {
    const Track& line = *context.snapshot.tracks[part.tracks[0]];
    const auto breaks = breaks_in(context, part, flat);
    if (!breaks) return static_cast<void>(is_whole = false);
    for (const FlatRow& each : flat.rows) {
      NameRow periods;
      std::optional<Call> last;
      const auto note = [&](TrackIndex track_index, const FoundZone& zone, bool) {
        if (last && last->track == track_index &&
            breaks->lower_bound({track_index, last->zone.begin}) == breaks->lower_bound({track_index, zone.begin}))
          periods.add_finished(zone.begin - last->zone.begin);
        last = {track_index, zone};
      };
      if (static_cast<size_t>(&each - flat.rows.data()) < kMostPeriods)
        is_whole &=
            visit_calls(context.reader, context.snapshot, part, each.name, part_of(context.on_progress, 1, 1), note);
      const auto period = [&](Nanos time) { return periods.finished != 0 ? to_double(time) : NAN; };
      Report::Row& row = report.add_row(
          line.name + " = " + context.text(each.name),
          {to_double(each.inclusive), flat.totals[0] != 0 ? to_double(each.inclusive) / to_double(flat.totals[0]) : NAN,
           to_double(each.count()), each.finished != 0 ? to_double(mean_of(each)) : NAN, longest_of(each),
           period(mean_of(periods)), period(periods.min), period(periods.max)},
          with_unfinished(part.tracks[0] >= context.snapshot.first_inspector ? "inspector" : "", each));
      row.texts.insert(row.texts.end(), {{"variable", line.name}, {"value", context.text(each.name)}});
      row.area = {context.reader.dictionary().find_name(line.name).value_or(0), each.name};
      report.table.rows.back().name = each.name;
      if (each.finished != 0) row.longest = each.max;
    }
  };
  return context.visit_by_name(TrackKind::state, add) && is_whole ? std::optional(std::move(report)) : std::nullopt;
}

std::optional<Report> report_on_tasks(const ReportContext& context) {
  Report report;
  report.add_column("running_ns", {"Running", "On a thread, also while that thread is blocked or preempted"});
  report.add_column("ready_ns", {"Ready", "Waiting only for a thread"});
  report.add_column("waiting_ns", {"Waiting", "Suspended, and not yet ready"});
  report.add_column("max_ready_ns", {"Longest ready", "The longest that one has waited for a thread", Form::time, 1});
  report.add_column("runs", {"Runs", "How often they were entered", Form::count});
  report.add_column("count", {"Tasks", "Of this name", Form::count});
  const auto add = [&](const Scope& part, const FlatTable& flat) {
    const std::string& name = context.snapshot.tracks[part.tracks[0]]->name;
    if (flat.rows.empty() || (context.scope.task && context.text(*context.scope.task) != name)) return;
    const auto state = [&](std::string_view wanted) {
      const auto found = std::find_if(flat.rows.begin(), flat.rows.end(),
                                      [&](const FlatRow& row) { return context.text(row.name) == wanted; });
      return found != flat.rows.end() ? static_cast<const NameRow&>(*found) : NameRow();
    };
    Scope task_tracks = part;
    for (TrackIndex& track_index : task_tracks.tracks) {
      if (context.snapshot.tracks[track_index]->parent != kNoTrack)
        track_index = context.snapshot.tracks[track_index]->parent;
    }
    NameRow all;
    visit_paths(context.reader, context.snapshot, task_tracks, {}, [&](TrackIndex, const PathTable& table) {
      for (const PathRow& row : std::span(table.rows).subspan(1)) {
        if (row.parent == 0) all.merge(row);
      }
    });
    // A task that lost its track and came back has a zone for each stay.
    const uint64_t count = all.count() - std::min(state(name_of_state(RunState::returned)).count(), all.count());
    Report::Row& row =
        report.add_row(name, {to_double(state(name_of_state(RunState::running)).inclusive),
                              to_double(state(name_of_state(RunState::ready)).inclusive),
                              to_double(state(name_of_state(RunState::waiting)).inclusive),
                              longest_of(state(name_of_state(RunState::ready))),
                              to_double(state(name_of_state(RunState::running)).count()), to_double(count)});
    report.table.rows.back().name = row.task = context.reader.dictionary().find_name(name);
    if (all.finished != 0) row.longest = all.max;
  };
  if (!context.visit_by_name(TrackKind::task_states, add)) return std::nullopt;
  report.sort_by({0});
  return report;
}

std::optional<Report> report_on_spans(const ReportContext& context) {
  Report report;
  report.add_column("inclusive_ns", {"Total", "Added up, so those that overlap count twice"});
  report.add_column("count", {"Count", "Spans of this name", Form::count});
  report.add_column("min_ns", {"Min", "The shortest finished span", Form::time, 2});
  report.add_column("mean_ns", {"Mean", "Of the finished spans"});
  report.add_column("max_ns", {"Max", "The longest finished span"});
  report.add_column("deviation_ns", {"Deviation", "The standard deviation of their lengths", Form::time, 3});
  report.add_column("most_at_once",
                    {"At once", "The most that were open together, in the whole capture", Form::count, 1});
  report.add_column("unfinished", {"Open", "Those whose end was not recorded", Form::count, 2});
  Scope part = scope_for(TrackKind::spans, context.snapshot, context.scope);
  std::map<std::string_view, std::vector<TrackIndex>> names;
  for (const TrackIndex track_index : part.tracks) {
    const Track& track = *context.snapshot.tracks[track_index];
    if (context.snapshot.streams[track.stream].end >= part.range.from) names[track.name].push_back(track_index);
  }
  double done = 0;
  for (auto& [name, members] : names) {
    part.tracks = std::move(members);
    const double from = std::exchange(done, done + 1 / to_double(names.size()));
    const std::optional<SpanTotals> totals =
        span_totals(context.reader, context.snapshot, part, part_of(context.on_progress, from, done));
    if (!totals) return std::nullopt;
    for (const NameRow& each : totals->rows) {
      const auto length = [&](Nanos time) { return each.finished != 0 ? to_double(time) : NAN; };
      Report::Row& row =
          report.add_row(context.text(each.name), {to_double(each.inclusive), to_double(each.count()), length(each.min),
                                                   length(mean_of(each)), length(each.max), length(deviation_of(each)),
                                                   to_double(totals->most_at_once), to_double(each.unfinished)});
      report.table.rows.back().name = each.name;
      if (each.finished != 0) row.longest = each.max;
    }
  }
  report.sort_by({0});
  return report;
}

std::optional<Report> report_on_flows(const ReportContext& context) {
  std::map<std::string, std::pair<NameRow, Nanos>> flows;  // by name: the arrows' lengths, and when the longest arrived
  const Gates::Tracks tracks(context.snapshot, context.reader.dictionary(), context.scope);
  double done = 0;
  for (const TrackIndex track_index : context.scope.tracks) {
    const Track& track = *context.snapshot.tracks[track_index];
    const double share = done++ / to_double(context.scope.tracks.size());
    if (track.arrivals == kNoSeries) continue;
    Gates gates(context.reader, context.snapshot, track, context.scope, tracks);
    const auto take = [&](std::span<const Point> points) {
      for (const Point& point : points) {
        const std::optional<CausalLink> link = CausalLink::read(point.text, context.snapshot.tracks.size());
        if (!link || link->kind != CausalLink::Kind::flow || !gates.is_open(point.time)) continue;
        auto& [lengths, slowest] = flows[link->name];
        if (link->to_time - link->from_time >= lengths.max) slowest = link->to_time;
        lengths.add_finished(link->to_time - link->from_time);
      }
      return !context.on_progress || context.on_progress(share);
    };
    if (!visit_points(context.reader, *context.snapshot.series[track.arrivals], context.scope.range, take))
      return std::nullopt;
  }
  Report report;
  report.add_column("count", {"Arrows", "That arrive in the scope", Form::count});
  report.add_column("min_ns", {"Min", "The shortest time from one step to the next", Form::time, 1});
  report.add_column("mean_ns", {"Mean", "The mean time from one step to the next"});
  report.add_column("max_ns", {"Max", "The longest time from one step to the next"});
  for (const auto& [name, flow] : flows) {
    const NameRow& lengths = flow.first;
    report
        .add_row(name, {to_double(lengths.finished), to_double(lengths.min), to_double(mean_of(lengths)),
                        to_double(lengths.max)})
        .time = flow.second;
  }
  report.sort_by({0});
  return report;
}

bool is_signal(const Series& series) {
  return series.signal != Signal::none && series.signal != Signal::memory && series.signal != Signal::plot;
}

std::optional<Report> report_on_signals(const ReportContext& context) {
  Report report;
  report.add_column("count", {"Points", "Values or packets", Form::count});
  report.add_column("min", {"Min", "The least value, or the shortest packet's bytes", Form::amount, 1});
  report.add_column(
      "mean",
      {"Mean", "Over time, so of a digital signal the share that it was high; of packets, their bytes", Form::amount});
  report.add_column("max", {"Max", "The greatest value, or the longest packet's bytes", Form::amount, 1});
  report.add_column("bytes", {"Bytes", "Of all packets", Form::amount, 0, "bytes"});
  const Gates::Tracks tracks(context.snapshot, context.reader.dictionary(), context.scope);
  const Scope timed = scope_for(TrackKind::pools, context.snapshot, context.scope);
  for (const auto& series : context.snapshot.series) {
    const Stream& stream = context.snapshot.streams[series->stream];
    const Range range = clipped(timed.range, window_of(stream));
    if (!is_signal(*series) || !timed.has_process(series->process) || series->total.first_time >= range.to ||
        stream.end < range.from)
      continue;
    const bool has_packets = series->signal == Signal::packets;
    Gates gates(context.reader, context.snapshot, Gates::track_for(series->process), timed, tracks);
    PointBucket all;
    uint64_t count = 0;
    double bytes = 0;
    std::optional<Point> held = has_packets ? std::nullopt : point_at(context.reader, *series, range.from - 1);
    double area = 0;
    double length = 0;
    const auto hold = [&](Nanos until) {
      if (!held) return;
      const double time = to_double(gates.time_in(std::max(held->time, range.from), until));
      // A value that was set before the range, or outside the state, counts for as long as it holds within them.
      if (time != 0) all.add(held->time, held->value());
      area += time != 0 ? time * held->value() : 0;
      length += time;
    };
    const auto take = [&](std::span<const Point> points) {
      for (const Point& point : points) {
        if (!has_packets && (!held || point.time >= held->time)) {
          hold(point.time);
          held = point;
        }
        if (!gates.is_open(point.time)) continue;
        ++count;
        all.add(point.time, has_packets ? to_double(point.text.size()) : point.value());
        bytes += to_double(point.text.size());
      }
      return !context.on_progress || context.on_progress(0);
    };
    if (!visit_points(context.reader, *series, range, take)) return std::nullopt;
    hold(std::min(range.to, stream.end));
    if (has_packets && count == 0) continue;
    const auto known = [&](double value) { return std::isfinite(value) ? value : NAN; };
    double mean = has_packets ? bytes / to_double(count) : area / length;
    // Rounding must not move the mean outside the range of the values.
    if (all.min <= all.max && std::isfinite(mean)) mean = std::clamp(mean, all.min, all.max);
    const char* kind = has_packets ? "packets" : series->signal == Signal::digital ? "digital" : "analog";
    const std::string& unit = context.text(series->unit);
    Report::Row& row =
        report.add_row(context.text(series->name),
                       {to_double(count), known(all.min), known(mean), known(all.max), has_packets ? bytes : NAN},
                       kind + (unit.empty() ? "" : ", " + unit));
    row.texts.insert(row.texts.end(), {{"kind", kind}, {"unit", unit}});
  }
  return report;
}

}  // namespace

std::optional<Report> report_on(Topic topic, Reader& reader, const Snapshot& snapshot, const Scope& scope,
                                const OnProgress& on_progress) {
  constexpr std::array kReportBuilders{report_on_states, report_on_tasks,   report_on_spans,
                                       report_on_flows,  report_on_signals, report_on_locks};
  return kReportBuilders[static_cast<size_t>(topic)]({reader, snapshot, scope, on_progress});
}

const char* advice_on(Topic topic, const Snapshot& snapshot) {
  const auto unless_any = [&](const auto& all, const auto& is_one, const char* advice) {
    return std::any_of(all.begin(), all.end(), [&](const auto& each) { return is_one(*each); }) ? nullptr : advice;
  };
  const auto unless = [&](TrackKind kind, const char* advice) {
    return unless_any(
        snapshot.tracks, [&](const Track& track) { return track.kind == kind; }, advice);
  };
  switch (topic) {
    case Topic::states:
      return unless(
          TrackKind::state,
          "the capture has no states; KYMO_STATE(\"name\", \"value\") sets one, and an inspector derives one");
    case Topic::tasks:
      return unless(TrackKind::task, "the capture has no tasks; kymo::Task or kymo_task_create makes one");
    case Topic::spans:
      return unless(TrackKind::spans, "the capture has no spans; KYMO_SPAN_BEGIN and KYMO_SPAN_END mark one");
    case Topic::flows:
      return unless_any(
          snapshot.tracks,
          [](const Track& track) { return track.arrivals != kNoSeries && track.kind != TrackKind::schedule; },
          "the capture has no flows; KYMO_FLOW_BEGIN and KYMO_FLOW_END mark one");
    case Topic::signals:
      return unless_any(snapshot.series, is_signal,
                        "the capture has no signals; KYMO_DIGITAL, KYMO_ANALOG and KYMO_PACKET record them");
    default:
      return unless(
          TrackKind::lock,
          "the capture has no named lock, and no wait for any other; use kymo::Mutex, or record with --locks");
  }
}

}  // namespace kymo::analysis

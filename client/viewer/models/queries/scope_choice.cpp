#include "client/viewer/models/queries/scope_choice.hpp"

#include "client/analysis/cut_window.hpp"
#include "client/analysis/units.hpp"
#include "client/analysis/waits/idle_threads.hpp"
#include "client/analysis/zones/frame_report.hpp"
#include "client/capture/model/process_labels.hpp"

namespace kymo::viewer {
namespace {

void apply(const Context& context, const Snapshot& snapshot, Dictionary& dictionary, Scope& scope) {
  if (context.kind == Context::Kind::core) scope.state = dictionary.add_name(name_of_core(context.core));
  if (context.kind == Context::Kind::unknown) narrow_to_unknown(snapshot, dictionary, context.core, scope);
  if (context.kind == Context::Kind::task && !scope.call)
    narrow_to_task(snapshot, dictionary, dictionary.add_name(context.task), scope);
}

}  // namespace

std::string area_title(const StateValue& area, const Dictionary& dictionary) {
  return one_line(dictionary.text(area.variable) + " = " + dictionary.text(area.value));
}

std::string machines_title(const ScopeChoice& choice, const Snapshot& snapshot) {
  if (!choice.machines) return "All machines";
  return choice.machines->size() == 1 ? one_line(machine_name(snapshot, *choice.machines->begin()))
                                      : count_of(choice.machines->size(), "machine");
}

std::string where_title(std::span<const ZoneQuery> where) {
  std::string title;
  for (const ZoneQuery& query : where) title += (title.empty() ? "" : ", and ") + title_of(query);
  return one_line(title);
}

std::string whole_title(const ResolvedScope& resolved, const ScopeChoice& choice, const Snapshot& snapshot,
                        const Dictionary& dictionary) {
  const Scope& scope = resolved.scope;
  std::string title = resolved.title;
  if (choice.kind != ScopeChoice::Kind::call && scope.range.from > snapshot.begin)
    title += " from " + format_time(scope.range.from - snapshot.begin);
  if (scope.machines) title += ", on " + machines_title(choice, snapshot);
  if (scope.is_gpu) title += ", GPU zones";
  if (choice.tracks && !scope.is_gpu) title += ", " + count_of(choice.tracks->size(), "thread");
  if (scope.event != 0) title += ", samples of " + one_line(dictionary.text(scope.event));
  if (scope.task) title += ", task " + one_line(dictionary.text(*scope.task));
  if (scope.state)
    title += dictionary.name(*scope.state).state == RunState::running
                 ? ", CPU time"
                 : ", on " + one_line(dictionary.text(*scope.state));
  if (scope.area) title += ", while " + area_title(*scope.area, dictionary);
  if (!scope.where.empty()) title += ", where " + where_title(scope.where);
  return title;
}

std::optional<StateValue> selected_state(const Timeline& timeline, Dictionary& dictionary) {
  const std::optional<TimelineItem>& selection = timeline.selection();
  if (!selection || !selection->zone) return std::nullopt;
  const auto& tracks = timeline.scene().snapshot->tracks;
  const Track* track = tracks[selection->track.track_index()].get();
  if (track->kind == TrackKind::state_value && track->parent != kNoTrack) track = tracks[track->parent].get();
  if (track->kind != TrackKind::state) return std::nullopt;
  return StateValue{dictionary.add_name(track->name), dictionary.label(selection->zone->label).name};
}

std::vector<StateValue> known_states(const Snapshot& snapshot, Dictionary& dictionary) {
  std::set<std::pair<std::string_view, std::string_view>> names;
  for (const auto& row : snapshot.tracks) {
    if (row->kind == TrackKind::state_value && row->parent != kNoTrack)
      names.emplace(snapshot.tracks[row->parent]->name, row->name);
  }
  std::vector<StateValue> states;
  states.reserve(names.size());
  for (const auto& [variable, value] : names)
    states.push_back({dictionary.add_name(variable), dictionary.add_name(value)});
  return states;
}

std::optional<std::pair<SeriesIndex, Nanos>> chosen_frame(const Timeline& timeline) {
  const std::optional<TimelineItem>& selection = timeline.selection();
  if (selection && selection->track.kind == DisplayKind::frames) return std::pair(selection->series, selection->time);
  const std::vector<SeriesIndex> series = frame_series(*timeline.scene().snapshot);
  const std::optional<Nanos> time =
      !timeline.caret() && selection && selection->zone ? selection->zone->begin : timeline.caret();
  return time && !series.empty() ? std::optional(std::pair(series[0], *time)) : std::nullopt;
}

std::pair<Range, const char*> cross_section(const Timeline& timeline) {
  constexpr Nanos kBinsInView = 50;
  if (const auto& [first, second] = timeline.marks().now().markers; first && second && *first != *second)
    return {{std::min(*first, *second), std::max(*first, *second)}, "Between the markers"};
  const Range view = timeline.view().range();
  if (!timeline.caret()) return {view, "In view"};
  const Nanos length =
      timeline.scene().bin != 0 ? timeline.scene().bin : std::max((view.to - view.from) / kBinsInView, kMillisecond);
  return {{*timeline.caret() - length / 2, *timeline.caret() + length - length / 2}, "At the caret"};
}

ResolvedScope resolve(const ScopeChoice& choice, const Timeline& timeline, Reader& reader, Dictionary& dictionary) {
  const Snapshot& snapshot = *timeline.scene().snapshot;
  ResolvedScope result{choice.is_gpu ? Scope::on_gpu(snapshot)
                                     : Scope::everything(snapshot, choice.event.value_or(usual_event(snapshot))),
                       "Whole capture"};
  Scope& scope = result.scope;
  const Range window = scope.range = window_of(snapshot);
  const bool has_chosen_threads = choice.tracks && !choice.is_gpu;
  if (has_chosen_threads)
    scope.tracks = tracks_of(snapshot, {choice.tracks->begin(), choice.tracks->end()}, scope.event);
  if (!choice.is_gpu && (choice.core || choice.is_cpu_time))
    scope.state =
        dictionary.add_name(choice.core ? name_of_core(*choice.core) : std::string(name_of_state(RunState::running)));
  if (has_chosen_threads && choice.tracks->empty() && choice.kind != ScopeChoice::Kind::call)
    result.unavailable_reason = "No thread is chosen.";
  const auto set_range = [&](const std::string& title, Range range) {
    scope.range = clipped(range, window);
    result.title = title + ", " + format_time(range.overlap(snapshot.begin, snapshot.end));
  };

  switch (choice.kind) {
    case ScopeChoice::Kind::whole: break;
    case ScopeChoice::Kind::visible: set_range("Visible range", timeline.view().range()); break;
    case ScopeChoice::Kind::markers:
      result.title = "Between the markers";
      if (const auto& [first, second] = timeline.marks().now().markers; !first || !second) {
        result.unavailable_reason = "Set both markers: Shift-drag over the timeline, or press 1 and 2.";
      } else if (*first == *second) {
        result.unavailable_reason = "Both markers are at the same time, so nothing is between them.";
      } else {
        set_range(result.title, {std::min(*first, *second), std::max(*first, *second)});
      }
      break;
    case ScopeChoice::Kind::section: set_range("Cross-section", cross_section(timeline).first); break;
    case ScopeChoice::Kind::frame: {
      const auto frame_time = chosen_frame(timeline);
      const std::optional<Frame> frame =
          frame_time ? frame_at(reader, *snapshot.series[frame_time->first], frame_time->second) : std::nullopt;
      result.title = "One frame";
      if (frame) set_range("Frame #" + format_count(frame->number), {frame->begin, frame->end.value_or(kEndOfTime)});
      if (!frame) result.unavailable_reason = "Click a frame, or put the caret in one.";
      break;
    }
    case ScopeChoice::Kind::call: {
      // For the thread's other tracks, the scope is the call's time range. For a state or a span, it is that range on
      // all tracks.
      const Track& track = *snapshot.tracks[choice.call.track];
      const bool is_threads = track.traits().has_call_stacks && track.traits().is_gpu == scope.is_gpu;
      if (scope.is_gpu) {
        if (is_threads) scope.tracks = {choice.call.track};
      } else if (is_threads || track.subject != kNoTrack) {
        scope.tracks = tracks_of(snapshot, {is_threads ? choice.call.track : track.subject}, scope.event);
      }
      if (is_threads && track.event == scope.event) scope.call = choice.call.zone;
      if (track.kind == TrackKind::task && !scope.call && !scope.is_gpu) {
        scope.tracks = Scope::everything(snapshot, scope.event).tracks;
        scope.task_row = choice.call.track;
      }
      if (!scope.call) scope.range = {choice.call.zone.begin, choice.call.zone.end};
      result.title = "Under " + one_line(dictionary.text(dictionary.label(choice.call.zone.label).name)) + " at " +
                     format_time(choice.call.zone.begin - snapshot.begin);
      break;
    }
    case ScopeChoice::Kind::function:
      (choice.function_is_zone && scope.event != 0 ? scope.within : scope.function) = choice.function;
      result.title = "While " + one_line(dictionary.text(choice.function)) + " is active";
      break;
  }
  scope.area = choice.area;
  scope.where = choice.where;
  if (!scope.is_gpu) apply(timeline.tracks().context, snapshot, dictionary, scope);
  // A call is where it is, whichever machines are chosen.
  if (choice.machines && choice.kind != ScopeChoice::Kind::call)
    narrow_to_machines(snapshot, {choice.machines->begin(), choice.machines->end()}, scope);
  if (choice.folds_idle()) fold_idle_threads(dictionary, scope);
  result.reshaped = scope;
  result.reshaped.reshaping = {choice.reshaping.steps(scope.event), &dictionary};
  return result;
}

}  // namespace kymo::viewer

#include "client/inquiry/scope_choice.hpp"

#include "client/analysis/frame_report.hpp"
#include "client/analysis/units.hpp"

namespace kymo {

std::optional<std::pair<uint32_t, Nanos>> frame_in_question(const Timeline& timeline) {
  const std::optional<Item>& selection = timeline.selection();
  if (selection && selection->track.kind == TrackKind::frames) return std::pair(selection->series, selection->time);
  const std::vector<uint32_t> series = frame_series(*timeline.scene().snapshot);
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
  ResolvedScope result{Scope::everything(snapshot, choice.event.value_or(usual_event(snapshot))), "Whole capture"};
  Scope& scope = result.scope;
  if (choice.threads)
    scope.threads = tracks_of(snapshot, {choice.threads->begin(), choice.threads->end()}, scope.event);
  if (choice.core || choice.is_cpu_time)
    scope.state = dictionary.add_name(choice.core ? name_of_core(*choice.core) : std::string(kRunningName));
  if (choice.threads && choice.threads->empty() && choice.kind != ScopeChoice::Kind::call)
    result.obstacle = "No thread is chosen.";
  const auto set_range = [&](const std::string& title, Range range) {
    scope.range = range;
    result.title = title + ", " + format_time(range.overlap(snapshot.begin, snapshot.end));
  };

  switch (choice.kind) {
    case ScopeChoice::Kind::whole: break;
    case ScopeChoice::Kind::visible: set_range("Visible range", timeline.view().range()); break;
    case ScopeChoice::Kind::markers:
      result.title = "Between the markers";
      if (const auto& [first, second] = timeline.marks().now().markers; !first || !second) {
        result.obstacle = "Set both markers: Shift-drag over the timeline, or press 1 and 2.";
      } else if (*first == *second) {
        result.obstacle = "Both markers are at the same time, so nothing is between them.";
      } else {
        set_range(result.title, {std::min(*first, *second), std::max(*first, *second)});
      }
      break;
    case ScopeChoice::Kind::section: set_range("Cross-section", cross_section(timeline).first); break;
    case ScopeChoice::Kind::frame: {
      const auto place = frame_in_question(timeline);
      const std::optional<Frame> frame =
          place ? frame_at(reader, *snapshot.series[place->first], place->second) : std::nullopt;
      result.title = "One frame";
      if (frame) set_range("Frame #" + format_count(frame->number), {frame->begin, frame->end.value_or(kEndOfTime)});
      if (!frame) result.obstacle = "Click a frame, or put the caret in one.";
      break;
    }
    case ScopeChoice::Kind::call:
      scope.threads = tracks_of(snapshot, {choice.call.thread}, scope.event);
      // Of the thread's other tracks, it is what they have in that time.
      if (snapshot.threads[choice.call.thread]->event == scope.event) scope.call = choice.call.zone;
      if (!scope.call) scope.range = {choice.call.zone.begin, choice.call.zone.end};
      result.title = "Under " + one_line(dictionary.text(dictionary.label(choice.call.zone.label).name)) + " at " +
                     format_time(choice.call.zone.begin - snapshot.begin);
      break;
    case ScopeChoice::Kind::function:
      (choice.function_is_zone && scope.event != 0 ? scope.within : scope.function) = choice.function;
      result.title = "While " + one_line(dictionary.text(choice.function)) + " is active";
      break;
  }
  return result;
}

}  // namespace kymo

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

ResolvedScope resolve(const ScopeChoice& choice, const Timeline& timeline, Reader& reader) {
  const Snapshot& snapshot = *timeline.scene().snapshot;
  const Dictionary& dictionary = reader.dictionary();
  ResolvedScope result{Scope::everything(snapshot), "Whole capture"};
  Scope& scope = result.scope;
  if (choice.threads) scope.threads.assign(choice.threads->begin(), choice.threads->end());
  if (choice.threads && scope.threads.empty() && choice.kind != ScopeChoice::Kind::call)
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
      scope = {{}, {choice.call.thread}, choice.call.zone};
      result.title = "Under " + one_line(dictionary.text(dictionary.label(choice.call.zone.label).name)) + " at " +
                     format_time(choice.call.zone.begin - snapshot.begin);
      break;
    case ScopeChoice::Kind::function:
      scope.function = choice.function;
      result.title = "While " + one_line(dictionary.text(choice.function)) + " is active";
      break;
  }
  return result;
}

}  // namespace kymo

#include "client/analysis/findings/check.hpp"

#include <fmt/core.h>

#include <cmath>
#include <set>

#include "client/analysis/cut_window.hpp"
#include "client/analysis/reports/summary.hpp"
#include "client/analysis/thread_title.hpp"
#include "client/analysis/units.hpp"
#include "client/analysis/waits/scheduling.hpp"
#include "client/analysis/waits/thread_tracks.hpp"
#include "client/capture/model/runtime_frames.hpp"
#include "client/capture/model/task_tracks.hpp"
#include "client/capture/model/text.hpp"

namespace kymo::analysis::checks {

Context::Context(Reader& blocking_reader, const Snapshot& whole, const Scope& asked, bool has_all)
    : reader(blocking_reader),
      snapshot(whole),
      dictionary(blocking_reader.dictionary()),
      has_all_threads(has_all),
      scope(Scope::everything(whole)),
      threads(distinct_threads(whole)) {
  scope.range = clipped(asked.extent(), window_of(snapshot));
  scope.function = asked.event == 0 ? asked.function : asked.within;
  scope.area = asked.area;
  scope.where = asked.where;
  range = clipped(scope.range, {snapshot.begin, snapshot.end + 1});
  if (asked.task) {
    narrow_to_task(snapshot, dictionary, *asked.task, scope);
  } else if (!has_all_threads) {
    scope.tracks = tracks_of(snapshot, asked.tracks, 0);
  }
  if (asked.processes) narrow_to_processes(snapshot, *asked.processes, scope);

  std::set<std::pair<ProcessIndex, uint32_t>> chosen;
  for (size_t index = 0; !has_all_threads && index < asked.tracks.size(); ++index) {
    const Track& each = track(asked.tracks[index]);
    if (each.traits().is_thread) chosen.emplace(each.process, each.system_id);
  }
  std::erase_if(threads, [&](TrackIndex thread) {
    const Track& each = track(thread);
    return each.is_of_handlers || is_foreign(snapshot, each) || !scope.has_process(each.process) ||
           (!has_all_threads && !chosen.contains({each.process, each.system_id}));
  });
}

bool Context::go_on(double done) {
  is_cancelled = is_cancelled || (on_progress && !on_progress(done));
  return !is_cancelled;
}

OnProgress Context::progress_at(double done) {
  return [this, done](double) { return go_on(done); };
}

double Context::share_of(double time) const {
  return time / to_double(std::max<Nanos>(range.to - range.from, 1));
}

std::string Context::moment(Nanos time) const {
  return format_time(std::max(time, snapshot.begin) - snapshot.begin);
}

std::string Context::thread_name(TrackIndex thread) const {
  const Track& own = track(thread);
  const bool is_shared = std::any_of(snapshot.tracks.begin(), snapshot.tracks.end(), [&](const auto& other) {
    return other->traits().is_thread && other->name == own.name &&
           (other->process != own.process || other->system_id != own.system_id);
  });
  return in_quotes(is_shared ? thread_title(snapshot, own) : analysis::name_of(own));
}

bool Context::has_exact_schedule(TrackIndex thread) const {
  const TrackIndex schedule = thread != kNoTrack ? track(thread).schedule : kNoTrack;
  return schedule != kNoTrack && track(schedule).precision == Precision::exact;
}

RunState Context::state_at(TrackIndex thread, Nanos time) {
  if (!has_exact_schedule(thread)) return RunState::none;
  const Stack stack = stack_at(reader, track(track(thread).schedule), time, 2);
  return stack.zones.empty() ? RunState::none : dictionary.state_of(stack.zones[0].label);
}

std::optional<NameId> Context::zone_at_time(TrackIndex thread, Nanos time) {
  for (const TrackIndex index : {carrier_of(snapshot, thread), thread}) {
    if (index == kNoTrack) continue;
    if (const Stack stack = stack_at(reader, track(index), time, 1); !stack.zones.empty())
      return name_of_zone(stack.zones[0]);
  }
  return std::nullopt;
}

std::string Context::sampled_stack_at(TrackIndex thread, Nanos time) {
  constexpr uint32_t kMostFrames = 64;
  const TrackIndex samples = ThreadFinder(snapshot).find(thread, time).samples;
  if (samples == kNoTrack) return {};
  std::vector<std::string> names;
  for (const FoundZone& frame : stack_at(reader, track(samples), time, kMostFrames).zones) {
    const Site& site = dictionary.site_of_label(frame.label);
    if (kind_of_frame(dictionary, site) == FrameKind::user &&
        !is_runtime_frame(text(name_of_zone(frame)), text(site.file)))
      names.push_back(text(name_of_zone(frame)));
  }
  return short_stack(names);
}

FindingPlace Context::place_of(std::string label, TrackIndex track_index, const FoundZone& zone) {
  const Track& own = track(track_index);
  FindingPlace place{std::move(label), {zone.begin, zone.end}, own.subject, track_index, zone};
  if (own.traits().is_thread) place.thread = track_index;
  if (own.kind != TrackKind::task || own.schedule == kNoTrack) return place;

  const Stack states = stack_at(reader, track(own.schedule), zone.begin, 2);
  const TrackIndex thread =
      states.zones.empty() ? kNoTrack : dictionary.site_of_label(states.zones[0].label).track.value_or(kNoTrack);
  if (thread >= snapshot.tracks.size()) return place;
  place.thread = thread;
  const TrackIndex carrier = carrier_of(snapshot, thread);
  if (carrier == kNoTrack) return place;
  for (const FoundZone& carried : stack_at(reader, track(carrier), zone.begin, kMaxDrawnDepth).zones) {
    if (carried.begin != zone.begin || carried.end != zone.end || name_of_zone(carried) != name_of_zone(zone)) continue;
    place.track = carrier;
    place.zone = carried;
  }
  return place;
}

bool visit_leaves_in(Reader& reader, const std::vector<NodeRef>& refs, Range range, std::span<const NameId> names,
                     const std::function<bool(const NodeRef&, const ZoneLeaf&)>& visit) {
  for (const NodeRef& ref : refs) {
    if (ref.end < range.from || ref.begin >= range.to) continue;
    const auto node = reader.zone_node(ref);
    if (!std::ranges::all_of(names, [&](NameId name) { return may_have(*node, name); })) continue;
    if (ref.level == 0 ? !visit(ref, *reader.zones(ref))
                       : !visit_leaves_in(reader, node->children, range, names, visit))
      return false;
  }
  return true;
}

double quantile_of(std::vector<double> values, double share) {
  if (values.empty()) return 0;
  const auto chosen = values.begin() + static_cast<ptrdiff_t>(share * to_double(values.size() - 1));
  std::nth_element(values.begin(), chosen, values.end());
  return *chosen;
}

int64_t rounded(double value) {
  return std::isnan(value) ? 0 : std::llround(std::clamp(value, -to_double(kGreatestTotal), to_double(kGreatestTotal)));
}

std::string in_quotes(std::string_view name) {
  constexpr size_t kLongest = 80;
  const std::string whole = printable(name);
  const size_t count = count_characters(whole);
  if (count <= kLongest) return "'" + whole + "'";
  std::string_view rest = whole;
  for (size_t index = 0; index < kLongest / 2; ++index) take_character(rest);
  const std::string start = whole.substr(0, whole.size() - rest.size());
  for (size_t index = kLongest; index <= count; ++index) take_character(rest);
  return fmt::format("'{}…{}'", start, rest);
}

std::string percent(double share) {
  return fmt::format("{:.{}f} %", 100 * share, share < 0.0995 ? 1 : 0);
}

std::string short_stack(std::span<const std::string> stack) {
  constexpr size_t kMostNames = 3;
  std::string words;
  size_t named = 0;
  for (size_t index = stack.size(); index-- != 0 && named < kMostNames;) {
    if (is_runtime_frame(stack[index]) && (index != 0 || named != 0)) continue;
    words += (named++ == 0 ? "" : " ← ") + in_quotes(stack[index]);
  }
  return words;
}

}  // namespace kymo::analysis::checks

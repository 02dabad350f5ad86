#include "client/analysis/zones/periods.hpp"

#include "client/analysis/scope_walk.hpp"
#include "client/analysis/zones/row_walk.hpp"
#include "client/capture/model/task_tracks.hpp"

namespace kymo::analysis {
namespace {

/// The earliest of the begins that it is given, in bounded memory. It has all of those before `until`.
struct EarliestBegins {
  Nanos until = kEndOfTime;
  size_t most = 0;
  std::vector<Nanos> times;
  uint64_t at_start = 0;  // how many more there are at the start of the pass, which need no room

  void add(Nanos time) {
    if (time >= until) return;
    times.push_back(time);
    if (times.size() <= most) return;
    const auto middle = times.begin() + static_cast<ptrdiff_t>(times.size() / 2);
    std::nth_element(times.begin(), middle, times.end());
    until = *middle;
    std::erase_if(times, [&](Nanos each) { return each >= until; });
  }
};

/// Adds the periods on the rows of one name. Each pass takes the calls of the next window of time.
bool add_periods_of_rows(Reader& reader, const Snapshot& snapshot, Scope scope, NameId name,
                         const OnProgress& on_progress, size_t most_kept, NameRow& periods) {
  const Nanos end = scope.call ? kEndOfTime : scope.range.to;
  // With a condition on time, whether a call counts may depend on any part of the range after its begin.
  const bool can_end_early = !scope.area && !scope.state && scope.where.empty();
  std::optional<Nanos> previous;
  const auto take = [&](Nanos time) {
    if (previous) periods.add_finished(time - *previous);
    previous = time;
  };
  for (Nanos from = kStartOfTime, until = end; from < end;) {
    EarliestBegins begins{until, most_kept};
    if (can_end_early) scope.range.to = until;
    const auto note = [&](TrackIndex, const FoundZone& zone, bool is_recursive) {
      if (is_recursive || zone.begin < from) return;
      zone.begin == from ? static_cast<void>(++begins.at_start) : begins.add(zone.begin);
    };
    if (!visit_calls(reader, snapshot, scope, name, on_progress, note)) return false;
    for (; begins.at_start != 0; --begins.at_start) take(from);
    std::ranges::sort(begins.times);
    for (const Nanos time : begins.times) take(time);

    const Nanos length = begins.until - std::max(from, begins.times.empty() ? snapshot.begin : begins.times.front());
    from = begins.until;
    scope.range.from = std::max(scope.range.from, from);
    const bool reaches_end = from >= snapshot.end || length <= 0 || length > (snapshot.end - from) / 2;
    until = reaches_end ? end : std::min(end, from + 2 * length);
  }
  return true;
}

/// Raises `latest` to the last begin of such a zone up to `time`.
void find_last_begin(Reader& reader, const std::vector<NodeRef>& refs, NameId name, Nanos time, Nanos& latest) {
  for (auto ref = refs.rbegin(); ref != refs.rend() && ref->end > latest; ++ref) {
    const auto node = ref->begin <= time ? reader.zone_node(*ref) : nullptr;
    if (node == nullptr || !may_have(*node, name)) continue;
    find_last_begin(reader, node->children, name, time, latest);
    const auto leaf = ref->level == 0 ? reader.zones(*ref) : nullptr;
    if (leaf == nullptr) continue;
    for (const std::vector<Zone>& row : leaf->rows) {
      const std::span<const Zone> zones = zones_touching(row, {latest, time});
      const auto found = std::find_if(zones.rbegin(), zones.rend(), [&](const Zone& zone) {
        return !zone.recursive && reader.dictionary().label(zone.label).name == name;
      });
      if (found != zones.rend()) latest = std::max(latest, found->begin);
    }
  }
}

}  // namespace

std::optional<NameRow> periods_in_tasks(Reader& reader, const Snapshot& snapshot, const Scope& scope, NameId name,
                                        const OnProgress& on_progress, size_t most_kept) {
  std::map<std::pair<uint32_t, std::string_view>, std::vector<TrackIndex>> groups;  // by stream and name
  for (const TrackIndex track_index : scope.tracks) {
    const Track& track = *snapshot.tracks[track_index];
    if (track.kind == TrackKind::task) groups[{track.stream, track.name}].push_back(track_index);
  }
  NameRow periods;
  Scope part = scope;
  part.task.reset();  // it has chosen the tracks, and would only make each walk look for carriers
  double done = 0;
  for (auto& [key, rows] : groups) {
    part.tracks = std::move(rows);
    const double from = std::exchange(done, done + 1 / static_cast<double>(groups.size()));
    if (!add_periods_of_rows(reader, snapshot, part, name, part_of(on_progress, from, done), most_kept, periods))
      return std::nullopt;
  }
  return periods;
}

std::optional<Nanos> begin_in_other_rows(Reader& reader, const Snapshot& snapshot, const Track& task, NameId name,
                                         Nanos time, Nanos earliest) {
  Nanos latest = earliest;
  for (const TrackIndex row : task_rows_named(snapshot, task.stream, task.name)) {
    const Track& other = *snapshot.tracks[row];
    if (other.id != task.id) find_last_begin(reader, other.roots, name, other.id < task.id ? time : time - 1, latest);
  }
  return latest != earliest ? std::optional(latest) : std::nullopt;
}

}  // namespace kymo::analysis

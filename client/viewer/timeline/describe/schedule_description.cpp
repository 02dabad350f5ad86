#include "client/viewer/timeline/describe/schedule_description.hpp"

#include <fmt/core.h>

#include "client/analysis/units.hpp"
#include "client/analysis/waits/scheduling.hpp"
#include "client/analysis/zones/point_lookup.hpp"
#include "client/capture/model/process_labels.hpp"
#include "client/viewer/timeline/display/palette.hpp"

namespace kymo::viewer {
namespace {

std::string with_share(Nanos time, Nanos whole) {
  return fmt::format("{} · {:.0f} %", format_time(time),
                     100 * static_cast<double>(time) / static_cast<double>(std::max<Nanos>(whole, 1)));
}

/// The state's name without its brackets.
std::string words_for(RunState state) {
  const std::string_view name = name_of_state(state != RunState::none ? state : RunState::asleep);
  return std::string(name.substr(1, name.size() - 2));
}

void add_owner(const Snapshot& snapshot, const Track& track, Description& result) {
  if (track.kind != TrackKind::task_states)
    result.facts.push_back({"Thread", fmt::format("{} (tid {})", one_line(name_of(track)), track.system_id)});
  if (track.process != kNoProcess) result.facts.push_back({"Process", shortened(title_of(snapshot, track.process))});
}

}  // namespace

std::optional<StateAt> state_at(Reader& reader, const Track& schedule, Nanos time, Nanos reach) {
  if (const std::optional<FoundZone> run = zone_near(reader, schedule, 1, time, reach)) {
    const uint32_t core = core_of(reader.dictionary(), run->label);
    return StateAt{*run, fmt::format("core {}", core), color_of_core(core)};
  }
  const std::optional<FoundZone> state = zone_near(reader, schedule, 0, time, 0);
  if (!state) return std::nullopt;
  const RunState run_state = reader.dictionary().state_of(state->label);
  return StateAt{*state, words_for(run_state), run_state == RunState::woken ? kWokenColor : kNoCoreColor};
}

void add_scheduling(Reader& reader, const Snapshot& snapshot, TrackIndex track_index, Range range,
                    Description& result) {
  const Track& track = *snapshot.tracks[track_index];
  if (track.schedule == kNoTrack && !expects_states(snapshot, track)) return;
  const Scheduling all = scheduling_of(reader, snapshot, track_index, range);
  const Nanos whole = range.to - range.from;
  const bool is_task = track.kind == TrackKind::task;
  const bool is_exact = all.precision == Precision::exact;
  if (all.has_times()) {
    result.facts.push_back({is_exact ? "Running" : "Running, approximate", with_share(all.running, whole)});
    if (const std::optional<CpuSplit> split = all.split(); split && all.running != 0) {
      result.facts.insert(result.facts.end(), {{"  in user code", with_share(split->user, whole)},
                                               {"  in the kernel", with_share(split->kernel, whole)}});
    }
    result.facts.insert(result.facts.end(), {{is_task ? "Ready" : "Runnable", with_share(all.runnable, whole)},
                                             {is_task ? "Waiting" : "Blocked", with_share(all.blocked, whole)}});
  }
  if (all.unknown != 0 && !is_task) result.facts.push_back({"Not observed", with_share(all.unknown, whole)});
  if (all.has_times() && is_exact && !is_task) result.facts.push_back({"Switches", format_count(all.switches)});
  if (all.cores.empty()) return;
  result.facts.push_back({std::string(all.cores.size() == 1 ? "Core" : "Cores") + (is_exact ? "" : ", approximate"),
                          list_cores(all.cores)});
  if (all.migrations != 0) result.facts.push_back({"Migrations", format_count(all.migrations)});
}

Description describe_unknown_time(const Snapshot& snapshot, const TimelineItem& item) {
  const Track& thread = *snapshot.tracks[item.track.track_index()];
  Description result{one_line(name_of(thread)) + ": not observed", kUnknownColor, *item.bin};
  result.facts.push_back({"Duration", format_time(item.bin->to - item.bin->from)});
  result.facts.push_back({"Start", format_moment(item.bin->from - snapshot.begin, 1)});
  add_owner(snapshot, thread, result);
  result.notes.emplace_back(
      "Whether the thread ran is unknown: the recording had not joined yet, or records were lost.");
  return result;
}

std::optional<Description> describe_stretch(Reader& reader, const Snapshot& snapshot, const TimelineItem& item) {
  const Track& track = *snapshot.tracks[item.stretch_track];
  const std::optional<ZoneFacts> facts = zone_facts(reader, track, *item.stretch);
  if (!facts) return std::nullopt;
  const FoundZone& stretch = facts->zone;
  const Dictionary& dictionary = reader.dictionary();
  const bool is_core = track.kind == TrackKind::core;
  const std::optional<TrackIndex> track_index =
      is_core ? occupant_of(snapshot, dictionary, stretch.label) : item.stretch_track;
  if (!track_index) return std::nullopt;
  const Track& thread = *snapshot.tracks[*track_index];
  const uint32_t core = is_core ? track.system_id : core_of(dictionary, stretch.label);
  const bool runs = is_core || stretch.depth != 0;
  const std::string state = runs ? fmt::format("on core {}", core) : words_for(dictionary.state_of(stretch.label));
  Description result{one_line(name_of(thread)) + ": " + state,
                     runs ? color_of_core(core) : kNoCoreColor,
                     {stretch.begin, stretch.end}};
  result.facts.push_back({"Duration", format_time(stretch.end - stretch.begin)});
  result.facts.push_back({"Start", format_moment(stretch.begin - snapshot.begin, 1)});
  if (const std::optional<StateAt> next = runs ? state_at(reader, thread, stretch.end, 0) : std::nullopt;
      next && next->stretch.begin == stretch.end)
    result.facts.push_back({"Then", next->words});
  add_owner(snapshot, thread, result);
  if (thread.precision != Precision::exact) result.notes.emplace_back("Approximate: perf events were not used.");
  return result;
}

std::optional<Description> describe_load(Reader& reader, const Snapshot& snapshot, const TimelineItem& item) {
  // Each thread costs a leaf or two, and all must fit in the cache.
  constexpr size_t kMostThreads = 100;
  Description result{shortened(title_of(snapshot, item.track.process_index())), 0, *item.bin};
  const Process& process = snapshot.processes[item.track.process_index()];
  for (const std::string& text : {process.title, command_line_of(process)}) {
    if (!text.empty()) result.notes.push_back(one_line(text));
  }
  const Nanos length = item.bin->to - item.bin->from;
  size_t threads = 0;
  Nanos running = 0;
  for (TrackIndex track_index{0}; track_index < snapshot.tracks.size() && threads <= kMostThreads; ++track_index) {
    const Track& track = *snapshot.tracks[track_index];
    if (track.process != item.track.process_index() || track.schedule != track_index || track.roots.empty() ||
        !item.bin->overlaps(track.roots.front().begin, track.roots.back().end))
      continue;
    ++threads;
    add_to(running, states_of(reader, snapshot, track_index, *item.bin).running);
  }
  const std::optional<Point> now = point_at(reader, *snapshot.series[item.series], item.time);
  if (threads == 0 || !now) return std::nullopt;
  const double busy = static_cast<double>(running) / static_cast<double>(length);
  result.facts.push_back(threads > kMostThreads
                             ? Fact{"Threads running", std::to_string(now->number)}
                             : Fact{"Cores busy", fmt::format("{:.2f} of {}", busy, count_cores(snapshot))});
  result.facts.push_back({"Bin", format_time(length)});
  result.facts.push_back({"Start", format_moment(item.bin->from - snapshot.begin, 1)});
  return result;
}

Description describe_legend(const Snapshot& snapshot, uint32_t core) {
  return {fmt::format("core {}", core),
          color_of_core(core),
          {snapshot.begin, snapshot.end},
          std::nullopt,
          {{"Of", count_of(count_cores(snapshot), "core")}}};
}

}  // namespace kymo::viewer

#include "client/viewer/timeline/describe/schedule_description.hpp"

#include <fmt/core.h>

#include "client/analysis/units.hpp"
#include "client/analysis/waits/scheduling.hpp"
#include "client/analysis/waits/task_runs.hpp"
#include "client/analysis/waits/task_scheduling.hpp"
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

void add_cores(const std::map<uint32_t, Nanos>& cores, const char* remark, Description& result) {
  if (!cores.empty())
    result.facts.push_back({std::string(cores.size() == 1 ? "Core" : "Cores") + remark, list_cores(cores)});
}

/// Describes a task by its own states, if the schedules of its threads cannot be used. Returns false if they can.
bool add_own_task_states(Reader& reader, const Snapshot& snapshot, TrackIndex task, Range range, Description& result) {
  // Each run takes a leaf or two of a schedule and of samples, and all must fit in the cache.
  constexpr uint64_t kMostDescribedRuns = 200;
  const TaskTimes times = task_times(reader, snapshot, task, range);
  if (has_thread_states(snapshot, *snapshot.tracks[task]) && times.runs <= kMostDescribedRuns) return false;
  const Nanos whole = range.to - range.from;
  result.facts.insert(result.facts.end(), {{"On a thread", with_share(times.on_threads, whole)},
                                           {"Ready", with_share(times.ready, whole)},
                                           {"Waiting", with_share(times.waiting, whole)}});
  add_cores(times.cores, ", when entered", result);
  return true;
}

Description describe_run(Reader& reader, const Snapshot& snapshot, TrackIndex task, Range run) {
  const Track& track = *snapshot.tracks[task];
  Description result{one_line(name_of(track)) + ": on a thread", kRunningColor, run};
  result.facts.push_back({"Duration", format_time(run.to - run.from)});
  add_scheduling(reader, snapshot, task, run, result);
  std::erase_if(result.facts, [](const Fact& fact) {
    return fact.name == "On a thread" || fact.name == "Ready" || fact.name == "Waiting";
  });
  result.facts.push_back({"Start", format_moment(run.from - snapshot.begin, 1)});
  add_threads_of_task(reader, snapshot, task, run, result);
  return result;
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

std::optional<std::string> words_for_state_at(Reader& reader, const Snapshot& snapshot, TrackIndex track_index,
                                              Nanos time, Nanos reach) {
  const Track& track = *snapshot.tracks[track_index];
  TrackIndex schedule = track.schedule;
  bool is_expected = expects_states(snapshot, track);
  if (const std::optional<TaskRun> run = run_of_task_at(reader, snapshot, track_index, time);
      run && time < run->range.to && has_thread_states(snapshot, track)) {
    schedule = schedule_of_run(snapshot, run->thread);
    is_expected = true;
  }
  const std::optional<StateAt> here =
      schedule != kNoTrack ? state_at(reader, *snapshot.tracks[schedule], time, reach) : std::nullopt;
  if (here) return here->words;
  return is_expected ? std::optional<std::string>("not observed") : std::nullopt;
}

void add_threads_of_task(Reader& reader, const Snapshot& snapshot, TrackIndex task, Range range, Description& result) {
  constexpr size_t kMostNamed = 3;
  constexpr size_t kMostRunsRead = 1000;
  std::vector<TrackIndex> threads;
  size_t runs = 0;
  visit_runs(reader, snapshot, task, range, WalkOrder::forwards, [&](const TaskRun& run) {
    const bool is_within = range.from == range.to || range.overlap(run.range.from, run.range.to) != 0;
    if (is_within && run.thread != kNoTrack && std::ranges::find(threads, run.thread) == threads.end())
      threads.push_back(run.thread);
    return threads.size() <= kMostNamed && ++runs < kMostRunsRead;
  });
  if (threads.empty()) return;
  std::string names;
  for (const TrackIndex thread : std::span(threads).first(std::min(threads.size(), kMostNamed)))
    names += (names.empty() ? "" : ", ") + one_line(name_of(*snapshot.tracks[thread]));
  if (threads.size() > kMostNamed || runs == kMostRunsRead) names += ", …";
  result.facts.push_back({threads.size() == 1 ? "Thread" : "Threads", names});
}

void add_scheduling(Reader& reader, const Snapshot& snapshot, TrackIndex track_index, Range range,
                    Description& result) {
  const Track& track = *snapshot.tracks[track_index];
  if (track.schedule == kNoTrack && !expects_states(snapshot, track)) return;
  const bool is_task = track.kind == TrackKind::task;
  if (is_task && add_own_task_states(reader, snapshot, track_index, range, result)) return;
  const Scheduling all = scheduling_of(reader, snapshot, track_index, range);
  const Nanos whole = range.to - range.from;
  const bool is_exact = all.precision == Precision::exact;
  const bool has_thread_times = all.unknown + all.ready + all.waiting != all.wall;
  if (has_thread_times) {
    result.facts.push_back({is_exact ? "Running" : "Running, approximate", with_share(all.running, whole)});
    if (const std::optional<CpuSplit> split = all.split(); split && all.running != 0) {
      result.facts.insert(result.facts.end(), {{"  in user code", with_share(split->user, whole)},
                                               {"  in the kernel", with_share(split->kernel, whole)}});
    }
    result.facts.insert(result.facts.end(), {{"Runnable", with_share(all.runnable - all.ready, whole)},
                                             {"Blocked", with_share(all.blocked - all.waiting, whole)}});
  }
  if (is_task) {
    result.facts.insert(result.facts.end(),
                        {{"Ready", with_share(all.ready, whole)}, {"Waiting", with_share(all.waiting, whole)}});
  }
  if (all.unknown != 0) result.facts.push_back({"Not observed", with_share(all.unknown, whole)});
  if (has_thread_times && is_exact) result.facts.push_back({"Switches", format_count(all.switches)});
  if (all.cores.empty()) return;
  add_cores(all.cores, is_exact ? "" : ", approximate", result);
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
  if (runs && track.kind == TrackKind::task_states && track.parent != kNoTrack)
    return describe_run(reader, snapshot, track.parent, {stretch.begin, stretch.end});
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
  result.facts.push_back(
      threads > kMostThreads
          ? Fact{"Threads running", std::to_string(now->number)}
          : Fact{"Cores busy", fmt::format("{:.2f} of {}", busy, count_cores(snapshot, process.machine))});
  result.facts.push_back({"Bin", format_time(length)});
  result.facts.push_back({"Start", format_moment(item.bin->from - snapshot.begin, 1)});
  return result;
}

Description describe_legend(const Snapshot& snapshot, MachineIndex machine, uint32_t core) {
  return {fmt::format("core {}{}", core, one_line(on_machine(snapshot, machine))),
          color_of_core(core),
          {snapshot.begin, snapshot.end},
          std::nullopt,
          {{"Of", count_of(count_cores(snapshot, machine), "core")}}};
}

}  // namespace kymo::viewer

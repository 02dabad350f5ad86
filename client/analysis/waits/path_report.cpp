#include "client/analysis/waits/path_report.hpp"

#include <cmath>

#include "client/analysis/cut_window.hpp"
#include "client/analysis/scope_walk.hpp"
#include "client/analysis/waits/scheduling.hpp"
#include "client/analysis/waits/task_runs.hpp"
#include "client/analysis/zones/statistics.hpp"
#include "client/capture/model/runtime_frames.hpp"
#include "client/capture/model/sample_frames.hpp"
#include "client/capture/model/text.hpp"
#include "client/symbols/native/module.hpp"

namespace kymo::analysis {
namespace {

/// What a thread mostly did in a step. Each text is empty if it is unknown.
struct StepActivity {
  std::string zone;
  bool is_mostly_in_zones = false;
  std::string function;
  std::string wait;  // the frame of the wait, if the thread was mostly blocked
};

/// Whether a frame of user code is the program's own, and not a part of the system's libraries or of Kymo's.
bool is_programs_frame(const Dictionary& dictionary, LabelId label) {
  constexpr std::string_view kLibraries[] = {"libc.so",   "libc-",   "libpthread", "ld-",    "libstdc++",
                                             "libc++.so", "libgcc_", "libm.so",    "[vdso]", "libkymo"};
  const Site& site = dictionary.site_of_label(label);
  const std::string& name = dictionary.text(site.name);
  if (name.starts_with('[')) return false;  // code without a name
  const std::string_view module = name_of_module(dictionary.text(site.module));
  return !is_runtime_frame(name, dictionary.text(site.file)) &&
         std::ranges::none_of(kLibraries, [&](std::string_view start) { return module.starts_with(start); });
}

/// The time on a thread's sampled stacks, by the program's innermost own function and the wait's frame. A name is 0
/// where there is none.
using SampledTimes = std::map<std::pair<NameId, NameId>, Nanos>;

void add_sampled_times(const Dictionary& dictionary, const PathTable& table, SampledTimes& times) {
  struct Innermost {
    NameId own = 0;
    NameId user = 0;  // stands in where a stack has only the libraries' frames
  };
  std::vector<Innermost> innermost(table.rows.size());
  const std::vector<int64_t> self_times = table.self_times();
  for (size_t index = 1; index < table.rows.size(); ++index) {
    const PathRow& row = table.rows[index];
    const NameId name = dictionary.label(row.label).name;
    const FrameKind kind = kind_of_frame(dictionary, dictionary.site_of_label(row.label));
    Innermost& found = innermost[index] = innermost[row.parent];
    if (kind == FrameKind::user) found = {is_programs_frame(dictionary, row.label) ? name : found.own, name};
    if (self_times[index] > 0)
      add_to(times[{found.own != 0 ? found.own : found.user, kind == FrameKind::blocked ? name : 0}],
             self_times[index]);
  }
}

/// Finds the innermost of the program's functions that was on the stack for over half of the time. In a flat profile,
/// that says more than the function with most self time.
class DominantFunction {
 public:
  void add(const Dictionary& dictionary, const PathTable& table) {
    const std::vector<int64_t> self_times = table.self_times();
    for (uint32_t leaf = 1; leaf < table.rows.size(); ++leaf) {
      if (self_times[leaf] <= 0) continue;
      add_to(total_, self_times[leaf]);
      std::vector<NameId> names;  // innermost first
      for (uint32_t row = leaf; row != 0; row = table.rows[row].parent) {
        const LabelId label = table.rows[row].label;
        const NameId name = dictionary.label(label).name;
        if (kind_of_frame(dictionary, dictionary.site_of_label(label)) == FrameKind::user &&
            is_programs_frame(dictionary, label) && std::ranges::find(names, name) == names.end())
          names.push_back(name);
      }
      for (size_t index = 0; index < names.size(); ++index) {
        Share& share = shares_[names[index]];
        add_to(share.time, self_times[leaf]);
        share.depth = std::max(share.depth, names.size() - index);
      }
    }
  }

  /// 0 if there is none.
  [[nodiscard]] NameId find() const {
    NameId found = 0;
    std::pair<Nanos, size_t> best{-kGreatestTotal, 0};
    for (const auto& [name, share] : shares_) {
      if (const std::pair rank(-share.time, share.depth); share.time > total_ / 2 && rank > best)
        std::tie(found, best) = std::tie(name, rank);
    }
    return found;
  }

 private:
  struct Share {
    Nanos time = 0;
    size_t depth = 0;
  };

  std::map<NameId, Share> shares_;
  Nanos total_ = 0;
};

/// `is_mostly_blocked` is what the schedule says, if anything.
void describe_samples(Reader& reader, const Snapshot& snapshot, TrackIndex samples, Range range,
                      std::optional<bool> is_mostly_blocked, StepActivity& activity) {
  const Dictionary& dictionary = reader.dictionary();
  SampledTimes times;
  DominantFunction dominant;
  if (samples != kNoTrack) {
    visit_paths(reader, snapshot, {range, {samples}}, {}, [&](TrackIndex, const PathTable& table) {
      add_sampled_times(dictionary, table, times);
      dominant.add(dictionary, table);
    });
  }
  Nanos in_waits = 0;
  for (const auto& [names, time] : times) add_to(in_waits, names.second != 0 ? time : 0);
  const bool is_mostly_in_waits = in_waits > (range.to - range.from) / 2;
  const bool waits = is_mostly_blocked.value_or(is_mostly_in_waits);
  if (waits) activity.wait = kBlockedName;
  // Wall-clock samples may have a wait's stack without a frame for the wait.
  const bool has_plain_waits =
      in_waits == 0 && samples != kNoTrack && dictionary.text(snapshot.tracks[samples]->event) == "wall-clock";
  // A woken thread that has no core yet is still on the stack of its wait.
  const bool takes_waits = (waits && !has_plain_waits) || is_mostly_in_waits;
  Nanos most = 0;
  for (const auto& [names, time] : times) {
    if ((names.second != 0) != takes_waits || time <= most) continue;
    most = time;
    activity.function = dictionary.text(names.first);
    if (waits && takes_waits) activity.wait = dictionary.text(names.second);
  }
  if (const NameId function = dominant.find(); function != 0 && !takes_waits)
    activity.function = dictionary.text(function);
}

void describe_zones(Reader& reader, const Snapshot& snapshot, TrackIndex own, Range range, StepActivity& activity) {
  if (own == kNoTrack) return;
  std::optional<NameRow> most;
  Nanos in_zones = 0;
  for (const NameRow& row : zone_totals(reader, *snapshot.tracks[own], range)) {
    add_to(in_zones, row.self);
    if (!most || std::pair(row.self, row.inclusive) > std::pair(most->self, most->inclusive)) most = row;
  }
  if (!most) return;
  activity.zone = reader.dictionary().text(most->name);
  activity.is_mostly_in_zones = in_zones >= (range.to - range.from) / 2;
}

/// What follows the thread's name: ": zone", ": function [blocked in read: /etc/hosts]" or nothing.
std::string words_for(const StepActivity& activity) {
  const bool names_zone = activity.is_mostly_in_zones || (activity.function.empty() && activity.wait.empty());
  std::string words = names_zone ? activity.zone : activity.function;
  // A zone says more than a wait without a name does.
  if (!activity.wait.empty() && !(names_zone && activity.wait == kBlockedName))
    words.append(words.empty() ? "" : " ").append(activity.wait);
  return words.empty() ? words : ": " + words;
}

std::string words_for_handover(const Snapshot& snapshot, const CausalLink& link) {
  return is_kernel_wake_up(snapshot, link)
             ? "wake-up" + (link.name != "wake-up" && !link.name.empty() ? " by " + link.name : "")
             : describe(link);
}

std::vector<double> values_of_step(const Snapshot& snapshot, const PathStep& step,
                                   const std::optional<Scheduling>& states) {
  const Nanos length = step.range.to - step.range.from;
  const auto known = [&](Nanos Scheduling::*part) { return states ? static_cast<double>((*states).*part) : NAN; };
  return {static_cast<double>(step.range.from - snapshot.begin),
          static_cast<double>(length),
          step.next ? static_cast<double>(step.next->to_time - step.next->from_time) : NAN,
          known(&Scheduling::running),
          known(&Scheduling::runnable),
          known(&Scheduling::blocked),
          static_cast<double>(length - (states ? states->running + states->runnable + states->blocked : 0))};
}

/// A GPU runs while it is in a zone, and is otherwise blocked until it gets work.
Scheduling states_of_gpu(Reader& reader, const Track& track, Range range) {
  Scheduling states{.precision = Precision::exact, .wall = range.to - range.from};
  for (const NameRow& row : zone_totals(reader, track, range))
    add_to(reader.dictionary().text(row.name) == kUntimedName ? states.unknown : states.running, row.self);
  states.blocked = states.wall - states.running - states.unknown;
  return states;
}

/// The longest part of a task's step that one thread ran.
std::optional<TaskRun> longest_run_in(Reader& reader, const Snapshot& snapshot, const PathStep& step) {
  std::optional<TaskRun> longest;
  visit_runs(reader, snapshot, step.track, step.range, WalkOrder::forwards, [&](TaskRun run) {
    run.range = clipped(run.range, step.range);
    const bool is_longer = !longest || run.range.to - run.range.from > longest->range.to - longest->range.from;
    if (is_longer && run.thread != kNoTrack) longest = run;
    return true;
  });
  return longest;
}

void add_step(Reader& reader, const Snapshot& snapshot, ThreadFinder& threads, const PathStep& step, Report& report) {
  const ThreadTracks thread = threads.find(step.track, step.range.to);
  const Nanos half = (step.range.to - step.range.from) / 2;
  std::optional<Scheduling> states = snapshot.tracks[step.track]->traits().is_gpu
                                         ? states_of_gpu(reader, *snapshot.tracks[step.track], step.range)
                                         : states_of(reader, snapshot, step.track, step.range);
  if (states->precision != Precision::exact) states.reset();
  const std::optional<TaskRun> run = longest_run_in(reader, snapshot, step);
  StepActivity activity;
  describe_zones(reader, snapshot, thread.own, step.range, activity);
  if (states && states->ready + states->waiting > half) {
    activity.wait = name_of_state(states->ready > states->waiting ? RunState::ready : RunState::waiting);
  } else {
    describe_samples(reader, snapshot, run ? threads.find(run->thread, run->range.from).samples : thread.samples,
                     run ? run->range : step.range, states ? std::optional(states->blocked > half) : std::nullopt,
                     activity);
  }
  const std::string ran_on = run ? name_of(*snapshot.tracks[run->thread]) : "";

  const Track& track = *snapshot.tracks[step.track];
  const std::string process = track.process != kNoProcess ? snapshot.processes[track.process].name : "";
  const std::string then = step.next ? words_for_handover(snapshot, *step.next) : "";
  const std::string note = step.is_cut_short ? "its waits are not followed" + (then.empty() ? "" : "; " + then) : then;
  const std::string words = words_for(activity);
  Report::Row& row = report.add_row(name_of(track) + (activity.is_mostly_in_zones ? ": " + activity.zone : words),
                                    values_of_step(snapshot, step, states), note);
  row.texts.insert(row.texts.end(), {{"thread", name_of(track)},
                                     {"process", process},
                                     {"zone", activity.zone},
                                     {"function", activity.function},
                                     {"wait", activity.wait},
                                     {"then", then},
                                     {"ran_on", ran_on}});
  row.time = step.range.from;
  TableRow& shown = report.table.rows.back();
  const bool names_process = snapshot.processes.size() > 1 && !process.empty() && process != name_of(track);
  shown.title = (names_process ? printable(process) + "/" : "") + set_row_thread(shown, snapshot, track) +
                printable((run ? " on " + ran_on : "") + words);
}

}  // namespace

Report report_of(Reader& reader, const Snapshot& snapshot, const std::vector<PathStep>& path) {
  constexpr Column::Form kTime = Column::Form::time;
  Report report;
  report.add_column("start_ns", {"Start", "From the capture's start"});
  report.add_column("duration_ns", {"Length", "Of this stretch"});
  report.add_column("handover_ns", {"Then", "The time from its end until the next thread went on", kTime, 4});
  report.add_column("running_ns", {"Running", "On a core", kTime, 2});
  report.add_column("runnable_ns", {"Runnable", "Waiting for a core, or for a thread to run the task", kTime, 3});
  report.add_column("blocked_ns", {"Blocked", "Waiting for something that the path does not follow", kTime, 1});
  report.add_column("unknown_ns", {"Unknown", "The part whose scheduling was not observed", kTime, 2});
  ThreadFinder threads(snapshot);
  for (const PathStep& step : path) add_step(reader, snapshot, threads, step, report);
  return report;
}

}  // namespace kymo::analysis

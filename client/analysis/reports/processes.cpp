#include "client/analysis/reports/processes.hpp"

#include <fmt/core.h>

#include <cmath>
#include <set>

#include "client/analysis/search/pattern.hpp"
#include "client/analysis/units.hpp"
#include "client/capture/model/process_labels.hpp"
#include "client/capture/model/text.hpp"

namespace kymo::analysis {
namespace {

/// The process's title or else its command line, as much of it as fits beside a row of numbers.
std::string process_note(const Process& process) {
  constexpr size_t kLongestNote = 100;
  const std::string text = !process.title.empty() ? process.title : command_line_of(process);
  std::string_view rest = text;
  for (size_t count = 0; count < kLongestNote && !rest.empty(); ++count) take_character(rest);
  return text.substr(0, text.size() - rest.size()) + (rest.empty() ? "" : "…");
}

}  // namespace

std::optional<TimeAccounts> time_accounts(Reader& reader, const Snapshot& snapshot, const Scope& scope,
                                          const OnProgress& on_progress) {
  TimeAccounts accounts;
  std::map<ProcessIndex, ProcessTimes> by_process;
  std::set<TrackIndex> schedules;
  for (const TrackIndex track_index : scope.tracks) {
    if (on_progress && !on_progress(to_double(accounts.threads.size()) / to_double(scope.tracks.size())))
      return std::nullopt;
    const Track& track = *snapshot.tracks[track_index];
    const Scheduling& times = accounts.threads.emplace_back(scheduling_of(reader, snapshot, track_index, scope.range));
    if (track.schedule != kNoTrack ? !schedules.insert(track.schedule).second : track.is_of_handlers) continue;
    for (ProcessTimes* sum : {&by_process[track.process], &accounts.all}) {
      sum->threads += times.wall != 0 ? 1 : 0;
      sum->times.merge(times);
    }
  }
  for (auto& [process_index, sum] : by_process) {
    sum.process = process_index;
    if (process_index != kNoProcess) accounts.processes.push_back(std::move(sum));
  }
  std::ranges::stable_sort(accounts.processes, std::greater(),
                           [](const ProcessTimes& each) { return each.times.running; });
  return accounts;
}

std::vector<Fact> facts_of(const TimeAccounts& accounts) {
  const Scheduling& all = accounts.all.times;
  if (!all.precision) return {};
  std::vector<Fact> facts{{"CPU time", all.has_times() ? format_time(all.running) : "unknown"}};
  if (const std::optional<CpuSplit> split = all.split(); split && all.running != 0)
    facts[0].value += fmt::format(" ({} user, {} kernel)", format_time(split->user), format_time(split->kernel));
  if (all.unknown != 0) {
    facts.push_back({"not observed", fmt::format("{} ({:.1f} % of the threads' time)", format_time(all.unknown),
                                                 100 * to_double(all.unknown) / to_double(all.wall))});
  }
  return facts;
}

void add_time_columns(Report& report) {
  constexpr Column::Form kTime = Column::Form::time;
  report.add_column("running_ns", {"CPU time", "On a core"});
  report.add_column("user_ns", {"User", "The CPU time in the program's code, judged by the samples", kTime, 2});
  report.add_column("kernel_ns", {"Kernel", "The CPU time in the kernel, judged by the samples", kTime, 2});
  report.add_column("runnable_ns", {"Runnable", "Waiting for a core", kTime, 3});
  report.add_column("blocked_ns", {"Blocked", "Waiting for anything else", kTime, 3});
  report.add_column("unknown_ns", {"Unknown", "Alive, but not observed", kTime, 1});
}

std::vector<double> time_values(const Scheduling& times) {
  const auto known = [&](Nanos time) { return times.has_times() ? to_double(time) : NAN; };
  const std::optional<CpuSplit> split = times.split();
  return {known(times.running),
          split ? to_double(split->user) : NAN,
          split ? to_double(split->kernel) : NAN,
          known(times.runnable),
          known(times.blocked),
          to_double(times.unknown)};
}

Report process_report(const Snapshot& snapshot, const TimeAccounts& accounts) {
  Report report;
  add_time_columns(report);
  report.add_column("share", {"CPU share", "Of the CPU time of all these processes", Column::Form::share, 1});
  report.add_column("threads", {"Threads", "Those that lived in the range", Column::Form::count, 4});
  report.add_column("pid", {"Pid", "The process's id", Column::Form::id});
  report.add_column("parent_pid", {"Parent", "The id of the process that started it", Column::Form::id, 4});
  const Nanos all = accounts.all.times.running;
  const auto id = [](uint32_t pid) { return pid != 0 && pid < kFirstMadeUpId ? to_double(pid) : NAN; };
  for (const auto& [process_index, threads, times] : accounts.processes) {
    if (threads == 0) continue;
    const Process& process = snapshot.processes[process_index];
    std::vector<double> values = time_values(times);
    values.insert(values.end(), {times.has_times() && all != 0 ? to_double(times.running) / to_double(all) : NAN,
                                 to_double(threads), id(process.pid), id(process.parent_pid)});
    const std::string label = label_of(snapshot, process_index);
    // A label that has all of the title after its first word need not be repeated.
    const bool has_title = !process.title.empty() && label.ends_with(process.title.substr(process.title.find(' ') + 1));
    Report::Row& row = report.add_row(label + on_machine(snapshot, process.machine), std::move(values),
                                      has_title ? "" : process_note(process));
    row.texts = {{"name", process.name}, {"label", label}};
    if (has_several_machines(snapshot)) row.texts.emplace_back("machine", machine_name(snapshot, process.machine));
    row.process = process_index;
  }
  return report;
}

Result<std::vector<ProcessIndex>> find_processes(const Snapshot& snapshot, const std::string& expression) {
  Result<Pattern> anywhere = Pattern::expression(expression);
  if (!anywhere.ok()) return anywhere.error();
  // An expression that quotes all up to its end cannot be put in a group, and then matches no pid.
  Result<Pattern> whole = Pattern::expression("^(?:" + expression + ")$");
  std::vector<ProcessIndex> with_that_pid;
  std::vector<ProcessIndex> found;
  for (const ProcessIndex process_index : snapshot.processes.indices()) {
    const Process& process = snapshot.processes[process_index];
    const std::string pid = std::to_string(process.pid);
    if (pid == expression) with_that_pid.push_back(process_index);
    const auto matches = [&](const std::string& text) { return !text.empty() && anywhere->matches(valid_utf8(text)); };
    const bool has_rank = process.rank != kNoRank && whole.ok() && whole->matches(fmt::format("rank {}", process.rank));
    if (has_rank || (whole.ok() && whole->matches(pid)) || matches(process.name) || matches(process.title) ||
        matches(command_line_of(process)))
      found.push_back(process_index);
  }
  return with_that_pid.empty() ? found : with_that_pid;
}

}  // namespace kymo::analysis

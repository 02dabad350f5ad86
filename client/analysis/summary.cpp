#include "client/analysis/summary.hpp"

#include <fmt/core.h>

#include "client/analysis/point_lookup.hpp"
#include "client/analysis/units.hpp"
#include "client/capture/text.hpp"

namespace kymo {
namespace {

uint64_t* total_for(Summary& summary, SeriesKind kind) {
  switch (kind) {
    case SeriesKind::counter: return &summary.counter_points;
    case SeriesKind::frames: return &summary.frame_boundaries;
    case SeriesKind::messages: return &summary.messages;
    default: return nullptr;
  }
}

std::vector<std::string> warnings_of(const Capture& capture, const Snapshot& snapshot) {
  constexpr size_t kMaxProcessWarnings = 20;
  std::vector<std::string> warnings;
  size_t left_out = 0;
  const auto add = [&](std::string warning) {
    if (warnings.size() < kMaxProcessWarnings) return warnings.push_back(std::move(warning));
    ++left_out;
  };
  for (const Process& process : snapshot.processes) {
    if (process.ending == Ending::dropped) {
      add(fmt::format("the stream of {} broke off, so its last events may be missing", title_of(process)));
    }
    if (process.lost_events != 0) {
      add(fmt::format("{} events of {} were lost because the client fell behind; --lossless makes the program wait",
                      format_count(process.lost_events), title_of(process)));
    }
  }
  if (left_out != 0) warnings.push_back(fmt::format("and {} more warnings like those", left_out));
  for (size_t kind = 0; kind < kProblemKinds; ++kind) {
    const uint64_t count = snapshot.problems[kind];
    const char* what = describe(static_cast<Problem>(kind));
    if (count != 0) warnings.push_back(count == 1 ? what : fmt::format("{} ({} times)", what, format_count(count)));
  }
  if (capture.has_unreadable_parts) warnings.emplace_back("parts of the file are damaged, and are left out");
  return warnings;
}

const char* describe(Ending ending) {
  switch (ending) {
    case Ending::none: return "live";
    case Ending::exited: return "it exited";
    case Ending::server_stopped: return "it called kymo_stop";
    case Ending::client_stopped: return "the recording was stopped";
    case Ending::dropped: return "its stream broke off";
  }
  return "it ended";
}

}  // namespace

const char* describe(Problem problem) {
  switch (problem) {
    case Problem::end_without_begin: return "an end without a begin was ignored";
    case Problem::begin_without_end: return "a begin without an end was closed with the scope around it";
    case Problem::detail_without_zone: return "a text, number or colour outside any zone was ignored";
    case Problem::too_deep: return "a zone nested too deeply was left out";
    case Problem::text_shortened: return "a long text was shortened";
    case Problem::resumed: return "a thread went on after kymo_pause, which ended its open zones and left events out";
    case Problem::damaged_chunk: return "a damaged chunk was skipped";
    case Problem::cut_file: return "the file is cut short, and was read up to its last whole chunk";
    case Problem::too_many_names: return "a run-time name beyond the limit is shown as (too many names)";
    case Problem::rebuilt_index: return "the index was damaged, and has been rebuilt";
  }
  return "the program reported a problem that this Kymo does not know";
}

std::string describe(const Process& process) {
  return fmt::format("{} on {}: {}", title_of(process), printable(process.host), describe(process.ending));
}

const char* name_of(Ending ending) {
  constexpr const char* kNames[] = {"live", "exited", "server_stopped", "client_stopped", "dropped"};
  return static_cast<size_t>(ending) < std::size(kNames) ? kNames[static_cast<size_t>(ending)] : "other";
}

std::vector<Fact> facts_of(const Summary& summary) {
  const std::string unfinished = fmt::format(" ({} unfinished)", format_count(summary.unfinished_zones));
  const auto rate = [&](uint64_t count) {
    return format_compact(static_cast<double>(count) * kSecond /
                          static_cast<double>(std::max<Nanos>(summary.duration, 1)));
  };
  return {{"duration", format_time(summary.duration)},
          {"complete", summary.complete ? "yes" : "no"},
          {"zones", format_count(summary.zones) + (summary.unfinished_zones != 0 ? unfinished : "")},
          {"zones a second", rate(summary.zones)},
          {"frames a second", rate(summary.frame_boundaries)},
          {"frame boundaries", format_count(summary.frame_boundaries)},
          {"counter points", format_count(summary.counter_points)},
          {"messages", format_count(summary.messages)},
          {"lost events", format_count(summary.lost_events)}};
}

std::string title_of(const Process& process) {
  return fmt::format("{} (pid {})", printable(process.name), process.pid);
}

std::string name_of(const Thread& thread) {
  return thread.name.empty() ? fmt::format("thread {}", thread.system_id) : thread.name;
}

Summary summarize(const Capture& capture, const Snapshot& snapshot) {
  Summary summary;
  summary.duration = snapshot.end - snapshot.begin;
  summary.complete = snapshot.problems[static_cast<size_t>(Problem::cut_file)] == 0;
  for (const Process& process : snapshot.processes) {
    summary.complete &= process.ending != Ending::none && process.ending != Ending::dropped;
    summary.events += process.events;
    summary.lost_events += process.lost_events;
  }
  for (const auto& thread : snapshot.threads) {
    summary.zones += thread->zones;
    summary.unfinished_zones += thread->unfinished_zones;
    summary.thread_zones.push_back(thread->zones);
  }
  for (const auto& series : snapshot.series) {
    if (uint64_t* total = total_for(summary, series->kind)) *total += series->total.count;
  }
  summary.warnings = warnings_of(capture, snapshot);
  return summary;
}

Summary summarize(Capture& capture, const Snapshot& snapshot, const Scope& scope) {
  Summary summary = summarize(capture, snapshot);
  if (scope.range == Range{} && scope.threads.size() == snapshot.threads.size()) return summary;

  Reader reader(capture);
  summary.duration = scope.range.overlap(snapshot.begin, snapshot.end);
  summary.zones = summary.unfinished_zones = summary.counter_points = summary.frame_boundaries = summary.messages = 0;
  summary.thread_zones.clear();
  for (const uint32_t thread : scope.threads) {
    uint64_t& zones = summary.thread_zones.emplace_back(0);
    for (const NameRow& row : statistics(reader, snapshot, {scope.range, {thread}})) {
      zones += row.count();
      summary.unfinished_zones += row.unfinished;
    }
    summary.zones += zones;
  }
  for (const auto& series : snapshot.series) {
    if (uint64_t* total = total_for(summary, series->kind)) *total += count_points(reader, *series, scope.range);
  }
  summary.warnings = warnings_of(capture, snapshot);
  return summary;
}

}  // namespace kymo

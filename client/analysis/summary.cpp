#include "client/analysis/summary.hpp"

#include <fmt/core.h>

#include <csignal>
#include <cstring>
#include <map>

#include "client/analysis/busy_range.hpp"
#include "client/analysis/flat_table.hpp"
#include "client/analysis/point_lookup.hpp"
#include "client/analysis/scheduling.hpp"
#include "client/analysis/units.hpp"
#include "client/capture/text.hpp"

namespace kymo {
namespace {

uint64_t* total_for(Summary& summary, const Series& series) {
  switch (series.kind) {
    case SeriesKind::counter: return series.signal != Signal::memory ? &summary.counter_points : nullptr;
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
  for (const Stream& stream : snapshot.streams) {
    if (stream.lost_records != 0) {
      add(fmt::format(
          "{} of the kernel's records were lost, so some switches or samples are missing; a lower rate helps, and so "
          "does more locked memory (ulimit -l)",
          format_count(stream.lost_records)));
    }
    if (stream.ending == Ending::dropped) {
      add(fmt::format("the stream of {} broke off, so its last events may be missing",
                      stream.process != kNowhere ? title_of(stream.name, stream.pid) : "scheduling and samples"));
    }
    if (stream.ending == Ending::killed)
      add(title_of(stream.name, stream.pid) + " " + describe(stream.ending, stream.end_code));
    if (stream.lost_events > snapshot.problems[static_cast<size_t>(Problem::no_room)]) {
      add(fmt::format(
          "{} events of {} were lost because the client fell behind or was cut off; --lossless makes the program wait",
          format_count(stream.lost_events), title_of(stream.name, stream.pid)));
    }
  }
  if (left_out != 0) warnings.push_back(fmt::format("and {} more warnings like those", left_out));
  for (const Remark& remark : snapshot.remarks) {
    if (remark.is_warning) warnings.push_back(printable(remark.text));
  }
  for (size_t kind = 0; kind < kProblemKinds; ++kind) {
    const uint64_t count = snapshot.problems[kind];
    const char* what = describe(static_cast<Problem>(kind));
    if (count != 0) warnings.push_back(count == 1 ? what : fmt::format("{} ({} times)", what, format_count(count)));
  }
  if (capture.has_unreadable_parts) warnings.emplace_back("parts of the file are damaged, and are left out");
  return warnings;
}

/// Charts that are missing for one reason share a note.
std::vector<std::string> notes_of(const Snapshot& snapshot) {
  constexpr std::string_view kOne = "the chart ";
  constexpr std::string_view kMissing = " is missing: ";
  std::vector<std::string> notes;
  std::string names;
  std::string cause;
  for (const Remark& remark : snapshot.remarks) {
    if (remark.is_warning) continue;
    const std::string text = printable(remark.text);
    const size_t end = text.starts_with(kOne) ? text.find(kMissing) : std::string::npos;
    const std::string name = end != std::string::npos ? text.substr(kOne.size(), end - kOne.size()) : "";
    const std::string last_cause = std::exchange(cause, name.empty() ? "" : text.substr(end + kMissing.size()));
    if (!cause.empty() && cause == last_cause) {
      names.append(", ").append(name);
      notes.back() = fmt::format("the charts {} are missing: {}", names, cause);
    } else {
      names = name;
      notes.push_back(text);
    }
  }
  return notes;
}

}  // namespace

std::string describe(Ending ending, int64_t code) {
  switch (ending) {
    case Ending::none: return "is live";
    case Ending::exited: return "exited";
    case Ending::server_stopped: return "called kymo_stop";
    case Ending::client_stopped: return "is no longer recorded";
    case Ending::dropped: return "broke off its stream";
    case Ending::killed: {
      const char* name = code > 0 && code < NSIG ? sigabbrev_np(static_cast<int>(code)) : nullptr;
      return name != nullptr ? fmt::format("was killed by SIG{}", name) : fmt::format("was killed by signal {}", code);
    }
    case Ending::quit: return code >= 0 ? fmt::format("quit with status {}", code) : "quit";
    case Ending::replaced: return "called exec";
  }
  return "ended";
}

const char* describe(Problem problem) {
  switch (problem) {
    case Problem::end_without_begin: return "an end without a begin was ignored";
    case Problem::begin_without_end: return "a begin without an end was closed with the scope around it";
    case Problem::detail_without_zone: return "a text, number or colour outside any zone was ignored";
    case Problem::too_deep: return "a zone nested too deeply was left out";
    case Problem::text_shortened: return "a long text was shortened";
    case Problem::resumed: return "a thread went on after kymo_pause, which ended its open zones and left events out";
    case Problem::no_room: return "an event in a signal handler found no room, and was lost";
    case Problem::release_without_lock: return "a lock was released by a thread that did not hold it";
    case Problem::unknown_free: return "a free of an address that is not allocated in that pool was ignored";
    case Problem::reused_address:
      return "an address was allocated again without a free, so the old block was freed there";
    case Problem::end_without_span: return "a span's end without a begin was ignored";
    case Problem::reused_id: return "a span or flow began with the id of an open one, which was left unfinished";
    case Problem::task_entered_twice:
      return "a task was entered while it was running; on another thread, that run has a row of its own";
    case Problem::end_without_flow: return "a flow's step or end had no begin, so it has no arrow";
    case Problem::bad_own_time:
      return "a signal's own time was not within the last hour on kymo_now's clock, so the time of the call is used";
    case Problem::too_many_at_once:
      return "a span, task, flow, lock or allocation past the limit on those that are open at once was left out";
    case Problem::damaged_chunk: return "a damaged chunk was skipped";
    case Problem::cut_file: return "the file is cut short, and was read up to its last whole chunk";
    case Problem::too_many_names: return "a run-time name beyond the limit is shown as (too many names)";
    case Problem::rebuilt_index: return "the index was damaged, and has been rebuilt";
    case Problem::long_name: return "a name or text was cut to the limit of 16,384 bytes";
    case Problem::deep_block: return "a block was left out, since it goes past the limit of 262,144 nested zones";
    case Problem::too_many_open_zones:
      return "a block was left out, since it goes past the limit of 2,097,152 zones open at once";
    case Problem::too_many_tracks: return "data past the limit of 1,048,576 threads and tracks was left out";
    case Problem::too_many_streams: return "a process past the limit of 262,144 streams was left out";
    case Problem::too_many_series: return "points past the limit of 1,048,576 counters and other series were left out";
    case Problem::too_many_sites:
      return "a site past the limit of 4,194,303, or of 4,096 bytes of derived sites for each byte observed, is shown "
             "as "
             "(unknown site)";
    case Problem::large_chunk: return "a chunk over the limit of 16 MiB, or of 512 MiB for the index, was skipped";
    case Problem::too_many_mappings:
      return "code past the limit of 4,194,304 mappings, or of 64 copied by fork for each observation, has no name";
  }
  return "the program reported a problem that this Kymo does not know";
}

std::vector<ProgramPart> parts_of(const Snapshot& snapshot) {
  std::multimap<uint32_t, const Stream*> servers;
  const Stream* watcher = nullptr;
  for (const Stream& stream : snapshot.streams) {
    servers.emplace(stream.process, &stream);
    if (stream.process == kNowhere || watcher == nullptr) watcher = &stream;
  }
  std::vector<ProgramPart> parts;
  for (uint32_t place = 0; watcher != nullptr && place < snapshot.processes.size(); ++place) {
    const Process& process = snapshot.processes[place];
    auto [each, end] = servers.equal_range(place);
    if (each == end && !process.is_foreign)
      parts.push_back({process.pid, process.name, watcher->host,
                       process.end != kEndOfTime           ? Ending::exited
                       : watcher->ending == Ending::exited ? Ending::client_stopped
                                                           : watcher->ending});
    for (; each != end; ++each)
      parts.push_back(
          {process.pid, each->second->name, each->second->host, each->second->ending, each->second->end_code});
  }
  return parts;
}

std::string describe(const ProgramPart& part) {
  // Nothing more is known of one that was imported.
  if (part.host.empty() && part.ending == Ending::exited) return title_of(part.name, part.pid);
  return fmt::format("{} on {} {}", title_of(part.name, part.pid), printable(part.host),
                     describe(part.ending, part.code));
}

bool is_foreign(const Snapshot& snapshot, const Thread& thread) {
  return thread.process != kNowhere && snapshot.processes[thread.process].is_foreign;
}

std::vector<std::string> missing_charts(const Snapshot& snapshot) {
  std::vector<std::string> names;
  for (const char* name : kChartNames) {
    const std::string start = fmt::format("the chart '{}' is missing", name);
    if (std::any_of(snapshot.remarks.begin(), snapshot.remarks.end(),
                    [&](const Remark& remark) { return remark.text.starts_with(start); }))
      names.emplace_back(name);
  }
  return names;
}

uint32_t pid_of(const Snapshot& snapshot, const Thread& thread) {
  return thread.process != kNowhere ? snapshot.processes[thread.process].pid : 0;
}

const char* name_of(Ending ending) {
  constexpr const char* kNames[] = {"live",    "exited", "server_stopped", "client_stopped",
                                    "dropped", "killed", "quit",           "replaced"};
  return static_cast<size_t>(ending) < std::size(kNames) ? kNames[static_cast<size_t>(ending)] : "other";
}

std::string contents_of(const Summary& summary) {
  if (summary.samples == 0) return count_of(summary.zones, "zone");
  return (summary.zones != 0 ? count_of(summary.zones, "zone") + " and " : "") + count_of(summary.samples, "sample");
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
          {"spans", format_count(summary.spans)},
          {"frame boundaries", format_count(summary.frame_boundaries)},
          {"counter points", format_count(summary.counter_points)},
          {"messages", format_count(summary.messages)},
          {"samples", format_count(summary.samples)},
          {"lost events", format_count(summary.lost_events)},
          {"lost kernel records", format_count(summary.lost_records)}};
}

std::string title_of(const std::string& name, uint32_t pid) {
  return pid < kFirstMadeUpId ? fmt::format("{} (pid {})", printable(name), pid) : printable(name);
}

std::string name_of(const Thread& thread) {
  return thread.name.empty() ? fmt::format("thread {}", thread.system_id) : thread.name;
}

Summary summarize(const Capture& capture, const Snapshot& snapshot) {
  Summary summary;
  summary.duration = snapshot.end - snapshot.begin;
  summary.complete = snapshot.problems[static_cast<size_t>(Problem::cut_file)] == 0;
  for (const Stream& stream : snapshot.streams) {
    summary.complete &=
        stream.ending != Ending::none && stream.ending != Ending::dropped && stream.ending != Ending::killed;
    summary.events += stream.events;
    summary.lost_events += stream.lost_events;
    summary.lost_records += stream.lost_records;
  }
  for (const auto& thread : snapshot.threads) {
    summary.samples += thread->samples;
    if (thread->role == Role::spans) summary.spans += thread->zones;
    if (!has_own_zones(thread->role)) continue;
    summary.zones += thread->zones;
    summary.unfinished_zones += thread->unfinished_zones;
  }
  summary.notes = notes_of(snapshot);
  if (const std::optional<Range> busy = busy_range(snapshot)) {
    summary.notes.push_back(
        "the tracks lie far apart in time, as if on different clocks; pictures start with the busiest " +
        format_time(busy->to - busy->from) + ", and not with all");
  }
  for (const auto& series : snapshot.series) {
    if (uint64_t* total = total_for(summary, *series)) *total += series->total.count;
  }
  summary.warnings = warnings_of(capture, snapshot);
  return summary;
}

Summary summarize(Capture& capture, const Snapshot& snapshot, const Scope& scope) {
  Summary summary = summarize(capture, snapshot);

  Reader reader(capture);
  summary.duration = scope.range.overlap(snapshot.begin, snapshot.end);
  summary.zones = summary.unfinished_zones = summary.counter_points = summary.frame_boundaries = summary.messages = 0;
  summary.samples = summary.spans = 0;
  const auto count = [&](uint32_t place, uint64_t& total) {
    const Thread& thread = *snapshot.threads[place];
    NameRow all;
    if (scope.range == Range{}) {
      all = {0, thread.zones - thread.unfinished_zones, thread.unfinished_zones};
    } else {
      for (const NameRow& row : statistics(reader, snapshot, {scope.range, {place}})) all.merge(row);
    }
    total += all.count();
    if (has_own_zones(thread.role)) summary.unfinished_zones += all.unfinished;
    return all.count();
  };
  std::multimap<uint32_t, uint32_t> overlaps;  // by the thread that they are of
  for (uint32_t place = 0; place < snapshot.threads.size(); ++place) {
    const Thread& thread = *snapshot.threads[place];
    if (thread.role == Role::zones && thread.parent != kNowhere) overlaps.emplace(thread.parent, place);
  }
  for (const uint32_t place : scope.threads) {
    const Thread& thread = *snapshot.threads[place];
    uint64_t zones = thread.role == Role::zones && thread.parent == kNowhere ? count(place, summary.zones) : 0;
    for (auto [each, end] = overlaps.equal_range(place); each != end; ++each)
      zones += count(each->second, summary.zones);
    summary.thread_zones.push_back(zones);
  }
  const bool has_all = scope.threads == distinct_threads(snapshot);
  for (uint32_t place = 0; has_all && place < snapshot.threads.size(); ++place) {
    if (snapshot.threads[place]->role == Role::task) count(place, summary.zones);
    if (snapshot.threads[place]->role == Role::spans) count(place, summary.spans);
  }
  for (const NameId event : sampled_events(snapshot)) {
    const Scope sampled{.range = scope.range, .threads = tracks_of(snapshot, scope.threads, event), .event = event};
    const FlatTable flat = *flat_table(reader, snapshot, sampled, Grouping::name);
    summary.samples += flat.totals.size() > 1 ? static_cast<uint64_t>(flat.totals[1]) : 0;
  }
  for (const auto& series : snapshot.series) {
    if (uint64_t* total = total_for(summary, *series)) *total += count_points(reader, *series, scope.range);
  }
  summary.warnings = warnings_of(capture, snapshot);
  return summary;
}

}  // namespace kymo

#include "client/analysis/reports/warnings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "client/analysis/reports/summary.hpp"
#include "client/analysis/units.hpp"
#include "client/analysis/zones/busy_range.hpp"
#include "client/analysis/zones/point_lookup.hpp"
#include "client/capture/model/process_labels.hpp"
#include "client/capture/model/text.hpp"

namespace kymo::analysis {
namespace {

/// A live program gets some time to start drawing.
bool has_drawn_nothing(const Snapshot& snapshot) {
  constexpr Nanos kStartUp = 10 * kSecond;
  const bool is_starting = snapshot.end - snapshot.begin < kStartUp &&
                           std::ranges::count(snapshot.streams, Ending::none, &Stream::ending) != 0;
  return !is_starting && std::ranges::none_of(snapshot.tracks, [](const auto& track) {
    return (track->traits().is_gpu && track->zones != 0) || track->kind == TrackKind::gpu_waits;
  });
}

}  // namespace

const char* describe(Problem problem) {
  switch (problem) {
    case Problem::end_without_begin: return "an end without a begin was ignored";
    case Problem::begin_without_end: return "a begin without an end was closed with the scope around it";
    case Problem::detail_without_zone:
      return "an attribute, text, number or colour outside any zone, span or task was ignored";
    case Problem::too_deep: return "a zone nested too deeply was left out";
    case Problem::leaked_zones:
      return "begins without ends filled a thread's stack, so its open zones were stopped, unfinished";
    case Problem::late_name: return "a zone was renamed after its begin had been sent, so the name is only its text";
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
    case Problem::gpu_no_timestamps: return "a GPU's queue has no timestamps, so the time of its work is unknown";
    case Problem::gpu_lost: return "the GPU's device was lost, so the time of the work that was under way is unknown";
    case Problem::gpu_queries_full: return "no query was left for some work on the GPU, so it was not timed";
    case Problem::gpu_disjoint:
      return "a GPU's clock jumped, and was aligned again; work that the jump fell in was not timed";
    case Problem::gpu_backwards: return "a GPU's timestamp went backwards, so a zone has the length 0 or no times";
    case Problem::gpu_not_timed: return "some work on the GPU could not be timed";
    case Problem::gpu_wrapped: return "a GPU's timestamps wrapped around, and were counted on from there";
    case Problem::gpu_moved:
      return "a GPU zone lay before its submit or in the future, beyond the clock's error, and was moved";
    case Problem::unknown: break;
  }
  return "the program reported a problem that this Kymo does not know";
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
                      stream.process != kNoProcess
                          ? title_of(snapshot, stream)
                          : "scheduling and samples" + printable(on_machine(snapshot, stream.machine))));
    }
    if (stream.ending == Ending::killed)
      add(title_of(snapshot, stream) + " " + describe(stream.ending, stream.end_code));
    if (stream.lost_events > snapshot.problems[static_cast<size_t>(Problem::no_room)]) {
      add(fmt::format(
          "{} events of {} were lost because the client fell behind or was cut off; --lossless makes the program wait",
          format_count(stream.lost_events), title_of(snapshot, stream)));
    }
  }
  if (left_out != 0) warnings.push_back(fmt::format("and {} more warnings like those", left_out));
  for (const Remark& remark : snapshot.remarks) {
    if (remark.is_warning) warnings.push_back(printable(remark.text));
    if (remark.topic == Remark::Topic::gpu_request && has_drawn_nothing(snapshot)) {
      warnings.emplace_back(
          "--gpu found no frames and no GPU work: the program drew nothing with Vulkan, GLX or EGL, or did so in a "
          "process that cleared its environment or runs in a sandbox");
    }
  }
  for (size_t kind = 0; kind < kProblemKinds; ++kind) {
    const uint64_t count = snapshot.problems[kind];
    const char* what = describe(static_cast<Problem>(kind));
    // Only signal handlers and real-time threads drop an event rather than wait, and the stream does not say which.
    if (static_cast<Problem>(kind) == Problem::no_room && count != 0 &&
        std::ranges::none_of(snapshot.tracks, [](const auto& thread) { return thread->is_of_handlers; }))
      what = "an event on a real-time thread found no room, and was lost";
    if (count != 0) warnings.push_back(count == 1 ? what : fmt::format("{} ({} times)", what, format_count(count)));
  }
  if (capture.has_unreadable_parts) warnings.emplace_back("parts of the file are damaged, and are left out");
  return warnings;
}

std::vector<std::string> notes_of(const Snapshot& snapshot) {
  std::vector<std::string> notes;
  std::string charts;
  std::string last_cause;
  for (const Remark& remark : snapshot.remarks) {
    if (remark.is_warning || remark.topic == Remark::Topic::gpu_request) continue;
    const bool has_same_cause = std::exchange(last_cause, remark.cause) == remark.cause && !remark.cause.empty();
    if (!has_same_cause) charts.clear();
    charts += fmt::format("{}'{}'", has_same_cause ? ", " : "", remark.chart);
    if (has_same_cause) notes.pop_back();
    notes.push_back(
        printable(has_same_cause ? fmt::format("the charts {} are missing: {}", charts, remark.cause) : remark.text));
  }
  if (const std::optional<Range> busy = busy_range(snapshot)) {
    notes.push_back("the tracks lie far apart in time, as if on different clocks; pictures start with the busiest " +
                    format_time(busy->to - busy->from) + ", and not with all");
  }
  return notes;
}

std::string overhead_note(Reader& reader, const Snapshot& snapshot) {
  Nanos time = 0;
  for (const auto& series : snapshot.series) {
    if (series->kind != SeriesKind::overhead) continue;
    visit_points(reader, *series, {}, [&](std::span<const Point> points) {
      for (const Point& point : points) add_to(time, point.number);
      return true;
    });
  }
  if (time < std::max((snapshot.end - snapshot.begin) / 100, 20 * kMillisecond)) return {};
  return "events came faster than they could be recorded, so threads helped or waited for " + format_time(time) +
         " in all; their zones include that time";
}

std::vector<std::string> missing_charts(const Snapshot& snapshot) {
  std::vector<std::string> names;
  for (const char* name : kChartNames) {
    if (std::ranges::find(snapshot.remarks, name, &Remark::chart) != snapshot.remarks.end()) names.emplace_back(name);
  }
  return names;
}

}  // namespace kymo::analysis

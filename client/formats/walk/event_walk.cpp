#include "client/formats/walk/event_walk.hpp"

#include <fmt/core.h>

#include <set>

#include "client/analysis/reports/summary.hpp"
#include "client/capture/model/process_labels.hpp"
#include "client/capture/model/text.hpp"
#include "client/formats/walk/event_cursor.hpp"

namespace kymo::formats {
namespace {

/// Hands out unique ids: the wanted id if it is free, or else an id above all that Linux assigns.
class Ids {
 public:
  explicit Ids(uint32_t last = 5'000'000) : last_(last) {}

  uint32_t claim(uint32_t group, uint32_t preferred) {
    if (preferred != 0 && preferred <= INT32_MAX && taken_.emplace(group, preferred).second) return preferred;
    while (!taken_.emplace(group, ++last_).second) continue;
    return last_;
  }

 private:
  std::set<std::pair<uint32_t, uint32_t>> taken_;
  uint32_t last_;
};

Range range_of(const Scope& scope) {
  // Zones of length 0 at a call's end are in it.
  return scope.call ? Range{scope.call->begin, scope.call->unfinished ? kEndOfTime : scope.call->end + 1} : scope.range;
}

}  // namespace

EventWalk::EventWalk(const ExportJob& job, Output& output)
    : job_(job),
      output_(output),
      snapshot_(*job.run.snapshot),
      read_context_{Reader(*job.run.capture), snapshot_, job.run.scope, range_of(job.run.scope),
                    Gates::Tracks(snapshot_, job.run.capture->dictionary, job.run.scope)},
      export_indices_(snapshot_.tracks.size(), kNotExported) {
  Ids pids;
  for (const ProcessIndex process_index : snapshot_.processes.indices()) {
    const Process& process = snapshot_.processes[process_index];
    const uint32_t pid = pids.claim(0, process.pid);
    const std::string place = on_machine(snapshot_, process.machine);
    // Another machine's process may have taken the pid. The name then keeps the real one.
    const std::string real_pid = pid != process.pid && !place.empty() ? fmt::format(" (pid {})", process.pid) : "";
    tracks_.push_back({.pid = pid,
                       .process = label_of(snapshot_, process_index).append(place).append(real_pid),
                       .name = process.name,
                       .command_line = command_line_of(process)});
  }
  const size_t systems = has_several_machines(snapshot_) ? snapshot_.machines.size() : 1;
  for (MachineIndex machine{0}; machine < systems; ++machine)
    tracks_.push_back(
        {.pid = pids.claim(0, 0), .process = "system" + on_machine(snapshot_, machine), .name = "system"});
  choose_tracks();
  assign_tids();
  for (uint32_t index = 0; index < tracks_.size(); ++index) tracks_[index].index = index;
}

size_t EventWalk::owner_of(ProcessIndex process, uint32_t stream) const {
  if (process != kNoProcess) return process;
  return snapshot_.processes.size() +
         (has_several_machines(snapshot_) ? uint32_t{snapshot_.streams[stream].machine} : 0);
}

uint32_t EventWalk::add_track(const Track& source, std::string name) {
  ExportTrack track = tracks_[owner_of(source.process, source.stream)];
  track.kind = source.kind;
  track.name = std::move(name);
  tracks_.push_back(std::move(track));
  return static_cast<uint32_t>(tracks_.size() - 1);
}

void EventWalk::choose_tracks() {
  const Scope& scope = job_.run.scope;
  std::set<TrackIndex> read(scope.tracks.begin(), scope.tracks.end());
  const bool is_narrowed = scope.function || scope.call || scope.has_gates();
  if (job_.has_all_threads && !is_narrowed) {
    const std::vector<TrackIndex> gpu_tracks = Scope::on_gpu(snapshot_).tracks;
    read.insert(gpu_tracks.begin(), gpu_tracks.end());
  }
  if (scope.event == 0 && !scope.is_gpu && !is_narrowed) {
    for (const NameId event : sampled_events(snapshot_)) {
      const std::vector<TrackIndex> track_indices =
          job_.has_all_threads ? Scope::everything(snapshot_, event).tracks : tracks_of(snapshot_, scope.tracks, event);
      read.insert(track_indices.begin(), track_indices.end());
    }
  }
  // These tracks have messages and flows, even where their zones are not wanted.
  const std::vector<TrackIndex> own = tracks_of(snapshot_, scope.tracks, 0);
  const std::set<TrackIndex> named(own.begin(), own.end());

  for (const TrackIndex track_index : snapshot_.tracks.indices()) {
    const Track& track = *snapshot_.tracks[track_index];
    const bool is_shared = track.traits().is_exported_as_spans || track.kind == TrackKind::state;
    if ((!is_shared && !track.traits().has_call_stacks) || !scope.has_process(track.process)) continue;
    const bool is_read = read.contains(track_index) || (is_shared && job_.has_all_threads);
    if (!is_read && track.traits().is_gpu) continue;
    if (!is_read && !(track.traits().has_own_zones && (job_.has_all_threads || named.contains(track_index)))) continue;
    if (is_read) read_tracks_.push_back(track_index);
    export_indices_[track_index] = add_track(track, is_shared ? track.name : name_of(track));
    tracks_.back().event = track.event;
    tracks_.back().unit = track.unit;
  }
}

void EventWalk::assign_tids() {
  // Readers take a trace for that of one machine, on which a tid is unique, and a main thread's is its process's pid.
  const bool has_machines = has_several_machines(snapshot_);
  Ids tids(has_machines ? 6'000'000 : 5'000'000);
  const auto group_of = [&](const ExportTrack& track) { return has_machines ? 0 : track.pid; };
  for (const ExportTrack& track : tracks_) {
    if (has_machines && track.kind == TrackKind::process) tids.claim(0, track.pid);
  }
  std::map<std::pair<uint32_t, uint32_t>, uint32_t> firsts;
  for (const TrackKind kind :
       {TrackKind::zones, TrackKind::samples, TrackKind::task, TrackKind::spans, TrackKind::state, TrackKind::gpu}) {
    for (const TrackIndex track_index : snapshot_.tracks.indices()) {
      const Track& thread = *snapshot_.tracks[track_index];
      const TrackKind exported_kind = thread.traits().is_exported_as_spans ? TrackKind::spans : thread.kind;
      if (exported_kind != kind || export_indices_[track_index] == kNotExported) continue;
      ExportTrack& track = tracks_[export_indices_[track_index]];
      const uint32_t preferred = traits_of(kind).is_thread ? thread.system_id : 0;
      uint32_t& first = firsts[{track.pid, preferred}];
      const bool is_main = has_machines && first == 0 && preferred != 0 && preferred == pid_of(snapshot_, thread);
      track.tid = is_main                                    ? track.pid
                  : kind == TrackKind::samples && first != 0 ? first
                                                             : tids.claim(group_of(track), preferred);
      if (first == 0) first = track.tid;
    }
  }
  for (ExportTrack& track : tracks_) {
    if (track.kind == TrackKind::process) track.tid = tids.claim(group_of(track), 0);
  }
}

const ExportTrack* EventWalk::track_of(TrackIndex track_index) const {
  return track_index < export_indices_.size() && export_indices_[track_index] != kNotExported
             ? &tracks_[export_indices_[track_index]]
             : nullptr;
}

void EventWalk::give(ExportStep& step) {
  step.time = std::max<Nanos>(step.time - snapshot_.begin, 0);
  (*visit_)(step);
}

Status EventWalk::run(const Options& options, const std::function<void(const ExportStep&)>& visit) {
  constexpr uint64_t kStepsPerProgressReport = 1024;
  visit_ = &visit;
  read_context_.held_bytes = 0;
  read_context_.most_bytes = options.most_bytes;
  std::vector<std::unique_ptr<Cursor>> cursors = open_cursors(options);
  const auto is_later = [&](const std::unique_ptr<Cursor>& one, const std::unique_ptr<Cursor>& other) {
    return options.is_by_time && one->time != other->time ? one->time > other->time : one->source > other->source;
  };
  std::make_heap(cursors.begin(), cursors.end(), is_later);

  const Range whole = range();
  double all = 0;
  for (const auto& cursor : cursors) all += static_cast<double>(cursor->size);
  double done = 0;
  const auto report = [&](const Cursor& cursor) {
    double share = static_cast<double>(whole.overlap(0, std::max(cursor.time, snapshot_.begin) - snapshot_.begin)) /
                   static_cast<double>(whole.to - whole.from + 1);
    if (!options.is_by_time) share = (done + share * static_cast<double>(cursor.size)) / all;
    return job_.on_progress(options.from + share * (options.to - options.from));
  };

  for (uint64_t turn = 0; !cursors.empty() && output_.ok();) {
    std::pop_heap(cursors.begin(), cursors.end(), is_later);
    Cursor& cursor = *cursors.back();
    if (turn++ % kStepsPerProgressReport == 0 && !report(cursor)) return cancelled();
    if (cursor.advance()) {
      std::push_heap(cursors.begin(), cursors.end(), is_later);
    } else {
      done += static_cast<double>(cursor.size);
      cursors.pop_back();
    }
  }
  return output_.ok() ? Status() : output_.flush();
}

Status EventWalk::finish() {
  const Scope& scope = job_.run.scope;
  const auto has = [&](std::initializer_list<TrackKind> kinds) {
    return std::any_of(snapshot_.tracks.begin(), snapshot_.tracks.end(), [&](const auto& thread) {
      return thread->zones != 0 && std::find(kinds.begin(), kinds.end(), thread->kind) != kinds.end();
    });
  };
  const auto report_loss_if = [&](bool condition, const char* sentence) {
    if (condition) job_.on_loss(sentence);
  };
  report_loss_if(has({TrackKind::schedule, TrackKind::task_states}),
                 "scheduling is left out; only a .kymo file holds it");
  report_loss_if(
      has({TrackKind::lock, TrackKind::lock_user, TrackKind::traces, TrackKind::zone_traces}),
      "the rows of locks and the stacks of waits and allocations are left out; only a .kymo file holds them");
  report_loss_if(
      has({TrackKind::gpu_waits}),
      "which zones wait for the GPU is left out, and with that the frames' CPU times; only a .kymo file holds it");
  report_loss_if(has_left_samples_out_,
                 "samples are left out; with --samples, their stacks are written in place of zones");
  report_loss_if(scope.event != 0 && sampled_events(snapshot_).size() > 1,
                 "the samples of other events are left out; --event chooses one");
  report_loss_if(read_context_.has_cut_zones, "zones that reach beyond the range are cut at its edges");
  report_loss_if(
      std::ranges::any_of(snapshot_.tracks,
                          [&](const auto& track) {
                            return track->kind == TrackKind::spans && track->zones != 0 &&
                                   text(track->unit) == kOverflowUnit;
                          }),
      "spans that found no row are written at their ends, with no length; only a .kymo file holds their begins");
  report_loss_if(read_context_.has_cut_details, "a zone keeps only its first 1,000 attributes, texts and numbers");
  report_loss_if((scope.state || scope.area || scope.task || scope.task_row) && scope.event == 0,
                 "zones that are partly in the scope's core, state or task are written whole");
  report_loss_if(std::any_of(snapshot_.streams.begin(), snapshot_.streams.end(),
                             [](const Stream& stream) { return stream.lost_events != 0; }),
                 "the gaps of lost events are not marked, and count as part of the zones that are open across them");
  report_loss_if(job_.run.capture->has_unreadable_parts, "parts of the capture are damaged, and are left out");
  return output_.flush();
}

std::vector<NameId> EventWalk::names_in(uint32_t stack) const {
  std::vector<NameId> names;
  for (; stack != 0; stack = stacks().frames[stack].callers) names.push_back(stacks().frames[stack].name);
  std::reverse(names.begin(), names.end());
  return names;
}

Nanos EventWalk::unix_origin() const {
  for (const Stream& stream : snapshot_.streams) {
    if (stream.unix_start > 0) return std::max<Nanos>(stream.unix_start + (snapshot_.begin - stream.start), 0);
  }
  return 0;
}

Range EventWalk::range() const {
  const Nanos from = std::clamp(read_context_.range.from, snapshot_.begin, snapshot_.end);
  return {from - snapshot_.begin, std::clamp(read_context_.range.to, from, snapshot_.end) - snapshot_.begin};
}

std::string iso_date(Nanos unix_time) {
  const time_t seconds = unix_time / kSecond;
  tm parts{};
  gmtime_r(&seconds, &parts);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}Z", parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday,
                     parts.tm_hour, parts.tm_min, parts.tm_sec);
}

std::string digits_of(const Point& point) {
  return point.is_real ? fmt::format("{}", point.value()) : std::to_string(point.number);
}

std::string lines_of(std::span<const ZoneDetail> details) {
  std::string text;
  for (const ZoneDetail& detail : details) {
    if (&detail != details.data()) text += '\n';
    text += detail.spelling();
  }
  return text;
}

std::string_view noun_for(const ExportStep& step) {
  switch (step.kind) {
    case ExportStep::Kind::sample: return "sample";
    case ExportStep::Kind::counter: return "counter";
    case ExportStep::Kind::frame: return "frame";
    case ExportStep::Kind::message: return "message";
    case ExportStep::Kind::flow: return "flow";
    case ExportStep::Kind::bookmark: return "bookmark";
    default: break;
  }
  if (step.track->traits().is_gpu) return "gpu";
  return step.track->traits().is_exported_as_spans ? "span" : step.track->kind == TrackKind::state ? "state" : "zone";
}

}  // namespace kymo::formats

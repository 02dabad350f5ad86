#include "client/analysis/thread_title.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "client/analysis/reports/summary.hpp"
#include "client/capture/model/process_labels.hpp"

namespace kymo::analysis {
namespace {

std::optional<uint32_t> known_id(uint32_t id) {
  return id < kFirstMadeUpId ? std::optional(id) : std::nullopt;
}

/// What tells the process from the others of the profiled program. It is empty for the only one.
std::string describe_process(const Snapshot& snapshot, ProcessIndex process_index) {
  const Process& process = snapshot.processes[process_index];
  const ProcessLabels& labels = process_labels_of(snapshot);
  if (labels.own_processes == (process.is_foreign ? 0 : 1)) return {};
  const std::string text = known_id(process.pid) ? fmt::format("pid {}", process.pid) : process.name;
  const uint32_t position = labels.by_process[process_index].position_in_pid;
  return (position != 0 ? fmt::format("{} #{}", text, position) : text) + on_machine(snapshot, process.machine);
}

}  // namespace

ThreadIds ids_of(const Snapshot& snapshot, const Track& track) {
  ThreadIds ids{.machine = telling_machine_name(snapshot, machine_of(snapshot, track))};
  std::vector<std::string> parts;
  if (track.process != kNoProcess) {
    ids.pid = known_id(snapshot.processes[track.process].pid);
    if (std::string process = describe_process(snapshot, track.process); !process.empty())
      parts.push_back(std::move(process));
  }
  const bool is_of_thread = track.traits().is_thread ||
                            (track.subject != kNoTrack && snapshot.tracks[track.subject]->kind == TrackKind::zones);
  if (is_of_thread) ids.tid = known_id(track.system_id);
  // A thread without a name already goes by its number.
  if (ids.tid && name_of(track) != fmt::format("thread {}", *ids.tid)) parts.push_back(fmt::format("tid {}", *ids.tid));
  if (!parts.empty()) ids.suffix = fmt::format(" ({})", fmt::join(parts, ", "));
  return ids;
}

std::string thread_title(const Snapshot& snapshot, const Track& track) {
  return with_process_detail(name_of(track), snapshot, track.process) + ids_of(snapshot, track).suffix;
}

TrackIndex FirstTracks::first_track_of(TrackIndex track) {
  const Track* thread = &subject_of(snapshot_, *snapshot_.tracks[track]);
  if (thread->is_of_handlers) return track;
  if (thread->kind == TrackKind::zones && thread->parent != kNoTrack) thread = snapshot_.tracks[thread->parent].get();
  Key key{thread->process, thread->name};
  // A tid can be used again, so only a schedule says that zones and samples are of one thread.
  const bool goes_by_name = thread->traits().has_overlap_rows;
  if (!goes_by_name && thread->schedule != kNoTrack) {
    key.schedule = thread->schedule;
  } else if (!goes_by_name) {
    key.stream = thread->stream;
    key.id = thread->id;
  }
  return first_tracks_.try_emplace(key, track).first->second;
}

}  // namespace kymo::analysis

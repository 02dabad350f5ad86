// The tables of tracks and of processes.
#include "client/analysis/reports/summary.hpp"
#include "client/analysis/sql/schema.hpp"
#include "client/analysis/thread_title.hpp"
#include "client/capture/model/process_labels.hpp"

namespace kymo::analysis {
namespace {

/// Goes through the indices of tracks or of processes.
class IndexCursor : public RowCursor {
 public:
  IndexCursor(SqlSource& of, bool is_of_tracks) : RowCursor(of), is_of_tracks_(is_of_tracks) {}

  void start(const Constraints& constraints) override {
    const Snapshot& snapshot = source.context.snapshot;
    const auto size = static_cast<int64_t>(is_of_tracks_ ? snapshot.tracks.size() : snapshot.processes.size());
    next_ = std::clamp<int64_t>(constraints.id.value_or(0), 0, size);
    end_ = constraints.id ? std::min(next_ + 1, size) : size;
  }
  bool next() override {
    while (next_ < end_) {
      index = static_cast<uint32_t>(next_++);
      if (is_of_tracks_ ? source.has_track(TrackIndex(index)) : source.context.scope.has_process(ProcessIndex(index)))
        return true;
    }
    return false;
  }

  int64_t row_id() override { return index; }

  [[nodiscard]] const Track& track() const { return source.context.track(TrackIndex(index)); }
  [[nodiscard]] const Process& process() const { return source.context.snapshot.processes[ProcessIndex(index)]; }
  /// NULL for an empty text.
  Cell keep(std::string text) { return (room = std::move(text)).empty() ? Cell() : Cell(std::string_view(room)); }

  uint32_t index = 0;

 private:
  bool is_of_tracks_;
  int64_t next_ = 0;
  int64_t end_ = 0;
};

using I = IndexCursor;

Cell system_id_cell(std::optional<uint32_t> id) {
  return id && *id != 0 && *id < kFirstMadeUpId ? Cell(int64_t{*id}) : Cell();
}

/// `name_of` takes every track without a name for a thread.
std::string row_name_of(const Track& track) {
  if (!track.name.empty()) return track.name;
  switch (track.kind) {
    case TrackKind::charts: return "System";  // the timeline's heading of them
    case TrackKind::pools: return "arrows";   // it has the causal links, and no pool
    case TrackKind::first_task: return name_of_core(track.system_id);
    default: return name_of(track);
  }
}

Cell host_of_process(I& row) {
  const auto& machines = row.source.context.snapshot.machines;
  return row.process().machine < machines.size() ? row.keep(machines[row.process().machine].host) : Cell();
}

}  // namespace

void add_track_tables(std::vector<SqlTable>& tables) {
  const SqlColumn id = column_of<I>(
      "id", kInteger, "", [](I& row) { return cell_of_index(row.index); }, SqlColumn::Role::id);
  tables.push_back(
      {"tracks",
       "Each thread's zones, samples and schedule, and the rows of tasks, spans, locks and GPUs",
       {id,
        column_of<I>("process_id", kInteger, "In processes", [](I& row) { return cell_of_index(row.track().process); }),
        column_of<I>("name", kTextType, "", [](I& row) { return row.keep(row_name_of(row.track())); }),
        column_of<I>("kind", kTextType, "thread, task, spans, gpu, samples, schedule and so on",
                     [](I& row) -> Cell { return row.track().traits().key; }),
        column_of<I>("thread_id", kInteger, "The track that stands for its thread",
                     [](I& row) { return row.source.thread_id(TrackIndex(row.index)); }),
        column_of<I>("tid", kInteger, "The system's id of its thread",
                     [](I& row) {
                       const Track& subject = subject_of(row.source.context.snapshot, row.track());
                       return subject.traits().is_thread ? system_id_cell(subject.system_id) : Cell();
                     }),
        column_of<I>("parent_id", kInteger, "The track that it is a part of",
                     [](I& row) { return cell_of_index(row.track().parent); })},
       [](SqlSource& source) { return std::make_unique<I>(source, true); },
       true});
  tables.push_back(
      {"processes",
       "Processes",
       {id, column_of<I>("pid", kInteger, "", [](I& row) { return system_id_cell(row.process().pid); }),
        column_of<I>("name", kTextType, "", [](I& row) { return row.keep(row.process().name); }),
        column_of<I>("parent_pid", kInteger, "", [](I& row) { return system_id_cell(row.process().parent_pid); }),
        column_of<I>("command", kTextType, "", [](I& row) { return row.keep(command_line_of(row.process())); }),
        column_of<I>("title", kTextType, "", [](I& row) { return row.keep(row.process().title); }),
        column_of<I>("host", kTextType, "", host_of_process)},
       [](SqlSource& source) { return std::make_unique<I>(source, false); },
       true});
}

}  // namespace kymo::analysis

// The tables of tracks, of processes and of machines.
#include "client/analysis/reports/machines.hpp"
#include "client/analysis/reports/summary.hpp"
#include "client/analysis/sql/schema.hpp"
#include "client/analysis/thread_title.hpp"
#include "client/capture/model/process_labels.hpp"

namespace kymo::analysis {
namespace {

enum class IndexedList { tracks, processes, machines };

/// Goes through the indices of one of the snapshot's lists.
class IndexCursor : public RowCursor {
 public:
  IndexCursor(SqlSource& of, IndexedList list) : RowCursor(of), list_(list) {
    if (list == IndexedList::machines) machines_ = summarize_machines(of.context.snapshot);
  }

  void start(const Constraints& constraints) override {
    const Snapshot& snapshot = source.context.snapshot;
    const auto size = static_cast<int64_t>(list_ == IndexedList::tracks      ? snapshot.tracks.size()
                                           : list_ == IndexedList::processes ? snapshot.processes.size()
                                                                             : snapshot.machines.size());
    next_ = std::clamp<int64_t>(constraints.id.value_or(0), 0, size);
    end_ = constraints.id ? std::min(next_ + 1, size) : size;
  }
  bool next() override {
    while (next_ < end_) {
      index = static_cast<uint32_t>(next_++);
      if (list_ == IndexedList::tracks      ? source.has_track(TrackIndex(index))
          : list_ == IndexedList::processes ? source.context.scope.has_process(ProcessIndex(index))
                                            : source.context.scope.has_machine(MachineIndex(index)))
        return true;
    }
    return false;
  }

  int64_t row_id() override { return index; }

  [[nodiscard]] const Track& track() const { return source.context.track(TrackIndex(index)); }
  [[nodiscard]] const Process& process() const { return source.context.snapshot.processes[ProcessIndex(index)]; }
  [[nodiscard]] const Machine& machine() const { return source.context.snapshot.machines[MachineIndex(index)]; }
  [[nodiscard]] const MachineSummary& totals() const { return machines_[MachineIndex(index)]; }
  /// NULL for an empty text.
  Cell keep(std::string text) { return (room = std::move(text)).empty() ? Cell() : Cell(std::string_view(room)); }

  uint32_t index = 0;

 private:
  IndexedList list_;
  IndexedVector<MachineIndex, MachineSummary> machines_;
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

Cell cell_if(bool is_known, auto number) {
  return is_known ? Cell(static_cast<int64_t>(number)) : Cell();
}

SqlTable table_of_machines(const SqlColumn& id) {
  return {
      "machines",
      "The machines that were recorded, and how their clocks were lined up",
      {id,
       column_of<I>(
           "name", kTextType, "The host's, made unique",
           [](I& row) { return row.keep(machine_name(row.source.context.snapshot, MachineIndex(row.index))); }),
       column_of<I>("host", kTextType, "", [](I& row) { return row.keep(row.machine().host); }),
       column_of<I>("cores", kInteger, "", [](I& row) { return cell_if(row.totals().cores != 0, row.totals().cores); }),
       column_of<I>("clock_basis", kTextType, "exact, measured, wall_clock, flows or manual",
                    [](I& row) -> Cell { return key_of(row.machine().clock.basis); }),
       column_of<I>("offset_ns", kInteger, "What was added to its times",
                    [](I& row) -> Cell { return row.machine().clock.offset; }),
       column_of<I>("drift_ppm", "REAL", "By how much the offset grows with time",
                    [](I& row) -> Cell { return row.machine().clock.drift * 1e6; }),
       column_of<I>(
           "error_ns", kInteger, "The most by which its times are off; NULL if unknown",
           [](I& row) { return cell_if(error_bound_of(row.machine().clock).has_value(), row.machine().clock.error); }),
       column_of<I>(
           "least_round_trip_ns", kInteger, "",
           [](I& row) { return cell_if(row.machine().clock.measurements != 0, row.machine().clock.least_round_trip); }),
       column_of<I>("measurements", kInteger, "Of its clock",
                    [](I& row) { return cell_if(true, row.machine().clock.measurements); }),
       column_of<I>("events", kInteger, "", [](I& row) { return cell_if(true, row.totals().events); }),
       column_of<I>("lost_events", kInteger, "", [](I& row) { return cell_if(true, row.totals().lost_events); })},
      [](SqlSource& source) { return std::make_unique<I>(source, IndexedList::machines); },
      true};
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
                     [](I& row) { return cell_of_index(row.track().parent); }),
        column_of<I>("machine_id", kInteger, "In machines",
                     [](I& row) { return cell_of_index(machine_of(row.source.context.snapshot, row.track())); })},
       [](SqlSource& source) { return std::make_unique<I>(source, IndexedList::tracks); },
       true});
  tables.push_back(
      {"processes",
       "Processes",
       {id, column_of<I>("pid", kInteger, "", [](I& row) { return system_id_cell(row.process().pid); }),
        column_of<I>("name", kTextType, "", [](I& row) { return row.keep(row.process().name); }),
        column_of<I>("parent_pid", kInteger, "", [](I& row) { return system_id_cell(row.process().parent_pid); }),
        column_of<I>("command", kTextType, "", [](I& row) { return row.keep(command_line_of(row.process())); }),
        column_of<I>("title", kTextType, "", [](I& row) { return row.keep(row.process().title); }),
        column_of<I>("host", kTextType, "", host_of_process),
        column_of<I>("machine_id", kInteger, "In machines",
                     [](I& row) { return cell_of_index(row.process().machine); }),
        column_of<I>("rank", kInteger, "In an MPI or Slurm job",
                     [](I& row) { return cell_if(row.process().rank != kNoRank, row.process().rank); })},
       [](SqlSource& source) { return std::make_unique<I>(source, IndexedList::processes); },
       true});
  tables.push_back(table_of_machines(id));
}

}  // namespace kymo::analysis

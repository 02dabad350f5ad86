// Tells processes of one name apart, by the shortest telling part of their titles or command lines:
//
//   postgres · checkpointer    from the title "postgres: checkpointer"
//   cc1 · parser.c             from "cc1 -quiet src/parser.c -o /tmp/ccXb1Qf2.s"
//   solver · rank 2            from the rank that MPI or Slurm gave it, whether or not it has namesakes
//
// It also says on which machine something is, where a capture has several. No text here is escaped for printing.
#pragma once

#include "client/capture/model/snapshot.hpp"

namespace kymo::capture {

struct ProcessLabel {
  /// Without a rank, it is empty if the name is unique, or if nothing tells the process from the others of that name.
  std::string detail;
  /// From 1 on, the position among the program's processes that have its pid on its machine. 0 if there is no other.
  uint32_t position_in_pid = 0;
};

struct ProcessLabels {
  IndexedVector<ProcessIndex, ProcessLabel> by_process;
  size_t own_processes = 0;  // those that are not foreign
};

const ProcessLabels& process_labels_of(const Snapshot& snapshot);

/// `name`, followed by the process's detail if it has one. The process may be kNoProcess.
std::string with_process_detail(const std::string& name, const Snapshot& snapshot, ProcessIndex process_index);

/// The process's name and detail.
inline std::string label_of(const Snapshot& snapshot, ProcessIndex process_index) {
  return with_process_detail(snapshot.processes[process_index].name, snapshot, process_index);
}

/// Whether the capture was recorded on more than one machine. Imported streams do not say where they are from.
bool has_several_machines(const Snapshot& snapshot);
/// The machine's unique name, or "imported".
std::string machine_name(const Snapshot& snapshot, MachineIndex machine);
/// The same, but empty unless the capture has several machines. The machine may be kNoMachine.
std::string telling_machine_name(const Snapshot& snapshot, MachineIndex machine);
/// " on box", or empty where `telling_machine_name` is.
std::string on_machine(const Snapshot& snapshot, MachineIndex machine);
/// The machine of a Track or a Series.
MachineIndex machine_of(const Snapshot& snapshot, const auto& item) {
  const MachineIndex own = item.process != kNoProcess ? snapshot.processes[item.process].machine : kNoMachine;
  return own != kNoMachine || snapshot.streams.empty() ? own : snapshot.streams[item.stream].machine;
}

/// The arguments of the process's command, the program first. Empty if they are unknown.
std::vector<std::string_view> arguments_of(const Process& process);
/// The arguments with spaces between them.
std::string command_line_of(const Process& process);

/// A copy of the snapshot whose processes have no command lines and no titles, and so no details.
std::shared_ptr<const Snapshot> without_command_lines(const Snapshot& snapshot);

}  // namespace kymo::capture

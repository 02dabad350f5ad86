// A capture's totals and warnings, and the descriptions of its processes and tracks.
#pragma once

#include "client/analysis/reports/warnings.hpp"
#include "client/analysis/zones/statistics.hpp"

namespace kymo::analysis {

/// A capture's totals, and in plain words all that is wrong with it.
struct Summary {
  Nanos duration = 0;
  bool complete = false;
  uint64_t zones = 0;
  uint64_t gpu_zones = 0;  // those of `zones` that ran on a GPU
  uint64_t unfinished_zones = 0;
  uint64_t spans = 0;
  uint64_t frame_boundaries = 0;
  uint64_t messages = 0;
  uint64_t counter_points = 0;
  uint64_t samples = 0;
  uint64_t events = 0;
  uint64_t lost_events = 0;
  uint64_t lost_records = 0;  // records that the kernel lost
  std::vector<std::string> warnings;
  std::vector<std::string> notes;      // what is worth knowing, but no fault
  std::string embedded;                // what the capture carries of the program, in words
  std::vector<uint64_t> thread_zones;  // for each track of the scope
  // The set of frames that gives the frame rate: one with the default name, or else the one with the most boundaries.
  uint64_t main_frame_boundaries = 0;
  std::string main_frame_name;  // empty if it is the only set
};

/// Whether every stream has reached its end, and no part of the file is known to be missing.
bool is_complete(const Capture& capture, const Snapshot& snapshot);

/// Summarizes the whole capture from the snapshot alone, without reading the index.
Summary summarize(const Capture& capture, const Snapshot& snapshot);

/// Zones, samples and points are counted within the scope, whose tracks may be of any kind. Events and losses are
/// those of its machines, and warnings the whole capture's. Tasks, spans and GPU zones are counted only if the scope
/// has all threads of its processes.
Summary summarize(Capture& capture, const Snapshot& snapshot, const Scope& scope);

/// One of the profiled program's processes, from its server or else from a watcher.
struct ProgramPart {
  uint32_t pid = 0;
  std::string name;
  std::string host;  // its machine's unique name
  Ending ending = Ending::none;
  int64_t code = -1;
  bool is_imported = false;
  ProcessIndex process = kNoProcess;
};
std::vector<ProgramPart> parts_of(const Snapshot& snapshot);

/// Words that go after a process's title: "was killed by SIGSEGV".
std::string describe(Ending ending, int64_t code);

/// The process's title and host, and how it ended. Safe to print.
std::string describe(const ProgramPart& part);
/// The same, with the process's detail after its name.
std::string describe(const Snapshot& snapshot, ProgramPart part);

/// The ending's name in JSON.
const char* name_of(Ending ending);

struct Fact {
  std::string name;
  std::string value;
};
/// "12 zones", "1,000 samples", or both.
std::string contents_of(const Summary& summary);

/// The totals, ready to show.
std::vector<Fact> facts_of(const Summary& summary);

/// "name (pid 12)", safe to print. `place` goes after the pid, and is from `on_machine`.
std::string title_of(const std::string& name, uint32_t pid, const std::string& place = {});
/// The same for a stream's program, with its machine if the capture has several.
std::string title_of(const Snapshot& snapshot, const Stream& stream);
inline std::string title_of(const Process& process) {
  return title_of(process.name, process.pid);
}
/// "cc1 · parser.c (pid 12)", safe to print. It has a part of the command line if other processes have the same name,
/// and the machine if the capture has several: "solver · rank 2 (pid 12 on box)".
std::string title_of(const Snapshot& snapshot, ProcessIndex process_index);

bool is_foreign(const Snapshot& snapshot, const Track& track);
uint32_t pid_of(const Snapshot& snapshot, const Track& track);

/// The track's name, or else "thread" and its id. The text is not escaped for printing.
std::string name_of(const Track& track);

}  // namespace kymo::analysis

// What /proc says of processes, as proc(5) has it. A process that has gone gives nothing.
#pragma once

#include <optional>

#include "common/format/observation.hpp"

namespace kymo::sources {

/// A path in a fixed buffer, formatted as by printf.
class Path {
 public:
  __attribute__((format(printf, 2, 3))) explicit Path(const char* format, ...);
  operator const char*() const { return text_; }

 private:
  char text_[4200];
};

/// The path of a file in a process's folder. This process is `self`, since its id may be of another PID namespace than
/// the one that /proc shows.
Path process_path(int pid, const char* name);

/// Takes the next word off the text.
std::string_view take_word(std::string_view& text);
/// The same, as a number; 0 if it is none.
uint64_t take_number(std::string_view& text, int base = 10);

/// Visits the whole lines from the byte `offset` on, and returns the offset after them. Very long ones are skipped.
uint64_t visit_lines(const char* path, Callback<std::string_view> visit, uint64_t offset = 0);
uint64_t visit_lines(int file, Callback<std::string_view> visit, uint64_t offset);
/// The number after the first `key` that starts a line.
std::optional<int64_t> number_in_file(const char* path, std::string_view key);
/// Visits the entries of a folder whose names are numbers.
void visit_numbers(const char* folder, Callback<int> visit);

struct TaskState {
  std::array<char, 64> name{};
  char state = 0;
  int parent = 0;
  uint32_t core = 0;
  uint64_t faults = 0;  // with those of the children that it has waited for
  uint64_t resident_pages = 0;
  Nanos kernel_time = 0;  // in steps of about 10 ms
  uint32_t threads = 0;
  int wait_status = 0;  // once it has ended

  /// Whether the process has ended, and its parent has not yet waited for it. A main thread is a zombie while the
  /// others go on.
  [[nodiscard]] bool has_ended() const { return state == 'Z' && threads <= 1; }
};

/// Reads a thread's `stat` file, or the whole process's when `thread` is 0.
std::optional<TaskState> read_task(int pid, int thread = 0);

/// Observes a thread as `found`.
void observe_thread(int pid, int thread, uint32_t code, Nanos time, Observe observe);

/// A thread's exact totals. The kernel updates them at its ticks and switches.
struct ThreadTimes {
  Nanos running = 0;
  Nanos runnable = 0;
  uint64_t runs = 0;  // how often it has been given a core

  bool operator==(const ThreadTimes&) const = default;
};

std::optional<ThreadTimes> read_times(int pid, int thread);

/// Observes a thread's totals as `cpu_time`. `code` lacks kRunning, which `may_run` allows.
void observe_times(int pid, int thread, const ThreadTimes& times, uint32_t code, bool may_run, Observe observe);

/// The process's id, or that of another of its threads if the main thread has gone. /proc has the process's memory,
/// files and command line only under a living thread.
int living_thread_of(int pid);

/// Whether this process may read another's memory and open perf events on it. If not, errno says why.
bool may_inspect(int pid);

/// Room for a command line; a longer one is cut.
using CommandText = std::array<char, 8192>;

/// The arguments of a living thread's process, with a zero byte after each. Empty during an exec or an exit.
std::string_view read_command(int thread, CommandText& room);

struct CodeRange {
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t offset = 0;
  std::string_view path;
  // Of the mapped file, or 0 where they are not known.
  uint64_t device = 0;
  uint64_t inode = 0;
};

/// Visits the process's executable mappings.
void visit_code(int pid, Callback<const CodeRange&> visit);

}  // namespace kymo::sources

#include "server/observe/sources/procfs.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdarg>
#include <cstdio>

#include "common/format/rendezvous.hpp"

namespace kymo::sources {

Path::Path(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(text_, sizeof text_, format, arguments);
  va_end(arguments);
}

Path process_path(int pid, const char* name) {
  return pid == getpid() ? Path("/proc/self/%s", name) : Path("/proc/%d/%s", pid, name);
}

std::string_view take_word(std::string_view& text) {
  const auto skip_blanks = [&] { text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size())); };
  skip_blanks();
  const std::string_view word(text.data(), std::min(text.find_first_of(" \t\n"), text.size()));
  text.remove_prefix(word.size());
  skip_blanks();
  return word;
}

uint64_t take_number(std::string_view& text, int base) {
  std::string_view word = take_word(text);
  if (base == 16 && word.starts_with("0x")) word.remove_prefix(2);
  uint64_t number = 0;
  std::from_chars(word.data(), word.data() + word.size(), number, base);
  return number;
}

uint64_t visit_lines(const char* path, Callback<std::string_view> visit, uint64_t offset) {
  const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
  if (file < 0) return offset;
  offset = visit_lines(file, visit, offset);
  close(file);
  return offset;
}

uint64_t visit_lines(int file, Callback<std::string_view> visit, uint64_t offset) {
  char buffer[8192];
  size_t size = 0;
  bool skips = false;
  for (ssize_t count = 0;
       (count = pread(file, buffer + size, sizeof buffer - size, static_cast<off_t>(offset + size))) > 0;) {
    std::string_view rest(buffer, size + static_cast<size_t>(count));
    for (size_t end = 0; (end = rest.find('\n')) != std::string_view::npos; rest.remove_prefix(end + 1)) {
      if (!std::exchange(skips, false)) visit({rest.data(), end});
    }
    if (rest.size() == sizeof buffer) {
      skips = true;
      rest.remove_prefix(rest.size());
    }
    offset += static_cast<uint64_t>(rest.data() - buffer);
    std::memmove(buffer, rest.data(), size = rest.size());
  }
  return offset;
}

std::optional<int64_t> number_in_file(const char* path, std::string_view key) {
  std::optional<int64_t> number;
  visit_lines(path, [&](std::string_view line) {
    if (number || !line.starts_with(key)) return;
    line.remove_prefix(key.size());
    const std::string_view word = take_word(line);
    std::from_chars(word.data(), word.data() + word.size(), number.emplace());
  });
  return number;
}

void visit_numbers(const char* folder, Callback<int> visit) {
  const int listing = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (listing < 0) return;
  // opendir would call malloc.
  alignas(dirent64) char buffer[4096];
  for (ssize_t size = 0; (size = getdents64(listing, buffer, sizeof buffer)) > 0;) {
    for (const char* at = buffer; at < buffer + size; at += reinterpret_cast<const dirent64*>(at)->d_reclen) {
      std::string_view name = at + offsetof(dirent64, d_name);
      if (const uint64_t number = take_number(name)) visit(static_cast<int>(number));
    }
  }
  close(listing);
}

std::optional<TaskState> read_task(int pid, int thread) {
  enum Field {
    kParent = 4,
    kFirstFaults = 10,
    kLastFaults = 13,
    kKernelTime = 15,
    kThreads = 20,
    kResident = 24,
    kCore = 39,
    kExit = 52
  };
  char buffer[2048];
  std::string_view line = read_small_file(
      thread != 0 ? Path("/proc/%d/task/%d/stat", pid, thread) : process_path(pid, "stat"), buffer, sizeof buffer);
  const size_t first = line.find('(');
  const size_t last = line.rfind(')');  // the name may hold anything, even parentheses
  if (first == std::string_view::npos || last == std::string_view::npos || last + 3 > line.size()) return std::nullopt;
  TaskState task;
  std::copy_n(&line[first + 1], std::min(last - first - 1, task.name.size() - 1), task.name.data());
  task.state = line[last + 2];
  line.remove_prefix(last + 3);
  for (int field = kParent; field <= kExit; ++field) {
    const uint64_t number = take_number(line);
    if (field == kParent) task.parent = static_cast<int>(number);
    if (field >= kFirstFaults && field <= kLastFaults) task.faults += number;
    if (field == kKernelTime) task.kernel_time = static_cast<Nanos>(number) * (kSecond / sysconf(_SC_CLK_TCK));
    if (field == kThreads) task.threads = static_cast<uint32_t>(number);
    if (field == kExit) task.wait_status = static_cast<int>(number);
    if (field == kResident) task.resident_pages = number;
    if (field == kCore) task.core = static_cast<uint32_t>(std::min<uint64_t>(number, kNoCore));
  }
  return task;
}

void observe_thread(int pid, int thread, uint32_t code, Nanos time, Observe observe) {
  const std::optional<TaskState> task = read_task(pid, thread);
  if (!task || task->state == 'Z') return;
  observe({Observed::found, time, static_cast<uint32_t>(pid), static_cast<uint32_t>(thread), task->core,
           code | (task->state == 'R' ? Observation::kRunning : 0), 0, task->name.data()});
}

std::optional<ThreadTimes> read_times(int pid, int thread) {
  char buffer[96];
  std::string_view line = read_small_file(Path("/proc/%d/task/%d/schedstat", pid, thread), buffer, sizeof buffer);
  if (line.empty()) return std::nullopt;
  return ThreadTimes{static_cast<Nanos>(take_number(line)), static_cast<Nanos>(take_number(line)), take_number(line)};
}

void observe_times(int pid, int thread, const ThreadTimes& times, uint32_t code, bool may_run, Observe observe) {
  const std::optional<TaskState> task = read_task(pid, thread);
  if (!task) return;
  const uint64_t totals[] = {static_cast<uint64_t>(times.runnable), static_cast<uint64_t>(task->kernel_time)};
  observe({Observed::cpu_time,
           now(),
           static_cast<uint32_t>(pid),
           static_cast<uint32_t>(thread),
           task->core,
           code | (may_run && task->state == 'R' ? Observation::kRunning : 0),
           times.running,
           {},
           totals});
}

int living_thread_of(int pid) {
  int living = pid;
  if (read_task(pid).value_or(TaskState()).state != 'Z') return pid;
  visit_numbers(Path("/proc/%d/task", pid), [&](int thread) { living = living == pid ? thread : living; });
  return living;
}

bool may_inspect(int pid) {
  const int maps = open(Path("/proc/%d/maps", living_thread_of(pid)), O_RDONLY | O_CLOEXEC);
  return maps >= 0 && close(maps) == 0;
}

std::string_view read_command(int thread, CommandText& room) {
  std::string_view text = read_small_file(process_path(thread, "cmdline"), room.data(), room.size() - 1);
  // A program that sets its title pads the rest of its arguments with zeros, or leaves none at the end.
  if (text.ends_with(std::string_view("\0\0\0", 3))) text = {text.data(), text.find_last_not_of('\0') + 1};
  if (text.empty() || text.back() == '\0') return text;
  room[text.size()] = '\0';
  return {room.data(), text.size() + 1};
}

void visit_code(int pid, Callback<const CodeRange&> visit) {
  visit_lines(process_path(pid, "maps"), [&](std::string_view line) {
    std::string_view start = take_word(line);
    std::string_view end = start;
    end.remove_prefix(std::min(end.find('-') + 1, end.size()));
    if (take_word(line).find('x') == std::string_view::npos) return;
    CodeRange range{take_number(start, 16), take_number(end, 16), take_number(line, 16)};
    take_word(line);  // the device
    take_word(line);  // the inode
    range.path = line;
    visit(range);
  });
}

}  // namespace kymo::sources

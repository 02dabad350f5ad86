#include "client/record/observe/processes/command_lines.hpp"

#include <algorithm>
#include <fstream>

#include "server/observe/sources/procfs.hpp"
#include "server/observe/sources/ranks.hpp"

namespace kymo::record {
namespace {

/// The rank in the environment that a living thread's process started with, or kNoRank.
uint32_t read_rank(int thread) {
  std::ifstream file(static_cast<const char*>(sources::process_path(thread, "environ")));
  std::string variables(1, '\0');
  // Unlike an iterator, `read` does not throw when the kernel refuses.
  for (std::array<char, 8192> part{}; file.read(part.data(), part.size()).gcount() != 0;)
    variables.append(part.data(), static_cast<size_t>(file.gcount()));
  return sources::rank_in([&](const char* name) {
    const std::string start = std::string(1, '\0').append(name).append("=");
    const size_t found = variables.find(start);
    return found != std::string::npos ? std::string_view(variables.c_str() + found + start.size()) : std::string_view();
  });
}

}  // namespace

void CommandLines::take(const Observation& observation) {
  const Observed kind = observation.kind;
  const bool is_new = (kind == Observed::born && observation.pid == observation.thread) ||
                      ((kind == Observed::named || kind == Observed::found) &&
                       ((observation.code & Observation::kExec) != 0 || !processes_.contains(observation.pid)));
  if (!is_new) return;
  processes_[observation.pid] = {};
  due_ = kStartOfTime;
}

void CommandLines::poll(Nanos time, Observe observe) {
  if (time < due_) return;
  due_ = kEndOfTime;
  for (auto next = processes_.begin(); next != processes_.end();) {
    const auto each = next++;
    auto& [pid, watched] = *each;
    if (time >= watched.due) {
      const auto number = static_cast<int>(pid);
      const std::optional<sources::TaskState> task = sources::read_task(number);
      if (!task || task->has_ended()) {
        processes_.erase(each);
        continue;
      }
      sources::CommandText room;
      const int thread = task->state == 'Z' ? sources::living_thread_of(number) : number;
      const std::string_view text = sources::read_command(thread, room);
      if (!text.empty() && std::exchange(watched.text, text) != text) {
        observe({.kind = Observed::command,
                 .time = now(),
                 .pid = pid,
                 .code = read_rank(thread) + 1U,
                 .number = task->parent,
                 .text = text});
      }
      watched.due = time + watched.interval;
      watched.interval = std::min(4 * watched.interval, kSecond);
    }
    due_ = std::min(due_, watched.due);
  }
}

}  // namespace kymo::record

#include "client/record/observe/processes/command_lines.hpp"

#include <algorithm>

#include "server/observe/sources/procfs.hpp"

namespace kymo::record {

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
      const std::string_view text =
          sources::read_command(task->state == 'Z' ? sources::living_thread_of(number) : number, room);
      if (!text.empty() && std::exchange(watched.text, text) != text)
        observe({.kind = Observed::command, .time = now(), .pid = pid, .number = task->parent, .text = text});
      watched.due = time + watched.interval;
      watched.interval = std::min(4 * watched.interval, kSecond);
    }
    due_ = std::min(due_, watched.due);
  }
}

}  // namespace kymo::record

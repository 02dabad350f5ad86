#include "server/observe/sources/refusal.hpp"

#include <cstdio>

#include "server/observe/sources/procfs.hpp"

namespace kymo::sources {

int64_t count_seccomp_filters() {
  int64_t count = -1;
  visit_lines("/proc/thread-self/status", [&](std::string_view line) {
    const std::string_view key = take_word(line);
    if (key == "Name:") count = 0;
    if (key == "Seccomp:") count = take_number(line) != 0 ? 1 : 0;
    if (key == "Seccomp_filters:") count = static_cast<int64_t>(take_number(line));
  });
  return count;
}

bool is_filtered() {
  return count_seccomp_filters() > 0;
}

Refusal Refusal::here(int error, bool needs_privileges) {
  return {error, needs_privileges,
          static_cast<int>(number_in_file("/proc/sys/kernel/perf_event_paranoid", "").value_or(0)),
          sources::is_filtered()};
}

std::array<char, 280> Refusal::explain() const {
  std::array<char, 280> text{};
  const auto say = [&](const char* why) { std::snprintf(text.data(), text.size(), "%s", why); };
  const int enough = needs_privileges ? 0 : 2;
  if ((error == EACCES || error == EPERM) && paranoid > enough) {
    // Debian and Ubuntu add the levels above 2, at which the kernel asks for CAP_SYS_ADMIN.
    std::snprintf(
        text.data(), text.size(),
        "perf events are refused at kernel.perf_event_paranoid %d; `sudo sysctl kernel.perf_event_paranoid=%d`"
        " allows them, and so does %s%s",
        paranoid, enough, paranoid > 2 ? "being root, but not CAP_PERFMON" : "CAP_PERFMON",
        is_filtered ? "; in Docker, set that on the host, and add --cap-add PERFMON" : "");
  } else if (error == EACCES || error == EPERM || error == ENOSYS) {
    say(is_filtered ? "perf events are refused, probably by a seccomp filter; in Docker, --cap-add PERFMON allows them"
        : error == ENOSYS ? "perf events are refused by a kernel without CONFIG_PERF_EVENTS"
                          : "perf events are refused for a process that is another user's, or not dumpable; "
                            "root may use them");
  } else if (error == ENOENT || error == EOPNOTSUPP || error == ENODEV) {
    say("this machine has no such counter; a virtual one needs its PMU switched on");
  } else if (error == kNoLockedMemory) {
    say("perf events are out of locked memory; raise kernel.perf_event_mlock_kb or `ulimit -l`");
  } else if (error == EMFILE) {
    say("perf events need a descriptor for each thread on each core; raise `ulimit -n`, or launch the program with "
        "kymo");
  } else {
    errno = error;
    std::snprintf(text.data(), text.size(), "perf events failed: %m");
  }
  return text;
}

void note_refusal(Observe observe, uint32_t code, const char* what, int error, bool needs_privileges) {
  observe_note(observe, code, "%s: %s", what, Refusal::here(error, needs_privileges).explain().data());
}

}  // namespace kymo::sources

// Probes what this machine allows, and records skipped tests.
#include "tests/support/machine.hpp"

#include <fcntl.h>
#include <linux/io_uring.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <iostream>

#include "tests/support/child.hpp"

namespace kymo::test {
namespace {

bool succeeds_for_ordinary_user(bool (*attempt)()) {
  constexpr uid_t kNobody = 65534;
  const pid_t child = fork();
  if (child == 0) {
    const bool is_ordinary = getuid() != 0 || (setgid(kNobody) == 0 && setuid(kNobody) == 0);
    prctl(PR_SET_DUMPABLE, 1);  // as it would be after an exec
    _exit(is_ordinary && attempt() ? 0 : 1);
  }
  int status = 1;
  waitpid(child, &status, 0);
  return status == 0;
}

bool opens_perf_clock(uint64_t read_format) {
  perf_event_attr event{};
  event.size = sizeof event;
  event.type = PERF_TYPE_SOFTWARE;
  event.config = PERF_COUNT_SW_CPU_CLOCK;
  event.read_format = read_format;
  event.exclude_kernel = event.exclude_hv = 1;
  return syscall(SYS_perf_event_open, &event, 0, -1, -1, 0) >= 0;
}

}  // namespace

bool has_perf_events() {
  static const bool is_allowed = succeeds_for_ordinary_user([] { return opens_perf_clock(0); });
  return is_allowed;
}

bool has_perf_loss_counts() {
  constexpr uint64_t kFormatLost = 1U << 4U;
  static const bool is_allowed = succeeds_for_ordinary_user([] { return opens_perf_clock(kFormatLost); });
  return is_allowed;
}

bool has_ptrace() {
  int scope = 0;
  std::ifstream("/proc/sys/kernel/yama/ptrace_scope") >> scope;
  return scope <= 1 && succeeds_for_ordinary_user([] { return ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) == 0; });
}

bool has_user_namespaces() {
  // Ubuntu lets the namespace be made, and then grants nothing in it.
  static const bool is_allowed = succeeds_for_ordinary_user([] {
    return unshare(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET) == 0 &&
           mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0;
  });
  return is_allowed;
}

bool has_io_uring() {
  return succeeds_for_ordinary_user([] {
    io_uring_params parameters{};
    return syscall(SYS_io_uring_setup, 1, &parameters) >= 0 && (parameters.features & IORING_FEAT_FAST_POLL) != 0;
  });
}

bool has_two_cores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 && CPU_COUNT(&allowed) >= 2;
}

bool has_timer_task_work() {
  utsname system{};
  uname(&system);
  return strverscmp(system.release, std::strcmp(system.machine, "x86_64") == 0 ? "5.9" : "6.1") >= 0;
}

void note_skip(const std::string& what) {
  std::cout << "skipped: " << what << std::endl;
  std::ofstream(built("../skipped.txt"), std::ios::app) << what << '\n';
}

}  // namespace kymo::test

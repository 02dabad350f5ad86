#include "server/platform/linux/sandbox/seccomp.hpp"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <utility>

#include "server/platform/linux/sandbox/feature_calls.hpp"
#include "server/platform/linux/sandbox/filter_program.hpp"

namespace kymo::server {
namespace {

constexpr Features kEverything = ~Features{0};

constinit std::atomic<int> known_filters = 0;
/// For each feature, a call that it needs and may not make.
constinit std::array<std::atomic<const char*>, 8 * sizeof(Features)> forbidden_calls{};

Features note_forbidden(const FeatureCall& call) {
  for (size_t feature = 0; feature < forbidden_calls.size(); ++feature) {
    const char* none = nullptr;
    if ((call.needed_by >> feature & 1U) != 0) forbidden_calls[feature].compare_exchange_strong(none, call.name);
  }
  return call.needed_by;
}

/// Gives `visit` each line of a file. It makes only calls that the dynamic loader has made too.
template <typename Visit>
bool visit_line_starts(const char* path, Visit visit) {
  const long file = raw_call(SYS_openat, {AT_FDCWD, reinterpret_cast<long>(path), O_RDONLY | O_CLOEXEC});
  if (file < 0) return false;
  char buffer[1024];
  char line[32];
  size_t length = 0;
  for (long size = 0; (size = raw_call(SYS_read, {file, reinterpret_cast<long>(buffer), sizeof buffer})) > 0;) {
    for (const char letter : std::span(buffer).first(size)) {
      if (letter == '\n') {
        visit(std::string_view(line, std::exchange(length, 0)));
      } else if (length < sizeof line) {
        line[length++] = letter;
      }
    }
  }
  raw_call(SYS_close, {file});
  return true;
}

/// Counts the calling thread's seccomp filters. Before Linux 5.9, and without /proc, any number counts as one.
int count_filters() {
  int count = 0;
  const bool has_status = visit_line_starts("/proc/thread-self/status", [&](std::string_view line) {
    for (const std::string_view key : {"Seccomp:\t", "Seccomp_filters:\t"}) {
      if (!line.starts_with(key)) continue;
      std::from_chars(line.data() + key.size(), line.data() + line.size(), count);
      if (key == "Seccomp:\t") count = std::min(count, 1);
    }
  });
  return has_status ? count : 1;
}

/// What the children have found, in memory that they share with their parent.
struct Trial {
  /// These come before the table's calls. The first three keep a child's death quiet.
  enum Step : uint32_t { kBlockSignals, kLimitCore, kForbidDump, kWait, kFirstCall };

  uint32_t step;         // the step that is under way
  uint32_t fatal_steps;  // a bit for each of those above
  Features forbidden;
  bool is_refused[kMostFeatureCalls];  // by the call's index in the table
};

void take_first_step(uint32_t step) {
  const uint64_t all_signals = UINT64_MAX;
  const std::array<uint64_t, 2> no_core{0, 0};
  switch (step) {
    case Trial::kBlockSignals:
      raw_call(SYS_rt_sigprocmask, {SIG_BLOCK, reinterpret_cast<long>(&all_signals), 0, sizeof all_signals});
      break;
    case Trial::kLimitCore: raw_call(SYS_prlimit64, {0, RLIMIT_CORE, reinterpret_cast<long>(no_core.data())}); break;
    case Trial::kForbidDump: raw_call(SYS_prctl, {PR_SET_DUMPABLE, 0}); break;
    default: raw_call(SYS_wait4, {-1, 0, WNOHANG | __WALL});
  }
}

/// Runs in the child: tries the table's calls from `first_call` on, which follows the call that killed the last child.
[[noreturn]] void try_calls(volatile Trial& trial, uint32_t first_call) {
  for (uint32_t step = 0; step < Trial::kFirstCall; ++step) {
    trial.step = step;
    if ((trial.fatal_steps >> step & 1U) == 0) take_first_step(step);
  }
  for (uint32_t index = first_call; index < feature_calls().size(); ++index) {
    const FeatureCall& call = feature_calls()[index];
    trial.step = Trial::kFirstCall + index;
    if ((call.flags & FeatureCall::kNeverTried) != 0 || (call.needed_by & ~trial.forbidden) == 0) continue;
    const long result = raw_call(call.number, call.arguments);
    if ((call.flags & FeatureCall::kMustWork) != 0 && (result == -EPERM || result == -EACCES || result == -ENOSYS))
      trial.is_refused[index] = true;
  }
  trial.step = UINT32_MAX;
  raw_call(SYS_exit);
  for (;;) raw_call(SYS_exit_group, {1});
}

/// Returns once the child has ended, with its id or a negative errno. The child has memory of its own, since before
/// Linux 5.16 its death would kill all who share that. It sends no signal, so the program's `wait` does not see it.
long run_child(Trial& trial, uint32_t first_call) {
  // Valgrind stops at this flag. There the parent relies on wait4, before the child could say that this is safe.
  const char* preloaded = std::getenv("LD_PRELOAD");
  const bool is_under_valgrind = preloaded != nullptr && std::strstr(preloaded, "vgpreload") != nullptr;
  const long child = raw_call(SYS_clone, {is_under_valgrind ? 0 : CLONE_VFORK});
  if (child == 0) try_calls(trial, first_call);
  while (child > 0 && is_under_valgrind && raw_call(SYS_wait4, {child, 0, __WALL}) == -EINTR) {
  }
  return child;
}

Features try_in_children(Trial& trial) {
  const std::span calls = feature_calls();
  std::array<long, 2 * 8 * sizeof(Features)> children{};
  size_t child_count = 0;
  trial.forbidden = forbidden_in_program;
  for (uint32_t first_call = 0; trial.step != UINT32_MAX;) {
    const long child = child_count < children.size() ? run_child(trial, first_call) : -EAGAIN;
    // An emulator knows no such clone. It makes other calls than its guest does, so there is nothing to learn.
    if (child == -EINVAL) return 0;
    if (child < 0) {
      trial.forbidden = kEverything & ~set_of(Feature::warnings);
      break;
    }
    children[child_count++] = child;
    if (trial.step < Trial::kFirstCall) {
      trial.fatal_steps |= 1U << trial.step;
    } else if (trial.step != UINT32_MAX) {
      first_call = trial.step - Trial::kFirstCall + 1;
      trial.forbidden |= note_forbidden(calls[first_call - 1]);
    }
  }
  for (size_t index = 0; index < calls.size(); ++index)
    trial.forbidden |= trial.is_refused[index] ? note_forbidden(calls[index]) : 0;
  // Where waiting is fatal, the children stay as zombies.
  int last_status = 0;
  for (const long child : std::span(children).first((trial.fatal_steps >> Trial::kWait & 1U) == 0 ? child_count : 0)) {
    while (raw_call(SYS_wait4, {child, reinterpret_cast<long>(&last_status), __WALL}) == -EINTR) {
    }
  }
  for (const FeatureCall& call : calls) {
    if (call.number == SYS_exit && trial.step == UINT32_MAX && last_status != 0)
      trial.forbidden |= note_forbidden(call);
  }
  return trial.forbidden;
}

}  // namespace

Features features_forbidden_by(const sock_fprog* filter) {
  Features forbidden = 0;
  for (const FeatureCall& call : feature_calls()) {
    const uint32_t action = filter != nullptr ? run_filter({filter->filter, filter->len}, call.number, call.arguments) &
                                                    SECCOMP_RET_ACTION_FULL
                                              : SECCOMP_RET_KILL_PROCESS;
    // A trap, a tracer or a supervisor may well end the program for a call that it does not expect.
    const bool is_safe = action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG ||
                         (action == SECCOMP_RET_ERRNO && (call.flags & FeatureCall::kMustWork) == 0);
    if (!is_safe) forbidden |= note_forbidden(call);
  }
  return forbidden;
}

void count_known_filter() {
  ++known_filters;
}

void examine_unknown_filters() {
  const char* choice = secure_getenv("KYMO_SECCOMP");
  if ((choice != nullptr && std::string_view(choice) == "trust") || !may_use(Feature::reading_files)) return;
  const int count = count_filters();
  if (count <= known_filters) return;
  known_filters = count;
  const long page = raw_call(SYS_mmap, {0, sizeof(Trial), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1});
  forbidden_in_program |= page > 0 ? try_in_children(*reinterpret_cast<Trial*>(page)) : kEverything;
  if (page > 0 && may_use(Feature::recording)) raw_call(SYS_munmap, {page, sizeof(Trial)});
}

ForbiddenReason::ForbiddenReason(Feature feature) {
  if (const char* call = forbidden_calls[static_cast<size_t>(feature)]) {
    std::snprintf(text, sizeof text, "a seccomp filter forbids %s", call);
  } else {
    std::snprintf(text, sizeof text,
                  "no child process could try what a seccomp filter allows; KYMO_SECCOMP=trust goes ahead");
  }
}

}  // namespace kymo::server

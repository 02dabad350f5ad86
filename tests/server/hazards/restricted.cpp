// kymo-restricted SCENARIO [ARGUMENT...] records under real-time policies, resource limits, seccomp filters and
// namespaces. It is also built without Kymo, to compare with. It keeps clear of the C++ library, so that it is small
// enough to lock all of its memory.
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <kymo/kymo.hpp>
#include <span>
#include <string_view>

namespace {

char** words = nullptr;

std::string_view word(size_t index) {
  return words[index + 2];
}

long number(size_t index) {
  return std::strtol(words[index + 2], nullptr, 10);
}

void say(long value) {
  std::printf("%ld\n", value);
  std::fflush(stdout);
}

void must(bool has_worked, const char* what) {
  if (has_worked) return;
  std::perror(what);
  _exit(1);
}

void wait_for_line() {
  char letter = 0;
  must(read(STDIN_FILENO, &letter, 1) >= 0, "read");
}

void work(long count) {
  for (long index = 0; index < count; ++index) {
    KYMO_ZONE("work");
  }
}

/// Records `count` rounds of three events, which hardly compress.
void noisy_work(long count) {
  uint64_t noise = 1;
  for (long index = 0; index < count; ++index) {
    KYMO_ZONE("work");
    KYMO_ZONE_NUMBER(noise *= 0x9e3779b97f4a7c15);
  }
}

pthread_t start(void (*body)()) {
  pthread_t thread{};
  const auto run = [](void* function) -> void* { return reinterpret_cast<void (*)()>(function)(), nullptr; };
  errno = pthread_create(&thread, nullptr, run, reinterpret_cast<void*>(body));
  must(errno == 0, "pthread_create");
  return thread;
}

void limit(int resource, rlim_t most) {
  const rlimit both{most, most};
  must(setrlimit(resource, &both) == 0, "setrlimit");
}

long kilobytes(std::string_view key) {
  FILE* status = std::fopen("/proc/self/status", "r");
  long found = -1;
  for (char line[256]; std::fgets(line, sizeof line, status) != nullptr;) {
    if (std::string_view(line).starts_with(key)) found = std::strtol(line + key.size(), nullptr, 10);
  }
  std::fclose(status);
  return found;
}

// Scheduling.

struct Attributes {
  uint32_t size = sizeof(Attributes);
  uint32_t policy = SCHED_OTHER;
  uint64_t flags = 0;
  int32_t nice = 0;
  uint32_t priority = 0;
  std::array<uint64_t, 3> deadline_times{};
};

void take_policy(std::string_view name) {
  Attributes wanted{.policy = name == "rr" ? 2U : 1U, .priority = 10};
  if (name == "nice") wanted = {.nice = -5};
  if (name == "deadline") wanted = {.policy = 6, .deadline_times = {2'000'000, 20'000'000, 20'000'000}};
  must(syscall(SYS_sched_setattr, 0, &wanted, 0) == 0, "sched_setattr");
}

/// Prints a thread's policy, flags, nice value and number of cores.
void describe(const char* label, int thread) {
  Attributes found;
  cpu_set_t cores;
  must(syscall(SYS_sched_getattr, thread, &found, sizeof found, 0) == 0, "sched_getattr");
  must(sched_getaffinity(thread, sizeof cores, &cores) == 0, "sched_getaffinity");
  std::printf("%s %u %lu %d %d\n", label, found.policy, found.flags & 1U, found.nice, CPU_COUNT(&cores));
}

/// A pinned thread of that policy has the first event.
void first_event() {
  const auto body = [] {
    cpu_set_t one_core;
    CPU_ZERO(&one_core);
    CPU_SET(sched_getcpu(), &one_core);
    if (word(0) != "deadline") must(sched_setaffinity(0, sizeof one_core, &one_core) == 0, "sched_setaffinity");
    take_policy(word(0));
    describe("own", 0);
    work(1000);
    describe("own", 0);
    describe("other", getpid());
    DIR* tasks = opendir("/proc/self/task");
    while (const dirent* task = readdir(tasks)) {
      const auto thread = static_cast<int>(std::strtol(task->d_name, nullptr, 10));
      if (thread != 0 && thread != getpid() && thread != syscall(SYS_gettid)) describe("other", thread);
    }
    closedir(tasks);
  };
  pthread_join(start(body), nullptr);
}

/// Between two lines, a real-time thread records more than the pool and the history hold.
void real_time_flood() {
  kymo_start();
  {
    KYMO_ZONE("cut short");
    say(0);
    wait_for_line();
    take_policy("fifo");
    for (long done = 0; done < number(0); done += 10'000) noisy_work(10'000), usleep(200);
    say(1);
    wait_for_line();
    kymo_flush();
  }
  KYMO_ZONE("afterwards");
}

/// Prints how many page faults a real-time thread takes as it fills 2 MB of pages.
void real_time_faults() {
  take_policy("fifo");
  work(1000);
  kymo_flush();
  rusage before{};
  rusage after{};
  getrusage(RUSAGE_THREAD, &before);
  work(87'000);
  getrusage(RUSAGE_THREAD, &after);
  say(after.ru_minflt - before.ru_minflt);
}

// Memory and other limits.

/// Prints the size of the address space in kilobytes, after a given number of zones.
void address_space() {
  noisy_work(number(0));
  kymo_flush();
  say(kilobytes("VmSize:"));
}

/// Has 10 MB of address space to spare, and is killed once it has recorded much more than that.
void killed_when_short() {
  limit(RLIMIT_AS, (kilobytes("VmSize:") << 10U) + (10 << 20U));
  noisy_work(number(0));
  raise(SIGKILL);
}

/// Records before and after mlockall, and prints how many kilobytes are locked.
void lock_memory() {
  limit(RLIMIT_MEMLOCK, 8 << 20U);
  noisy_work(number(0));
  must(mlockall(MCL_CURRENT | MCL_FUTURE) == 0, "mlockall");
  noisy_work(number(1));
  kymo_flush();
  say(kilobytes("VmLck:"));
  // The allowance still applies to what the program itself maps.
  say(mmap(nullptr, 8 << 20U, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED ? errno : 0);
}

/// Runs as a user with no other process, and needs all three of the threads that its limit allows.
void few_threads() {
  must(setuid(static_cast<uid_t>(2'000'000'000 + getpid())) == 0, "setuid");
  limit(RLIMIT_NPROC, 3);
  work(1000);
  static pthread_barrier_t all;
  pthread_barrier_init(&all, nullptr, 3);
  const auto body = [] { work(1000), pthread_barrier_wait(&all); };
  const std::array threads{start(body), start(body)};
  pthread_barrier_wait(&all);
  for (const pthread_t thread : threads) pthread_join(thread, nullptr);
  noisy_work(number(0));
}

/// Lowers a resource limit to 0 after a given number of zones. Fails if an idle moment then costs CPU time.
void zero_limit() {
  work(number(1));
  limit(static_cast<int>(number(0)), 0);
  noisy_work(200'000);
  kymo_flush();
  const clock_t before = clock();
  usleep(300'000);
  if (clock() - before > CLOCKS_PER_SEC / 20) _exit(3);
}

// Seccomp.

void install(std::span<sock_filter> rules, unsigned flags) {
  const sock_fprog program{static_cast<unsigned short>(rules.size()), rules.data()};
  must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, "prctl");
  must(flags != 0 ? syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program) == 0
                  : prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0,
       "seccomp");
}

/// An inclusive range of system call numbers.
struct Calls {
  long first;
  long last = first;
};

void forbid(Calls calls, unsigned action, unsigned flags = 0) {
  sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                         BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, static_cast<unsigned>(calls.first), 0, 2),
                         BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, static_cast<unsigned>(calls.last), 1, 0),
                         BPF_STMT(BPF_RET | BPF_K, action), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  install(rules, flags);
}

/// Enough to wake the server, and a little of everything else that reaches the system.
void use_the_library() {
  void* volatile block = std::malloc(1);  // as any program does
  std::free(block);
  work(70'000);
  kymo_thread_name("named");
#ifndef KYMO_DISABLE
  kymo_named_site("made at run time", "");
#endif
  kymo_pause();
  kymo_resume();
  kymo_flush();
}

/// A filter kills for those calls: from "before" the first event, "after" it, after it for "all" threads, or across an
/// "exec".
void under_filter(std::string_view when, Calls calls) {
  limit(RLIMIT_CORE, 0);
  static std::atomic<int> stage = 0;
  if (when == "all") {
    // Its first event comes under the filter.
    start([] {
      for (stage = 1; stage != 2;) sched_yield();
      work(10);
      for (stage = 3;;) sched_yield();
    });
    while (stage != 1) sched_yield();
  }
  if (when == "after" || when == "all") work(10);
  forbid(calls, SECCOMP_RET_KILL_PROCESS, when == "all" ? SECCOMP_FILTER_FLAG_TSYNC : 0);
  if (when == "exec") execl("/proc/self/exe", words[0], "use", nullptr), _exit(1);
  if (when == "all") {
    sched_yield();  // so that this is always one of the program's own calls
    for (stage = 2; stage != 3;) sched_yield();
  }
  use_the_library();
}

/// Prints each of the calls whose prohibition kills the program.
void find_fatal_calls(Calls calls) {
  if (calls.first > calls.last) return;
  const pid_t child = fork();
  if (child == 0) under_filter(word(0), calls), std::exit(0);
  int status = 0;
  waitpid(child, &status, 0);
  if (status == 0) return;
  if (calls.first == calls.last) return say(calls.first);
  const long middle = (calls.first + calls.last) / 2;
  find_fatal_calls({calls.first, middle});
  find_fatal_calls({middle + 1, calls.last});
}

/// The calls that are listed, in order, are forbidden one at a time, and those between them all at once.
void try_every_call() {
  constexpr long kLastCall = 511;
  long next = 0;
  for (size_t index = 1; words[index + 2] != nullptr; next = number(index++) + 1) {
    find_fatal_calls({next, number(index) - 1});
    find_fatal_calls({number(index)});
  }
  find_fatal_calls({next, kLastCall});
}

/// Runs a program with some calls refused, as a container does.
void contain() {
  for (const long call : {SYS_perf_event_open, SYS_unshare, SYS_setns, SYS_process_vm_readv})
    forbid({call}, SECCOMP_RET_ERRNO | EPERM);
  for (const long call : {435, 436}) forbid({call}, SECCOMP_RET_ERRNO | ENOSYS);  // clone3 and close_range
  execv(words[2], words + 2);
  _exit(1);
}

void wait_for_client() {
  work(1000);
  say(getpid());
  wait_for_line();
}

/// Only read, write and exit are left.
void strict_mode() {
  work(1000);
  must(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0, "prctl");
  use_the_library();
  syscall(SYS_exit, write(STDOUT_FILENO, "done\n", 5) == 5 ? 0 : 1);
}

// Namespaces and capabilities.

/// For a program without Kymo: runs the plugin that the second argument names, if there is one.
void run_plugin() {
  if (words[3] == nullptr) return;
  void* plugin = dlopen(words[3], RTLD_NOW);
  must(plugin != nullptr, "dlopen");
  reinterpret_cast<void (*)()>(dlsym(plugin, "plugin_run"))();
}

/// Changes namespaces or credentials in the middle of a zone, with work on both sides.
void change_identity() {
  run_plugin();
  KYMO_ZONE("across");
  work(1000);
  if (word(0) == "user") must(unshare(CLONE_NEWUSER) == 0, "unshare");
  if (word(0) == "user+net") must(syscall(SYS_unshare, CLONE_NEWUSER | CLONE_NEWNET) == 0, "unshare");
  if (word(0) == "user+pid") must(unshare(CLONE_NEWUSER | CLONE_NEWPID) == 0, "unshare");
  if (word(0) == "mount") {
    must(unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0, "unshare");
    const int own = open("/proc/self/ns/mnt", O_RDONLY);
    must(setns(own, CLONE_NEWNS) == 0, "setns");
    close(own);
  }
  if (word(0) == "capabilities") {
    // As a service does that keeps one capability across a change of user.
    __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
    __user_cap_data_struct sets[2] = {{1U << CAP_SETGID, 1U << CAP_SETGID, 0}};
    must(prctl(PR_SET_KEEPCAPS, 1, 0, 0, 0) == 0 && setuid(65534) == 0 && syscall(SYS_capset, &header, sets) == 0 &&
             setgid(65534) == 0,
         "setgid");
  }
  run_plugin();
  work(1000);
  say(open("/dev/null", O_RDONLY));
}

}  // namespace

int main(int count, char** arguments) {
  constexpr std::pair<std::string_view, void (*)()> kScenarios[] = {
      {"first-event", first_event},
      {"real-time-flood", real_time_flood},
      {"real-time-faults", real_time_faults},
      {"address-space", address_space},
      {"killed-when-short", killed_when_short},
      {"lock-memory", lock_memory},
      {"few-threads", few_threads},
      {"zero-limit", zero_limit},
      {"use", use_the_library},
      {"under-filter", [] { under_filter(word(0), {number(1)}); }},
      {"try-every-call", try_every_call},
      {"contain", contain},
      {"wait-for-client", wait_for_client},
      {"strict-mode", strict_mode},
      {"change-identity", change_identity}};
  words = arguments;
  for (const auto& [name, scenario] : kScenarios) {
    if (count > 1 && name == arguments[1]) return scenario(), 0;
  }
  return 2;
}

#include "server/platform/threads.hpp"

#include <link.h>
#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <csignal>
#include <span>

#include "server/platform/features.hpp"

// GNU's OpenMP runtime, where the program has it. LLVM's lacks the first, and asking it for the others would start it.
extern "C" {
[[gnu::weak]] void gnu_openmp_only() __asm__("GOMP_PLUGIN_malloc");
[[gnu::weak]] int omp_get_num_places();
[[gnu::weak]] int omp_get_place_num_procs(int place);
[[gnu::weak]] void omp_get_place_proc_ids(int place, int* cores);
}

namespace kymo::server {
namespace {

constexpr size_t kThreadStackBytes = size_t{128} << 10U;
constexpr int kDeadlinePolicy = 6;
constexpr uint64_t kResetOnFork = 1;

/// `struct sched_attr` of sched_setattr(2), which older C libraries lack.
struct SchedulingAttributes {
  uint32_t size = sizeof(SchedulingAttributes);
  uint32_t policy = SCHED_OTHER;
  uint64_t flags = 0;
  int32_t nice = 0;
  uint32_t priority = 0;
  uint64_t runtime = 0;
  uint64_t deadline = 0;
  uint64_t period = 0;

  static SchedulingAttributes of(int thread) {
    SchedulingAttributes found;
    if (may_use(Feature::scheduling)) syscall(SYS_sched_getattr, thread, &found, sizeof found, 0);
    return found;
  }
  bool apply_to(int thread) { return syscall(SYS_sched_setattr, thread, this, 0) == 0; }
  [[nodiscard]] bool is_real_time() const {
    return policy == SCHED_FIFO || policy == SCHED_RR || policy == kDeadlinePolicy;
  }
};

/// A bit for each of the 8,192 cores that Linux can have.
using CoreSet = std::array<unsigned long, 8192 / (8 * sizeof(long))>;

struct ProcessScheduling {
  bool is_noted = false;
  CoreSet cores{};
  SchedulingAttributes attributes;
  size_t thread_local_bytes = 0;
};
constinit ProcessScheduling process_scheduling;

void add_cores_of(int thread) {
  CoreSet cores{};
  syscall(SYS_sched_getaffinity, thread, sizeof cores, cores.data());
  for (size_t word = 0; word < cores.size(); ++word) process_scheduling.cores[word] |= cores[word];
}

/// With OMP_PROC_BIND, the runtime pins the main thread as it is loaded, which may be before Kymo is.
void add_openmp_places() {
  constexpr size_t kWordBits = 8 * sizeof(long);
  if (&gnu_openmp_only == nullptr || &omp_get_place_proc_ids == nullptr) return;
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::array<int, 1024> cores{};
    const auto count = static_cast<size_t>(omp_get_place_num_procs(place));
    if (count > cores.size()) continue;
    omp_get_place_proc_ids(place, cores.data());
    for (const size_t core : std::span(cores).first(count)) {
      if (core / kWordBits < process_scheduling.cores.size())
        process_scheduling.cores[core / kWordBits] |= 1UL << core % kWordBits;
    }
  }
}

/// The C library takes the thread-local variables of the program and its libraries out of a new thread's stack.
int add_thread_local_bytes(dl_phdr_info* module, size_t /*size*/, void* /*data*/) {
  for (const ElfW(Phdr) & segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
    if (segment.p_type == PT_TLS) process_scheduling.thread_local_bytes += segment.p_memsz + segment.p_align;
  }
  return 0;
}

void make_ordinary(int thread) {
  if (!may_use(Feature::scheduling)) return;
  syscall(SYS_sched_setaffinity, thread, sizeof process_scheduling.cores, process_scheduling.cores.data());
  SchedulingAttributes wanted{.policy = process_scheduling.attributes.policy,
                              .nice = process_scheduling.attributes.nice};
  if (wanted.apply_to(thread)) return;
  // A lower nice value takes a privilege, but leaving a real-time policy does not.
  const sched_param no_priority{};
  syscall(SYS_sched_setscheduler, thread, wanted.policy, &no_priority);
}

/// The number of a thread's CPU clock is made from its id, which the C library has no call for.
int id_of(pthread_t thread) {
  clockid_t clock = 0;
  return pthread_getcpuclockid(thread, &clock) == 0 ? ~clock >> 3U : 0;
}

}  // namespace

void note_process_scheduling() {
  if (process_scheduling.is_noted) return;
  process_scheduling = {.is_noted = true, .attributes = SchedulingAttributes::of(0)};
  if (process_scheduling.attributes.is_real_time()) process_scheduling.attributes = {};
  dl_iterate_phdr(add_thread_local_bytes, nullptr);
  if (!may_use(Feature::scheduling)) return;
  add_cores_of(0);
  add_cores_of(getpid());  // a pinned thread may be loading a plugin
  add_openmp_places();
}

unsigned process_cores() {
  unsigned count = 0;
  for (const unsigned long word : process_scheduling.cores) count += static_cast<unsigned>(std::popcount(word));
  return std::max(count, 1U);
}

int current_thread_id() {
  return gettid();
}

bool is_main_thread() {
  return gettid() == getpid();
}

bool thread_exists(int thread) {
  return syscall(SYS_tgkill, getpid(), thread, 0) == 0;
}

bool is_real_time() {
  return SchedulingAttributes::of(0).is_real_time();
}

std::array<char, 16> thread_name() {
  std::array<char, 16> name{};
  if (may_use(Feature::thread_names)) prctl(PR_GET_NAME, name.data(), 0, 0, 0);
  return name;
}

void set_thread_name(const char* name) {
  if (may_use(Feature::thread_names)) prctl(PR_SET_NAME, name, 0, 0, 0);
}

void sleep_for(Nanos length) {
  usleep(static_cast<useconds_t>(length / kMicrosecond));
}

void run_once(NativeOnceFlag& flag, void (*work)()) {
  pthread_once(&flag.state, work);
}

void ThreadKey::create(void (*destructor)(void* value)) {
  is_created_ = pthread_key_create(&key_, destructor) == 0;
}

void ThreadKey::set(void* value) const {
  pthread_setspecific(key_, value);
}

bool are_threads_scarce() {
  constexpr rlim_t kFewThreads = 256;
  rlimit limit{};
  return getrlimit(RLIMIT_NPROC, &limit) == 0 && limit.rlim_cur <= kFewThreads;
}

int BackgroundThread::create(Stack stack) {
  const auto run = [](void* self) -> void* {
    const auto& thread = *static_cast<BackgroundThread*>(self);
    server_thread_id = static_cast<int>(syscall(SYS_gettid));
    make_ordinary(0);
    thread.body_(thread.argument_);
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  if (stack == Stack::small)
    pthread_attr_setstacksize(&attributes, kThreadStackBytes + process_scheduling.thread_local_bytes);
  const int error = pthread_create(&handle_, &attributes, run, this);
  pthread_attr_destroy(&attributes);
  // Tunables of the C library can ask for more thread-local room than the modules show.
  return error == EINVAL && stack == Stack::small && pthread_create(&handle_, nullptr, run, this) == 0 ? 0 : error;
}

int BackgroundThread::start(void (*body)(void*), void* argument, Stack stack) {
  if (!may_use(Feature::threads)) return EPERM;
  body_ = body;
  argument_ = argument;
  if (server_thread_id == 0) forbidden_in_server |= forbidden_in_program;  // it inherits the caller's filter

  // The kernel lets a deadline thread start another only while that would get an ordinary policy.
  SchedulingAttributes own = SchedulingAttributes::of(0);
  SchedulingAttributes resetting = own;
  resetting.flags |= kResetOnFork;
  const bool is_changed = own.policy == kDeadlinePolicy && own.flags != resetting.flags && resetting.apply_to(0);
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  const int error = create(stack);
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  if (is_changed) own.apply_to(0);

  // The new thread does this too, but it may be queued behind the caller, on the caller's core.
  id_ = error == 0 ? id_of(handle_) : 0;
  if (id_ != 0) make_ordinary(id_);
  return error;
}

void BackgroundThread::join() const {
  pthread_join(handle_, nullptr);
}

void BackgroundThread::detach() const {
  pthread_detach(handle_);
}

}  // namespace kymo::server

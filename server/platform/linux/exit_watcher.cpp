#include "server/platform/exit_watcher.hpp"

#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "server/api/runtime.hpp"
#include "server/observe/sources/procfs.hpp"
#include "server/platform/features.hpp"
#include "server/platform/threads.hpp"

namespace kymo::server {
namespace {

constinit bool main_is_watched = false;
constinit bool main_has_ended = false;
constinit bool has_exit_watcher = false;
constinit std::atomic<int> server_id = 0;

bool is_zombie(const std::optional<sources::TaskState>& task) {
  return task && task->state == 'Z';
}

/// Whether all of the program's threads have ended. A listing can miss a thread that starts meanwhile, but the kernel's
/// count cannot.
bool is_alone() {
  // This first check takes no descriptor from the program: the folder has two links, and one for each thread.
  constexpr nlink_t kMostLinks = 2 + 3;
  if (struct stat status{}; stat("/proc/self/task", &status) == 0 && status.st_nlink > kMostLinks) return false;
  const pid_t pid = getpid();
  int64_t ours = 0;  // the main thread's zombie, the server's thread and this one
  bool has_others = false;
  sources::visit_numbers("/proc/self/task", [&](int thread) {
    if (has_others) return;
    has_others = thread != gettid() && thread != server_id && !is_zombie(sources::read_task(pid, thread));
    ++ours;
  });
  return !has_others && sources::number_in_file("/proc/self/status", "Threads:") == ours;
}

void watch_for_exit(void* /*unused*/) {
  constexpr useconds_t kInterval = 50'000;
  kymo_lane_v1* const lane = never_record_this_thread();
  for (; may_use(Feature::recording) && !is_alone(); usleep(kInterval)) {
  }
  if (!may_use(Feature::recording)) return;  // the server has stopped for good
  server_thread_id = 0;
  kymo_thread_v1 = lane;  // the functions that run at exit are the program's
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  std::exit(0);
}

}  // namespace

void note_main_is_watched() {
  main_is_watched = true;
}

void note_thread_end() {
  main_has_ended |= is_main_thread();
}

bool start_exit_watcher(int server_thread) {
  static constinit BackgroundThread exit_watcher;
  server_id = server_thread;
  const bool may_read = may_use(Feature::reading_files);
  if (has_exit_watcher ||
      !(main_has_ended || (!main_is_watched && may_read && is_zombie(sources::read_task(getpid())))))
    return true;
  has_exit_watcher = may_read && exit_watcher.start(watch_for_exit, nullptr, BackgroundThread::Stack::usual) == 0;
  if (has_exit_watcher) exit_watcher.detach();
  return has_exit_watcher;
}

void forget_exit_watcher() {
  main_is_watched = true;
  main_has_ended = has_exit_watcher = false;
}

}  // namespace kymo::server

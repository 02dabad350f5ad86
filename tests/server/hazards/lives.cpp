// Scenarios of kymo-hazards for the ways in which programs start, fork, load plugins and end.
#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "scenarios.hpp"

namespace hazards {
namespace {

struct Global {
  Global() {
    if (is_wanted) {
      KYMO_ZONE("before main");
    }
  }
  ~Global() {
    if (is_wanted) {
      KYMO_ZONE("static destructor");
      std::puts("destroyed");
    }
  }
  Global(const Global&) = delete;
  Global& operator=(const Global&) = delete;

  bool is_wanted = std::getenv("HAZARDS_EARLY") != nullptr;
} global;

struct Local {
  Local() = default;
  ~Local() { KYMO_ZONE("thread-local destructor"); }
  Local(const Local&) = delete;
  Local& operator=(const Local&) = delete;
};

void lifetime() {
  static pthread_key_t key;
  pthread_key_create(&key, [](void*) { KYMO_ZONE("key destructor"); });
  const auto body = [] {
    thread_local const Local local;
    pthread_setspecific(key, &local);
  };
  std::thread(body).join();
  body();
  std::atexit([] { KYMO_ZONE("atexit"); });
}

/// Leaves threads that record for ever.
void start_recorders() {
  static std::atomic<int> started = 0;
  for (int count = 0; count < 2; ++count) {
    std::thread([] {
      for (++started;; sched_yield()) {
        KYMO_ZONE("busy");
        KYMO_MESSAGE("text");
        KYMO_COUNTER("count", 1);
      }
    }).detach();
  }
  while (started != 2) sched_yield();
}

void leave() {
  start_recorders();
  work(1000);
  std::printf("buffered\n");
  if (word(0) == "exit") std::exit(3);
  if (word(0) == "other-thread") std::thread([] { std::exit(4); }).join();
  if (word(0) == "_exit") _exit(5);
  if (word(0) == "quick_exit") std::quick_exit(6);
}

/// The handler is likely to find its thread inside the library.
void exit_in_handler() {
  work(1000);
  std::signal(SIGALRM, [](int) { std::exit(7); });
  ualarm(20'000, 0);
  for (;;) {
    kymo_thread_name("renamed");
    KYMO_MESSAGE(std::string_view("a text that fills pages quickly, so that the thread has to turn them often"));
  }
}

void main_ends_first() {
  const bool main_records = number(0) != 0;
  if (main_records) work(1);
  std::thread([main = pthread_self(), main_records] {
    pthread_join(main, nullptr);
    work(main_records ? 999 : 1000);
    std::thread([] { usleep(100'000), std::printf("the last thread never records\n"); }).detach();
  }).detach();
  pthread_exit(nullptr);
}

int status_of(pid_t child) {
  int status = 0;
  waitpid(child, &status, 0);
  return status;
}

void forks() {
  start_recorders();
  KYMO_ZONE("parent");
  pthread_atfork([] { KYMO_ZONE("fork handler"); }, nullptr, nullptr);
  char program[] = "true";
  char* const arguments[] = {program, nullptr};
  int statuses = 0;
  for (int round = 0; round < 10; ++round) {
    pid_t child = fork();
    if (child == 0) work(100), _exit(1);
    statuses += status_of(child);
    if ((child = fork()) == 0) execvp(program, arguments), _exit(2);
    statuses += status_of(child);
    if ((child = vfork()) == 0) execvp(program, arguments), _exit(2);
    statuses += status_of(child);
    posix_spawnp(&child, program, nullptr, nullptr, arguments, environ);
    statuses += status_of(child) + std::system("exit 3");
  }
  say(statuses);
}

/// The child comes at once after the first event, while the server's thread is new.
void early_fork() {
  work(500);
  const pid_t child = fork();
  if (child == 0) return work(500);
  say(status_of(child));
}

/// Reopens every descriptor from 0 on as a file of its own. Exits with 0 if they are all still open and empty.
void daemon() {
  work(500);
  usleep(30'000);
  closefrom(0);
  const int file = open(word(0).c_str(), O_RDWR | O_CREAT, 0600);
  int count = 1;
  while (count < 1020 && dup(file) == count) ++count;
  usleep(60'000);
  work(500);
  kymo_snapshot("one that cannot be written, and so has a warning");
  kymo_flush();
  kymo_stop();
  struct stat status {};
  for (int descriptor = 0; descriptor < 1020; ++descriptor) {
    if (fstat(descriptor, &status) != 0 || status.st_size != 0) _exit(1);
  }
}

void closed_streams() {
  for (const int stream : {0, 1, 2}) close(stream);
  work(1000);
  kymo_flush();
  for (const int stream : {0, 1, 2}) {
    if (open("/dev/null", O_RDWR) != stream) _exit(1);
  }
}

/// The reader of the program's output must see the end of it, though the program keeps running.
void closed_pipe() {
  int ends[2] = {-1, -1};
  if (pipe(ends) != 0) _exit(1);
  work(1000);
  close(ends[1]);
  char letter = 0;
  say(read(ends[0], &letter, 1));
}

/// Loads and unloads the plugins in turn, three times. The program's own zone, if it has one, encloses the plugins'
/// zones.
void plugins() {
  for (int round = 0; round < 3; ++round) {
    for (const size_t index : {1, 2}) {
      void* plugin = dlopen(word(index).c_str(), RTLD_NOW | RTLD_LOCAL);
      if (plugin == nullptr) return say(dlerror());
      const auto run = reinterpret_cast<void (*)()>(dlsym(plugin, "plugin_run"));
      if (number(0) != 0) KYMO_BEGIN("host");
      run();
      if (number(0) != 0) KYMO_END();
      std::thread(run).join();
      dlclose(plugin);
    }
  }
  say("done");
}

/// Threads with the smallest possible stack, and threads that are cancelled at any instruction.
void odd_threads() {
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN);
  pthread_t thread{};
  pthread_create(
      &thread, &small, [](void*) -> void* { return work(1000), nullptr; }, nullptr);
  pthread_join(thread, nullptr);
  for (useconds_t round = 0; round < 200; ++round) {
    const auto body = [](void*) -> void* {
      pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, nullptr);
      for (;;) KYMO_FRAME("cancelled");
    };
    pthread_create(&thread, nullptr, body, nullptr);
    usleep(round);
    pthread_cancel(thread);
    pthread_join(thread, nullptr);
  }
}

/// It has forgotten where it came from by the time of its first event.
void orphan() {
  if (::daemon(0, 0) != 0) _exit(1);
  if (number(0) != 0) clearenv();
  usleep(200'000);
  work(1000);
}

void starved() {
  const auto limit = [](int resource, rlim_t most) {
    const rlimit both{most, most};
    setrlimit(resource, &both);
  };
  if (word(0) == "descriptors") limit(RLIMIT_NOFILE, 0);
  if (word(0) == "memory") limit(RLIMIT_AS, 1 << 20U);
  if (word(0) == "threads") limit(RLIMIT_NPROC, 1);
  if (word(0) == "memory-later") work(1), limit(RLIMIT_AS, 1 << 20U);
  if (word(0) == "own-descriptors") {
    limit(RLIMIT_NOFILE, 64);
    while (dup(0) >= 0) {
    }
  }
  errno = 1234;
  work(3'000'000);
  say(errno);
}

}  // namespace

Scenarios lives() {
  return {{"lifetime", lifetime},
          {"leave", leave},
          {"exit-in-handler", exit_in_handler},
          {"main-ends-first", main_ends_first},
          {"forks", forks},
          {"early-fork", early_fork},
          {"daemon", daemon},
          {"closed-streams", closed_streams},
          {"closed-pipe", closed_pipe},
          {"plugins", plugins},
          {"odd-threads", odd_threads},
          {"orphan", orphan},
          {"starved", starved}};
}

}  // namespace hazards

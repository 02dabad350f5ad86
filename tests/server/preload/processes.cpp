// Scenarios of kymo-unmodified that start processes and threads, and load plugins.
#include <dlfcn.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <utility>
#include <vector>

#include "scenarios.hpp"

using namespace unmodified;

extern "C" void leak(size_t size);

// Defined in early.c, whose constructor runs before those of preloaded libraries.
extern "C" {
extern void* early_block;
extern pthread_mutex_t early_lock;
}

FRAME void in_child() {
  leak(100);
  KEEP_FRAME();
}

FRAME void* make_block() {
  return keep(std::malloc(64));
}

namespace {

constexpr const char* kSelf = "/proc/self/exe";

void show_end(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  std::printf("status %d\n", status);
}

const Scenario child("child", [](int64_t) { in_child(); });

const Scenario family("family", [](int64_t) {
  void* inherited = make_block();
  for (const bool replaces : {false, true}) {
    const pid_t pid = fork();
    if (pid == 0) {
      std::free(inherited);
      in_child();
      if (replaces) execl(kSelf, kSelf, "child", nullptr);
      _exit(3);
    }
    show_end(pid);
  }
  pid_t pid = 0;
  const char* arguments[] = {kSelf, "child", nullptr};
  posix_spawn(&pid, kSelf, nullptr, nullptr, const_cast<char**>(arguments), environ);
  show_end(pid);
#if __GLIBC_PREREQ(2, 34)
  // It runs no handlers, and so is not traced.
  if ((pid = _Fork()) == 0) {
    for (int round = 0; round < 1000; ++round) in_child();
    _exit(0);
  }
  show_end(pid);
#endif
  std::free(inherited);
  std::free(early_block);
});

/// New threads have their first event while they hold the lock that early.c's fork handler waits for.
const Scenario busy_forks("busy-forks", [](int64_t count) {
  std::atomic<bool> is_over = false;
  std::thread starter([&] {
    while (!is_over) {
      std::thread([] {
        pthread_mutex_lock(&early_lock);
        usleep(100);
        std::free(make_block());
        pthread_mutex_unlock(&early_lock);
      }).join();
    }
  });
  for (int64_t round = 0; round < count; ++round) {
    const pid_t pid = fork();
    if (pid == 0) _exit(0);
    show_end(pid);
  }
  is_over = true;
  starter.join();
});

/// Each plugin is likely to be loaded at the address that the other had.
const Scenario plugins("plugins", [](int64_t count) {
  const std::filesystem::path folder = std::filesystem::read_symlink(kSelf).parent_path();
  for (int64_t round = 0; round < count; ++round) {
    for (const std::string name : {"first", "other"}) {
      void* plugin = dlopen((folder / ("kymo-leaks-" + name + ".so")).c_str(), RTLD_NOW);
      reinterpret_cast<void (*)()>(dlsym(plugin, (name + "_plugin").c_str()))();
      std::printf("%d\n", dlclose(plugin));
    }
  }
  dlopen("no such library", RTLD_NOW);
  std::free(make_block());
  std::puts(dlerror());
});

/// Blocks go from thread to thread. Detached threads free others' stacks, and their own last blocks, as they end.
const Scenario threads("threads", [](int64_t count) {
  constexpr int kAtOnce = 16;
  static std::mutex mutex;
  static std::vector<void*> blocks;
  static std::atomic<int> running = 0;
  for (int64_t started = 0; started < count; ++started) {
    while (running == kAtOnce) sleep_ms(1);
    ++running;
    std::thread([] {
      dlopen("no such library", RTLD_NOW);
      for (int round = 0; round < 100; ++round) {
        void* block = make_block();
        const std::lock_guard lock(mutex);
        blocks.push_back(block);
        if (blocks.size() < 50) continue;
        for (void* each : std::exchange(blocks, {})) std::free(each);
      }
      sleep_ms(2);
      --running;
    }).detach();
  }
  using Listing = std::filesystem::directory_iterator;
  const auto is_mine = [](const std::filesystem::path& task) {
    std::string name;
    std::getline(std::ifstream(task / "comm"), name);
    return name.starts_with("kymo-unmod");
  };
  while (std::count_if(Listing("/proc/self/task"), Listing(), is_mine) != 1) sleep_ms(1);
  std::printf("%zu left\n", blocks.size());
});

const Scenario main_ends_first("main-ends-first", [](int64_t) {
  std::atexit([] {
    in_child();
    std::puts("at exit");
  });
  std::thread([] { sleep_ms(50); }).detach();
  pthread_exit(nullptr);
});

}  // namespace

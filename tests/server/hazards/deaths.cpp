// Scenarios of kymo-hazards that crash, are killed, or have hitches.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <thread>

#include "scenarios.hpp"

namespace hazards {
namespace {

int overflow(int depth) {
  KYMO_ZONE("recursion");
  volatile char frame[4096] = {};
  return depth >= 0 ? overflow(depth + 1) + frame[depth % 4096] : 0;
}

void die(const std::string& how) {
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  KYMO_ZONE("outer");
  work(500);
  kymo_flush();
  KYMO_ZONE_DYNAMIC(std::string("dying"));
  work(500);
  KYMO_MESSAGE("last words");
  if (how == "segv") *static_cast<volatile char*>(mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) = 1;
  if (how == "overflow") overflow(0);
  if (how == "abort") std::abort();
  if (how == "kill") raise(SIGKILL);
  if (how == "_exit") _exit(9);
  if (how == "exec") execlp("sh", "sh", "-c", "sleep 0.5", nullptr);
}

void child_dies() {
  const pid_t child = fork();
  if (child == 0) die(word(0));
  // It stays a zombie for a while, whose status any kernel can tell.
  siginfo_t info{};
  waitid(P_PID, child, &info, WEXITED | WNOWAIT);
  usleep(500'000);
}

void own_handler() {
  std::signal(SIGABRT, [](int) { _exit(42); });
  die("abort");
}

/// Three threads record until it is killed, and count each finished round in a file.
void victim() {
  const int file = open(word(0).c_str(), O_RDWR | O_CREAT, 0600);
  if (ftruncate(file, 4096) != 0) return;
  auto* counts = static_cast<std::atomic<int64_t>*>(mmap(nullptr, 4096, PROT_WRITE, MAP_SHARED, file, 0));
  const auto body = [counts](int thread_index) {
    kymo_thread_name(("victim " + std::to_string(thread_index)).c_str());
    KYMO_ZONE("whole life");
    for (uint64_t noise = 1;;
         counts[thread_index * 16].store(counts[thread_index * 16] + 1, std::memory_order_release)) {
      KYMO_ZONE("round");
      KYMO_ZONE_NUMBER(noise *= 0x9e3779b97f4a7c15);
    }
  };
  kymo_start();
  const std::thread others[] = {std::thread(body, 1), std::thread(body, 2)};
  say(getpid());
  body(0);
}

/// Writes noise over the parts of Kymo's mapping that are in use, and dies before the server can trip over it.
void scribble() {
  std::mt19937_64 random(number(0));
  KYMO_ZONE("outer");
  work(20'000);
  kymo_flush();
  KYMO_MESSAGE("text");
  work(20'000);
  std::vector<uint8_t*> pages;
  FILE* maps = std::fopen("/proc/self/maps", "r");
  for (char line[512]; std::fgets(line, sizeof line, maps) != nullptr;) {
    if (std::strstr(line, "memfd:kymo") == nullptr) continue;
    char* rest = nullptr;
    auto* page = reinterpret_cast<uint8_t*>(std::strtoul(line, &rest, 16));
    std::vector<unsigned char> is_used((std::strtoul(rest + 1, nullptr, 16) - reinterpret_cast<uintptr_t>(page)) /
                                       4096);
    mincore(page, is_used.size() * 4096, is_used.data());
    for (size_t index = 0; index < is_used.size(); ++index) {
      if ((is_used[index] & 1U) != 0) pages.push_back(page + index * 4096);
    }
  }
  if (pages.size() < 8) _exit(1);
  // The structures are at the starts of the first pages.
  for (int count = 0; count < 40; ++count)
    pages[random() % (count % 2 != 0 ? 8 : pages.size())][random() % (count % 4 < 2 ? 256 : 4096)] =
        static_cast<uint8_t>(random());
  raise(SIGKILL);
}

/// For each letter: 's' asks for a snapshot, 'z' and 'o' have a slow zone and 'f' a slow frame, 'b' sets a budget, and
/// 'w' goes on for over a second. 'p' pauses within a frame, and 'g' has frames without their budget. 'k' is the end.
void hitches() {
  KYMO_ZONE("main loop");
  work(1000);
  for (const char letter : word(0)) {
    if (letter == 's') say(kymo_snapshot("asked for"));
    if (letter == 'k') raise(SIGKILL);
    if (letter == 'b') kymo_budget("load", 150'000'000);
    if (letter == 'z') {
      KYMO_ZONE("load");
      usleep(200'000);
    }
    if (letter == 'o') {
      KYMO_ZONE("other");
      usleep(200'000);
    }
    if (letter == 'f') {
      KYMO_FRAME("frame");
      usleep(200'000);
      KYMO_FRAME("frame");
    }
    if (letter == 'p') {
      KYMO_FRAME("frame");
      kymo_pause();
      usleep(200'000);
      kymo_resume();
      KYMO_FRAME("frame");
    }
    if (letter == 'g') {
      KYMO_FRAME("frame");
      kymo_flush();
      kymo_budget("frame", 0);
      usleep(200'000);
      KYMO_FRAME("frame");
      kymo_flush();
      kymo_budget("frame", 150'000'000);
      KYMO_FRAME("frame");
    }
    if (letter == 'w') {
      usleep(100'000);
      KYMO_BEGIN("soon after");
      KYMO_END();
      usleep(2'000'000);
      KYMO_ZONE("long after");
    }
  }
}

}  // namespace

Scenarios deaths() {
  return {{"die", [] { die(word(0)); }}, {"child-dies", child_dies}, {"own-handler", own_handler}, {"victim", victim},
          {"scribble", scribble},        {"hitches", hitches}};
}

}  // namespace hazards

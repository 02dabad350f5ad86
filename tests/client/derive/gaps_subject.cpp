// kymo-gaps-subject SCENARIO: programs whose events leave a history of 1 MB, or fall in a pause. At each `step` the
// program prints a line, and waits for one.
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <kymo/locks.hpp>
#include <map>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "server/api/api.hpp"
#include "tests/support/steps.hpp"

using namespace kymo::test;

namespace {

constexpr size_t kMebibyte = size_t{1} << 20U;
/// More than the history holds.
constexpr size_t kPastTheHistory = 3 * kMebibyte;
/// More than the sockets to a stopped client hold as well.
constexpr size_t kPastTheSockets = 24 * kMebibyte;

std::array<char, 1 << 18> heap;

/// Records messages that do not compress.
void flood(size_t bytes) {
  static std::mt19937_64 random;
  std::array<uint64_t, 128> noise{};
  for (size_t done = 0; done < bytes; done += sizeof noise) {
    for (uint64_t& word : noise) word = random();
    KYMO_MESSAGE(std::string_view(reinterpret_cast<const char*>(noise.data()), sizeof noise));
  }
}

std::atomic<int> blocked = 0;

/// Tells when a traced lock has recorded its wait.
struct CountingMutex : std::mutex {
  void lock() {
    ++blocked;
    std::mutex::lock();
  }
};

void deadlock() {
  static kymo::Traced<CountingMutex> fork("fork");
  static kymo::Traced<CountingMutex> knife("knife");
  static std::atomic<int> holding = 0;
  const auto dine = [](const char* name, auto* first, auto* second) {
    kymo_thread_name(name);
    KYMO_ZONE("dine");
    first->lock();
    for (++holding; holding < 2;) usleep(1000);
    second->lock();
  };
  std::thread(dine, "left", &knife, &fork).detach();
  std::thread(dine, "right", &fork, &knife).detach();
  while (blocked < 2) usleep(1000);
}

/// One of everything that lasts, and one of everything that has ended.
void make_past() {
  KYMO_STATE("level", "menu");
  KYMO_STATE("level", "forest");
  KYMO_COUNTER("players", 41);
  KYMO_COUNTER("players", 42);
  KYMO_ANALOG("supply", 3.5, "V", 0);
  KYMO_DIGITAL("pin", 1, 0);
  {
    KYMO_ZONE("load");
    KYMO_ALLOCATE("heap", heap.data(), 500 * kMebibyte);
    KYMO_ALLOCATE("heap", &heap[1], 1000);
  }
  KYMO_SPAN_BEGIN("session", 1);
  KYMO_SPAN_BEGIN("login", 1);
  kymo_flush();
  std::thread([] {
    KYMO_FREE("heap", &heap[1]);
    KYMO_ALLOCATE("textures", &heap[1], 70);
    KYMO_SPAN_END("login", 1);
  }).join();
  deadlock();
  kymo_flush();
  flood(kPastTheHistory);
}

void late() {
  make_past();
  step();
}

void snapshot() {
  make_past();
  usleep(60'000);  // a deadlock counts after 50 ms
  kymo_snapshot("now");
}

/// A hold, a span and a stay in a state begin 200 ms before the history, and end once a client has joined.
void ending() {
  kymo::Mutex mutex("held");
  mutex.lock();
  KYMO_SPAN_BEGIN("session", 1);
  KYMO_STATE("level", "forest");
  KYMO_ALLOCATE("heap", heap.data(), 10);
  kymo_flush();
  usleep(200'000);
  flood(kPastTheHistory);
  step();
  await_client();
  KYMO_FREE("heap", heap.data());
  KYMO_STATE("level", "cave");
  KYMO_SPAN_END("session", 1);
  mutex.unlock();
}

/// What is "brief" ends in the gap, what is "lasting" goes on through it, and what is "new" begins in it.
void gap(bool is_in_task) {
  await_client();
  kymo::Mutex brief("brief");
  kymo::Mutex lasting("lasting");
  kymo::Mutex fresh("new");
  kymo::Task task("job");
  lasting.lock();
  brief.lock();
  KYMO_STATE("mode", "loading");
  KYMO_STATE("level", "forest");
  KYMO_COUNTER("players", 1);
  KYMO_SPAN_BEGIN("brief", 1);
  KYMO_SPAN_BEGIN("lasting", 1);
  KYMO_ALLOCATE("heap", heap.data(), 100 * kMebibyte);
  KYMO_ALLOCATE("heap", &heap[1], 7);
  if (is_in_task) task.enter();
  KYMO_BEGIN("brief");
  step();
  flood(kPastTheSockets);
  KYMO_END();
  if (is_in_task) kymo::Task::leave();
  KYMO_FREE("heap", heap.data());
  KYMO_ALLOCATE("heap", &heap[2], 300);
  KYMO_SPAN_END("brief", 1);
  KYMO_SPAN_BEGIN("new", 1);
  KYMO_COUNTER("players", 2);
  KYMO_STATE("mode", "playing");
  brief.unlock();
  fresh.lock();
  deadlock();
  usleep(1'000'000);
  kymo_flush();
  flood(kPastTheHistory);
  step();
  fresh.unlock();
  KYMO_SPAN_END("new", 1);
  KYMO_ZONE("after");
}

void paused() {
  kymo::Mutex mutex("held");
  KYMO_STATE("mode", "loading");
  mutex.lock();
  KYMO_SPAN_BEGIN("request", 1);
  KYMO_ALLOCATE("heap", heap.data(), 1000);
  kymo_pause();
  KYMO_FREE("heap", heap.data());
  KYMO_SPAN_END("request", 1);
  KYMO_STATE("mode", "playing");
  mutex.unlock();
  usleep(500'000);
  kymo_resume();
  KYMO_ALLOCATE("heap", &heap[1], 5);
}

/// Threads allocate and free each other's blocks, and open and close each other's spans, at random.
void churn() {
  constexpr size_t kSlots = 5000;
  std::mutex mutex;
  std::vector<size_t> sizes(kSlots);
  const auto work = [&](uint64_t seed) {
    std::mt19937_64 random(seed);
    for (size_t round = 0; round < 100'000; ++round) {
      const std::lock_guard lock(mutex);
      // Ever fewer slots change, so that their last events lie all over the past and the history.
      const size_t slot = random() % (kSlots - round / 21);
      if (sizes[slot] == 0) {
        KYMO_ALLOCATE("heap", &heap[slot], sizes[slot] = 1 + random() % 100'000);
        KYMO_SPAN_BEGIN("use", slot);
      } else {
        KYMO_FREE("heap", &heap[slot]);
        KYMO_SPAN_END("use", slot);
        sizes[slot] = 0;
      }
    }
  };
  std::array threads{std::thread(work, 1), std::thread(work, 2), std::thread(work, 3)};
  for (std::thread& thread : threads) thread.join();
  size_t bytes = 0;
  size_t blocks = 0;
  for (const size_t size : sizes) {
    bytes += size;
    blocks += size != 0 ? 1 : 0;
  }
  step(std::to_string(bytes) + " " + std::to_string(blocks));
}

/// More blocks than a summary of 1 MB holds.
void crowd() {
  KYMO_STATE("level", "forest");
  KYMO_SPAN_BEGIN("session", 1);
  KYMO_ALLOCATE("heap", heap.data(), 500 * kMebibyte);
  for (size_t index = 1; index <= 100'000; ++index) KYMO_ALLOCATE("heap", &heap[index], 10);
  flood(kPastTheHistory);
  step();
}

/// One thread takes a lock that another releases, and holds more than the summary follows.
void locks() {
  KYMO_LOCK_ACQUIRE("handed over", heap.data());
  std::thread([] { KYMO_LOCK_RELEASE("handed over", heap.data()); }).join();
  for (int level = 0; level < 2; ++level) KYMO_LOCK_ACQUIRE("recursive", &heap[1]);
  KYMO_LOCK_RELEASE("recursive", &heap[1]);
  std::thread([] {
    for (size_t index = 0; index < 150; ++index) KYMO_LOCK_ACQUIRE("row", &heap[2 + index]);
  }).join();
  kymo_flush();
  flood(kPastTheHistory);
  step();
}

/// Reallocs, as --memory records them: one moves its block, one resizes it in place, one fails, and one frees it.
void resizes() {
  kymo_site* pool = kymo_named_site("heap", "");
  const auto record = [&](kymo::Extension extension, uint64_t field) {
    kymo::server::record_extension(*kymo_api_v1(), pool, extension, field);
  };
  const auto resize = [&](size_t index) { record(kymo::Extension::resize, reinterpret_cast<uintptr_t>(&heap[index])); };
  for (size_t index = 0; index < 4; ++index) KYMO_ALLOCATE("heap", &heap[index], size_t{1} << index);
  resize(0);
  KYMO_ALLOCATE("heap", &heap[4], 100);
  resize(1);
  KYMO_ALLOCATE("heap", &heap[1], 1000);
  resize(2);
  record(kymo::Extension::resized, 1);
  resize(3);
  record(kymo::Extension::resized, 0);
  flood(kPastTheHistory);
  step();
}

/// The state changes between two clients.
void on_demand() {
  await_client();
  KYMO_STATE("level", "forest");
  step();
  KYMO_STATE("level", "cave");
  step();
}

/// Starts a child that has no server, once a client has come.
void spawning() {
  kymo_start();
  std::puts("ready");
  std::fflush(stdout);
  while (kymo_connections() == 0) usleep(1000);
  if (fork() == 0) _exit(execlp("sleep", "sleep", "1", nullptr));
  wait(nullptr);
}

}  // namespace

int main(int count, char** arguments) {
  const std::map<std::string, void (*)()> scenarios{{"late", late},
                                                    {"snapshot", snapshot},
                                                    {"ending", ending},
                                                    {"gap", [] { gap(false); }},
                                                    {"gap-task", [] { gap(true); }},
                                                    {"paused", paused},
                                                    {"paused-late", [] { paused(), flood(kPastTheHistory), step(); }},
                                                    {"churn", churn},
                                                    {"crowd", crowd},
                                                    {"locks", locks},
                                                    {"resizes", resizes},
                                                    {"spawning", spawning},
                                                    {"on-demand", on_demand}};
  if (count < 2 || !scenarios.contains(arguments[1])) return 2;
  kymo_thread_name("main");
  scenarios.find(arguments[1])->second();
}

// kymo-causes-subject SCENARIO: programs with known results. Threads synchronize through flags, so that what they
// record does not depend on the machine's load. A sleep gives only a lower bound for a time.
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <coroutine>
#include <cstdio>
#include <functional>
#include <kymo/locks.hpp>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace {

void nap(int milliseconds) {
  std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
}

void await(const std::atomic<int>& counter, int least) {
  while (counter < least) nap(1);
}

std::thread start(const char* name, const std::function<void()>& work) {
  return std::thread([=] {
    kymo_thread_name(name);
    work();
  });
}

/// Tells the test that it may connect, and waits until it has.
void await_client() {
  std::puts("ready");
  std::fflush(stdout);
  while (kymo_connections() == 0) nap(1);
}

/// How often a traced lock has found that it must wait.
std::atomic<int> blocked = 0;

template <typename Plain>
struct WaitCounting : Plain {
  void lock() {
    ++blocked;
    Plain::lock();
  }
};

/// Five waits of 20 ms in "ask", for a holder in "keep"; then one idle wait, and one wait for two readers.
void locks() {
  kymo::Traced<WaitCounting<std::mutex>> context("ledger");
  std::atomic<int> held = 0;
  std::atomic<int> had = 0;
  std::thread keeper = start("keeper", [&] {
    for (int round = 1; round <= 5; ++round) {
      await(had, round - 1);
      KYMO_ZONE("keep");
      const std::lock_guard lock(context);
      ++held;
      await(blocked, round);
      nap(20);
    }
  });
  for (int round = 1; round <= 5; ++round, ++had) {
    await(held, round);
    KYMO_ZONE("serve");
    KYMO_ZONE("ask");
    const std::lock_guard lock(context);
  }
  keeper.join();

  kymo::Mutex mutex("mailbox");
  kymo::ConditionVariable has_mail("has mail");
  bool has_come = false;
  std::unique_lock lock(mutex);
  std::thread postman = start("postman", [&] {
    while (!mutex.try_lock()) nap(1);
    nap(30);
    has_come = true;
    has_mail.notify_one();
    mutex.unlock();
  });
  {
    KYMO_ZONE("listen");
    has_mail.wait(lock, [&] { return has_come; });
  }
  postman.join();

  kymo::Traced<WaitCounting<std::shared_mutex>> table("table");
  const auto read = [&] {
    const std::shared_lock shared(table);
    ++held;
    await(blocked, 6);
    nap(5);
  };
  std::array readers{start("reader", read), start("reader", read)};
  await(held, 7);
  { const std::lock_guard writing(table); }
  for (std::thread& reader : readers) reader.join();
}

void deadlock() {
  static kymo::Traced<WaitCounting<std::mutex>> knife("knife");
  static kymo::Traced<WaitCounting<std::mutex>> fork("fork");
  static std::atomic<int> held = 0;
  const auto dine = [](auto& first, auto& second) {
    KYMO_ZONE("dine");
    first.lock();
    ++held;
    await(held, 2);
    second.lock();
  };
  start("left", [=] { dine(knife, fork); }).detach();
  start("right", [=] { dine(fork, knife); }).detach();
  await(blocked, 2);
  nap(100);
  await_client();
  for (char letter = 0; read(STDIN_FILENO, &letter, 1) == 1;) continue;
}

/// Two fibers, each of which begins "fetch" on one thread and ends it on another.
void tasks() {
  std::array<kymo_task, 2> fibers{};
  for (kymo_task& fiber : fibers) kymo_task_create(&fiber, "fiber");
  kymo::Task other("other");
  start("first", [&] {
    KYMO_ZONE("dispatch");
    for (kymo_task& fiber : fibers) {
      kymo_task_enter(&fiber);
      KYMO_BEGIN("fetch");
      KYMO_ALLOCATE("stacks", &fiber, 100);
      kymo_task_leave();
    }
  }).join();
  nap(20);
  for (kymo_task& fiber : fibers) kymo_task_ready(&fiber);
  nap(5);
  start("second", [&] {
    for (kymo_task& fiber : fibers) {
      kymo_task_enter(&fiber);
      { KYMO_ZONE("parse"); }
      nap(6);
      KYMO_END();
      kymo_task_leave();
      kymo_task_destroy(&fiber);
    }
    other.enter();
    { KYMO_ZONE("parse"); }
    KYMO_ALLOCATE("stacks", &other, 7);
    kymo::Task::leave();
  }).join();
}

struct Coroutine {
  struct promise_type {
    Coroutine get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    static std::suspend_always initial_suspend() { return {}; }
    static std::suspend_always final_suspend() noexcept { return {}; }
    static void return_void() {}
    static void unhandled_exception() { std::abort(); }

    kymo::Task task{"journey"};
  };

  std::coroutine_handle<promise_type> handle;
};

/// Allocates 1, 2 and 4 bytes, each after another resumption.
Coroutine travel(const char* blocks) {
  KYMO_ZONE("travel");
  KYMO_ALLOCATE("heap", blocks, 1);
  for (const size_t bytes : {2, 4}) {
    KYMO_ZONE("leg");
    co_await std::suspend_always();
    KYMO_ALLOCATE("heap", blocks + bytes, bytes);
  }
}

/// Two coroutines take turns on each of three threads, which are 10 ms apart.
void coroutines() {
  static std::array<char, 16> blocks;
  const std::array all{travel(blocks.data()), travel(&blocks[8])};
  for (const char* name : {"first", "second", "third"}) {
    nap(10);
    start(name, [&] {
      KYMO_ZONE("dispatch");
      for (const Coroutine& each : all) {
        each.handle.promise().task.enter();
        each.handle.resume();
        kymo::Task::leave();
      }
    }).join();
  }
  for (const Coroutine& each : all) each.handle.destroy();
}

/// Three times 10 ms of "loading", which another thread ends, and 5 ms of "idle".
void states() {
  for (int round = 0; round < 3; ++round) {
    KYMO_STATE("level", std::string("loading"));
    {
      KYMO_ZONE("read");
      nap(10);
    }
    KYMO_STATE("level", "loading");
    start("loader", [] { KYMO_STATE_NEUTRAL("level", "idle"); }).join();
    KYMO_ZONE("play");
    nap(5);
  }
}

void spans() {
  for (uint64_t id = 1; id <= 3; ++id) KYMO_SPAN_BEGIN("download", id);
  KYMO_SPAN_BEGIN("session", 1);
  nap(10);
  start("finisher", [] {
    for (const uint64_t id : {2, 1, 3}) KYMO_SPAN_END("download", id);
  }).join();
}

/// Three orders go to a child process, and come back.
void flows() {
  std::array<int, 2> there{};
  std::array<int, 2> back{};
  if (pipe(there.data()) != 0 || pipe(back.data()) != 0) std::abort();
  const auto pass = [](int from, int to) {
    char letter = 0;
    if ((to >= 0 && write(to, &letter, 1) != 1) || (from >= 0 && read(from, &letter, 1) != 1)) std::abort();
  };
  const pid_t child = fork();
  for (uint64_t id = 0; id < 3; ++id) {
    if (child == 0) {
      kymo_thread_name("kitchen");
      pass(there[0], -1);
      {
        KYMO_ZONE("cook");
        KYMO_FLOW_STEP("order", id);
        nap(10);
        KYMO_FLOW_STEP("order", id);
      }
      pass(-1, back[1]);
    } else {
      KYMO_ZONE("serve");
      KYMO_FLOW_BEGIN("order", id);
      pass(back[0], there[1]);
      KYMO_FLOW_END("order", id);
    }
  }
  if (child != 0) waitpid(child, nullptr, 0);
}

/// The program's own times are 1 ms apart, and long before the calls.
void signals() {
  constexpr int64_t kStep = 1'000'000;
  const int64_t first = kymo_now() - 1000 * kStep;
  for (int step = 0; step < 4; ++step) {
    KYMO_DIGITAL("pin", step == 1, first + step * kStep);
    KYMO_ANALOG("supply", 3 + 0.5 * step, "V", first + step * kStep);
  }
  KYMO_PACKET("wire", "a\0\xff", 3, first);
  KYMO_PACKET("wire", "hello", 5, 0);
}

/// The peak is 3 * 100 + 5,000 bytes, and the 300 are never freed.
void memory() {
  static std::array<char, 8> blocks;
  KYMO_ZONE("run");
  for (size_t index = 0; index < 3; ++index) {
    KYMO_ZONE("leak");
    KYMO_ALLOCATE("heap", &blocks[index], 100);
  }
  {
    KYMO_ZONE("scratch");
    KYMO_ALLOCATE("heap", &blocks[3], 5000);
    KYMO_FREE("heap", &blocks[3]);
    KYMO_ALLOCATE("heap", &blocks[3], 40);
    KYMO_ALLOCATE("video", &blocks[3], 9);
  }
  start("sweeper", [] {
    KYMO_FREE("heap", &blocks[3]);
    KYMO_FREE("video", &blocks[3]);
    KYMO_FREE("video", nullptr);
  }).join();
}

void mistakes() {
  static int thing = 0;
  KYMO_ZONE("careless");
  KYMO_LOCK_RELEASE("\x1b[2J{}\xff", &thing);
  KYMO_LOCK_ACQUIRE("\x1b[2J{}\xff", &thing);
  KYMO_LOCK_RELEASE("\x1b[2J{}\xff", &thing);
  KYMO_FREE("heap", &thing);
  KYMO_ALLOCATE("heap", &thing, 10);
  KYMO_ALLOCATE("heap", &thing, 20);
  KYMO_SPAN_END("span", 1);
  KYMO_SPAN_END("span", 2);
  KYMO_SPAN_BEGIN("span", 3);
  KYMO_SPAN_BEGIN("span", 3);
  KYMO_SPAN_END("span", 3);
  KYMO_FLOW_END("flow", 1);
  KYMO_DIGITAL("pin", 1, -5);
  kymo::Task task("shared");
  task.enter();
  KYMO_BEGIN("here");
  start("intruder", [&] {
    task.enter();
    { KYMO_ZONE("there"); }
    kymo::Task::leave();
  }).join();
  KYMO_END();
  kymo::Task::leave();
}

/// Everything begins before the oldest event that a small history holds, and ends once a client has connected.
void late() {
  static int thing = 0;
  kymo::Mutex mutex("held");
  kymo::Task task("early");
  KYMO_STATE_NEUTRAL("mode", "calm");
  mutex.lock();
  KYMO_ALLOCATE("heap", &thing, 10);
  KYMO_SPAN_BEGIN("span", 1);
  KYMO_FLOW_BEGIN("flow", 1);
  task.enter();
  KYMO_BEGIN("outer");
  for (uint64_t round = 0, noise = 1; round < 300'000; ++round)
    KYMO_COUNTER("noise", static_cast<int64_t>(noise = noise * 6364136223846793005U + 1));
  kymo_flush();
  await_client();
  { KYMO_ZONE("inner"); }
  KYMO_END();
  kymo::Task::leave();
  KYMO_FLOW_END("flow", 1);
  KYMO_SPAN_END("span", 1);
  KYMO_FREE("heap", &thing);
  mutex.unlock();
  KYMO_STATE("mode", "busy");
  const std::lock_guard lock(mutex);
}

/// The lock is given back, and the task left, while nothing is recorded.
void paused() {
  kymo::Mutex mutex("held");
  kymo::Task task("fiber");
  mutex.lock();
  task.enter();
  kymo_pause();
  kymo::Task::leave();
  mutex.unlock();
  kymo_resume();
  { KYMO_ZONE("of the thread"); }
  for (int round = 0; round < 2; ++round) const std::lock_guard lock(mutex);
  task.enter();
  { KYMO_ZONE("of the task"); }
  kymo::Task::leave();
}

}  // namespace

int main(int count, char** arguments) {
  const std::map<std::string, void (*)()> scenarios{
      {"locks", locks},       {"deadlock", deadlock}, {"tasks", tasks},     {"states", states},
      {"spans", spans},       {"flows", flows},       {"signals", signals}, {"memory", memory},
      {"mistakes", mistakes}, {"late", late},         {"paused", paused},   {"coroutines", coroutines}};
  if (count < 2 || !scenarios.contains(arguments[1])) return 2;
  kymo_thread_name("main");
  scenarios.find(arguments[1])->second();
  if (count > 2) await_client();
}

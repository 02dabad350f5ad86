// Scenarios of kymo-unmodified that wait for locks and other primitives, for the tests of --locks.
#include <semaphore.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <memory>
#include <mutex>

#include "scenarios.hpp"

using namespace unmodified;

std::mutex account_lock;
std::mutex audit_lock;
std::mutex shards[2];
pthread_mutex_t timed_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
pthread_cond_t has_news = PTHREAD_COND_INITIALIZER;
sem_t free_slots;
pthread_barrier_t finish_line;

FRAME void withdraw() {
  const std::lock_guard lock(account_lock);
  KEEP_FRAME();
}

FRAME void pay_rent() {
  withdraw();
  KEEP_FRAME();
}

FRAME void buy_food() {
  withdraw();
  KEEP_FRAME();
}

FRAME void take_second(std::mutex* mutex) {
  const std::lock_guard never_had(*mutex);
  KEEP_FRAME();
}

FRAME void spin(int milliseconds) {
  const auto spent = [] {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1000 + time.tv_nsec / 1'000'000;
  };
  for (const int64_t end = spent() + milliseconds; spent() < end;) {
    for (int step = 0; step < 100'000; ++step) KEEP_FRAME();
  }
}

namespace {

constexpr int kWaitMs = 20;

const timespec* after(int milliseconds, clockid_t clock = CLOCK_REALTIME) {
  thread_local timespec time{};
  clock_gettime(clock, &time);
  const int64_t nanoseconds = time.tv_nsec + int64_t{milliseconds} * 1'000'000;
  time = {time.tv_sec + nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000};
  return &time;
}

const timespec* never(clockid_t clock = CLOCK_REALTIME) {
  return after(100'000, clock);
}

void show(const char* what, int result) {
  std::printf("%s: %d, errno %d\n", what, result, errno);
  errno = EDOM;
}

const Scenario five_waits("five-waits", [](int64_t) {
  for (void (*customer)() : {pay_rent, pay_rent, pay_rent, buy_food, buy_food}) {
    account_lock.lock();
    wake_after(100, customer, [] { account_lock.unlock(); });
  }
  for (int round = 0; round < 1000; ++round) withdraw();
  spin(200);
});

const Scenario mutexes("mutexes", [](int64_t) {
  for (int (*take)() :
       {+[] { return pthread_mutex_timedlock(&timed_lock, never()); },
        +[] { return pthread_mutex_clocklock(&timed_lock, CLOCK_MONOTONIC, never(CLOCK_MONOTONIC)); }}) {
    show("try", pthread_mutex_trylock(&timed_lock));
    wake_after(
        kWaitMs, [=] { show("take", take() + pthread_mutex_unlock(&timed_lock)); },
        [] { pthread_mutex_unlock(&timed_lock); });
  }
  pthread_mutex_lock(&timed_lock);
  show("give up", pthread_mutex_timedlock(&timed_lock, after(kWaitMs + 5)));
  pthread_mutex_unlock(&timed_lock);

  const auto on_heap = std::make_unique<std::mutex>();
  on_heap->lock();
  wake_after(
      kWaitMs, [&] { const std::lock_guard lock(*on_heap); }, [&] { on_heap->unlock(); });
});

const Scenario rwlocks("rwlocks", [](int64_t) {
  const auto contend = [](int held, int (*take)()) {
    show("try", held);
    wake_after(
        kWaitMs, [=] { show("take", take() + pthread_rwlock_unlock(&table_lock)); },
        [] { pthread_rwlock_unlock(&table_lock); });
  };
  for (int (*take)() :
       {+[] { return pthread_rwlock_rdlock(&table_lock); },
        +[] { return pthread_rwlock_timedrdlock(&table_lock, never()); },
        +[] { return pthread_rwlock_clockrdlock(&table_lock, CLOCK_MONOTONIC, never(CLOCK_MONOTONIC)); }})
    contend(pthread_rwlock_trywrlock(&table_lock), take);
  for (int (*take)() :
       {+[] { return pthread_rwlock_wrlock(&table_lock); },
        +[] { return pthread_rwlock_timedwrlock(&table_lock, never()); },
        +[] { return pthread_rwlock_clockwrlock(&table_lock, CLOCK_MONOTONIC, never(CLOCK_MONOTONIC)); }})
    contend(pthread_rwlock_tryrdlock(&table_lock), take);
  // Readers do not wait for each other.
  pthread_rwlock_rdlock(&table_lock);
  std::thread([] { show("share", pthread_rwlock_rdlock(&table_lock) + pthread_rwlock_unlock(&table_lock)); }).join();
  pthread_rwlock_unlock(&table_lock);
});

const Scenario conditions("conditions", [](int64_t) {
  int round = 0;
  for (int (*wait)() :
       {+[] { return pthread_cond_wait(&has_news, &timed_lock); },
        +[] { return pthread_cond_timedwait(&has_news, &timed_lock, never()); },
        +[] { return pthread_cond_clockwait(&has_news, &timed_lock, CLOCK_MONOTONIC, never(CLOCK_MONOTONIC)); }}) {
    wake_after(
        kWaitMs,
        [=] {
          pthread_mutex_lock(&timed_lock);
          show("wait", wait());
          pthread_mutex_unlock(&timed_lock);
        },
        [&] { (round++ == 0 ? pthread_cond_broadcast : pthread_cond_signal)(&has_news); });
  }
});

const Scenario semaphores("semaphores", [](int64_t) {
  sem_init(&free_slots, 0, 1);
  show("at once", sem_wait(&free_slots));
  for (int (*wait)() : {+[] { return sem_wait(&free_slots); }, +[] { return sem_timedwait(&free_slots, never()); },
                        +[] { return sem_clockwait(&free_slots, CLOCK_MONOTONIC, never(CLOCK_MONOTONIC)); }})
    wake_after(
        kWaitMs, [=] { show("wait", wait()); }, [] { sem_post(&free_slots); });
  std::signal(SIGUSR1, [](int) { sem_post(&free_slots); });
  wake_after(
      kWaitMs, [] { show("posted by a handler", sem_wait(&free_slots)); }, [] { raise(SIGUSR1); });
  show("give up", sem_timedwait(&free_slots, after(kWaitMs + 5)));
});

const Scenario barrier("barrier", [](int64_t) {
  pthread_barrier_init(&finish_line, nullptr, 2);
  std::atomic<int> sum = 0;
  const auto arrive = [&] { sum += pthread_barrier_wait(&finish_line); };
  wake_after(kWaitMs, arrive, arrive);
  show("both", sum);
});

const Scenario joins("joins", [](int64_t) {
  for (int (*join)(pthread_t, void**) :
       {pthread_join, +[](pthread_t thread, void**result) { return pthread_timedjoin_np(thread, result, never()); },
        +[](pthread_t thread, void**result) {
          return pthread_clockjoin_np(thread, result, CLOCK_MONOTONIC, never(CLOCK_MONOTONIC));
        }}) {
    pthread_t thread{};
    pthread_create(
        &thread, nullptr,
        [](void* same) {
          withdraw();
          sleep_ms(10 * kWaitMs);
          return same;
        },
        &has_news);
    void* result = nullptr;
    show("join", join(thread, &result));
    show("result", result == &has_news ? 1 : 0);
  }
});

void make_mutex(pthread_mutex_t& mutex, int type, int robustness = PTHREAD_MUTEX_STALLED) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_settype(&attributes, type);
  pthread_mutexattr_setrobust(&attributes, robustness);
  pthread_mutex_init(&mutex, &attributes);
}

const Scenario results("results", [](int64_t) {
  pthread_mutex_t mutex;
  errno = EDOM;
  for (const int type : {PTHREAD_MUTEX_ERRORCHECK, PTHREAD_MUTEX_RECURSIVE}) {
    make_mutex(mutex, type);
    show("wait without it", pthread_cond_wait(&has_news, &mutex));
    for (int round = 0; round < 2; ++round) show("lock", pthread_mutex_lock(&mutex));
    for (int round = 0; round < 3; ++round) show("unlock", pthread_mutex_unlock(&mutex));
  }
  make_mutex(mutex, PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_ROBUST);
  std::thread([&] { pthread_mutex_lock(&mutex); }).join();
  show("its owner died", pthread_mutex_lock(&mutex));
  show("unlock", pthread_mutex_unlock(&mutex));
  for (int round = 0; round < 2; ++round) show("beyond recovery", pthread_mutex_timedlock(&mutex, after(1000)));

  const timespec nonsense{0, -1};
  sem_init(&free_slots, 0, 1);
  show("no such clock", pthread_mutex_clocklock(&timed_lock, CLOCK_THREAD_CPUTIME_ID, never()));
  show("no such time", pthread_rwlock_timedwrlock(&table_lock, &nonsense));
  show("no such time", sem_timedwait(&free_slots, &nonsense));
  for (int round = 0; round < 2; ++round) show("write", pthread_rwlock_wrlock(&table_lock));
  show("join itself", pthread_join(pthread_self(), nullptr));
});

const Scenario cancel("cancel", [](int64_t) {
  struct Farewell {
    ~Farewell() { std::puts("unwound"); }
  };
  sem_init(&free_slots, 0, 0);
  for (void (*wait)() : {+[] {
                           const std::lock_guard lock(account_lock);
                           pthread_cond_wait(&has_news, account_lock.native_handle());
                         },
                         +[] { sem_wait(&free_slots); }}) {
    std::atomic<pthread_t> waiter{};
    wake_after(
        kWaitMs,
        [&] {
          const Farewell farewell;
          waiter = pthread_self();
          wait();
          std::puts("not cancelled");
        },
        [&] { pthread_cancel(waiter); });
  }
  std::thread([] {
    sem_post(&free_slots);
    pthread_cancel(pthread_self());
    withdraw();
    std::fputs("a mutex is no cancellation point\n", stdout);
    sem_wait(&free_slots);
    std::puts("not cancelled");
  }).join();
});

/// An alarm ends the deadlocked program.
const Scenario deadlock("deadlock", [](int64_t) {
  pthread_barrier_init(&finish_line, nullptr, 3);
  const auto take = [](const char* name, std::mutex* first, std::mutex* second) {
    pthread_setname_np(pthread_self(), name);
    const std::lock_guard lock(*first);
    pthread_barrier_wait(&finish_line);
    take_second(second);
  };
  std::thread teller(take, "teller", &account_lock, &audit_lock);
  std::thread auditor(take, "auditor", &audit_lock, &account_lock);
  pthread_barrier_wait(&finish_line);
  alarm(1);
  teller.join();
});

const Scenario namesakes("namesakes", [](int64_t) {
  pthread_barrier_init(&finish_line, nullptr, 2);
  const auto take = [](size_t first) {
    const std::lock_guard lock(shards[first]);
    pthread_barrier_wait(&finish_line);
    take_second(&shards[1 - first]);
  };
  const std::thread other(take, 1);
  alarm(1);
  take(0);
});

}  // namespace

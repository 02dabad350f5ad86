// Scenarios of kymo-hazards with very many threads, nesting levels, names and signals.
#include <poll.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <latch>
#include <thread>

#include "scenarios.hpp"

namespace hazards {
namespace {

void say_peak_megabytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  say(usage.ru_maxrss / 1024);
}

void short_threads() {
  for (int64_t count = 0; count < number(0); count += 4) {
    std::jthread threads[4];
    for (std::jthread& thread : threads) thread = std::jthread(work, 1);
  }
  say_peak_megabytes();
}

void many_threads() {
  std::latch all(number(0));
  {
    std::vector<std::jthread> threads;
    threads.reserve(number(0));
    for (int64_t count = 0; count < number(0); ++count)
      threads.emplace_back([&] { work(500), all.arrive_and_wait(), work(500); });
  }
  say_peak_megabytes();
}

/// Two threads fill the same pages of the pool in turn. The program itself does nothing that orders their writes.
void take_turns() {
  std::atomic<int64_t> turn = 0;
  const auto play = [&](int64_t first) {
    for (int64_t own = first; own < number(0); own += 2) {
      while (turn.load(std::memory_order_relaxed) != own) sched_yield();
      work(20'000);
      turn.store(own + 1, std::memory_order_relaxed);
    }
  };
  const std::jthread other(play, 1);
  play(0);
}

void deep() {
  for (int round = 0; round < 3; ++round) {
    for (int64_t level = number(0); level != 0; --level) KYMO_BEGIN("level");
    for (int64_t level = number(0); level != 0; --level) KYMO_END();
  }
  say_peak_megabytes();
}

void leaked_begins() {
  for (int64_t count = number(0); count != 0; --count) {
    KYMO_BEGIN("never ended");
    KYMO_ZONE("request");
  }
}

void names() {
  for (int64_t count = number(0); count != 0; --count) {
    char name[32];
    std::snprintf(name, sizeof name, "name %ld", count);
    KYMO_ZONE_DYNAMIC(name);
  }
  say_peak_megabytes();
}

std::atomic<int64_t> handled = 0;

void on_signal(int /*signal*/) {
  const int error = errno;
  {
    KYMO_INTERRUPT("signal");
    KYMO_ZONE("in handler");
    ++handled;
  }
  if (errno != error) _exit(1);
}

/// Two timers, whose handlers interrupt the zones of two threads, and each other. Prints the counts of signals and
/// zones.
void interrupts() {
  for (const int signal : {SIGALRM, SIGUSR1}) std::signal(signal, on_signal);
  sigevent event{.sigev_signo = SIGUSR1, .sigev_notify = SIGEV_SIGNAL};
  timer_t timer{};
  timer_create(CLOCK_MONOTONIC, &event, &timer);
  const itimerspec often{{0, 230'000}, {0, 230'000}};
  std::atomic<int64_t> zones = 0;
  sigset_t all;
  sigfillset(&all);
  const auto body = [&, enough = number(0)] {
    for (errno = 1234; handled < enough; zones += 1000) {
      work(1000);
      if (errno != 1234) _exit(2);
#if defined(__SANITIZE_THREAD__)
      // When its own handling of signals nests, gcc 12's sanitizer leaves them all blocked, with or without Kymo.
      pthread_sigmask(SIG_UNBLOCK, &all, nullptr);
#endif
    }
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
  };
  std::latch started(1);
  std::thread other([&] { started.count_down(), body(); });
  started.wait();
  timer_settime(timer, 0, &often, nullptr);
  ualarm(170, 170);
  for (int64_t count = number(1); count != 0; --count, ++zones) std::thread(work, 1).join();
  body();
  other.join();
  struct sigaction action {};
  sigaction(SIGALRM, nullptr, &action);
  if (action.sa_handler != on_signal) _exit(3);
  say(handled);
  say(zones);
}

/// Records only in a signal handler. If it is to wait for a line, it continues after that.
void only_interrupts() {
  std::signal(SIGUSR1, on_signal);
  if (number(1) != 0) kymo_start(), say(0), wait_for_line();
  for (int64_t count = number(0); count != 0; --count) raise(SIGUSR1);
  say(handled);
}

/// Once a client has connected, records a burst for each input line, or a given number per second, optionally each on a
/// new thread. Prints the total number of events that it will have recorded if it ends now.
void endure() {
  constexpr int kRounds = 20'000;
  kymo_start();
  while (kymo_connections() == 0) usleep(1000);
  KYMO_ZONE("whole life");
  say(0);
  uint64_t noise = 1;
  int64_t events = 2;
  const auto burst = [&] {
    for (int round = 0; round < kRounds; ++round, events += 3) {
      KYMO_ZONE("round");
      KYMO_ZONE_NUMBER(noise *= 0x9e3779b97f4a7c15);
    }
  };
  for (pollfd input{STDIN_FILENO, POLLIN, 0};
       number(0) != 0 && poll(&input, 1, static_cast<int>(1000 / number(0))) == 0;) {
    burst();
    number(1) != 0 ? std::thread(work, 100).join() : work(100);
    events += 200;
  }
  while (wait_for_line()) {
    burst();
    kymo_flush();
    say(events);
  }
}

}  // namespace

Scenarios loads() {
  return {{"short-threads", short_threads},
          {"many-threads", many_threads},
          {"take-turns", take_turns},
          {"deep", deep},
          {"leaked-begins", leaked_begins},
          {"names", names},
          {"interrupts", interrupts},
          {"only-interrupts", only_interrupts},
          {"endure", endure}};
}

}  // namespace hazards

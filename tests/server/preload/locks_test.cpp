// Tests --locks on programs with known results. A wait has a known lower bound, and the capture's length as its upper
// one.
#include <doctest/doctest.h>

#include <csignal>

#include "client/analysis/waits/links.hpp"
#include "client/analysis/zones/zone_lookup.hpp"
#include "client/capture/storage/open.hpp"
#include "tests/server/preload/traced.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("preloaded_locks");

namespace {

void check_faithful(const Traced& traced) {
  traced.check_clean();
  traced.check_unchanged();
}

Numbers lock_starting(const std::map<std::string, Numbers>& locks, const std::string& start) {
  const auto found = locks.lower_bound(start);
  if (found == locks.end() || !found->first.starts_with(start)) throw std::runtime_error("no lock is named " + start);
  return found->second;
}

/// The number of links from a waker to a waiter of the lock.
int links_named(const Traced& traced, const std::string& name) {
  const std::shared_ptr<Capture> capture = must_open(traced.recording.path);
  const std::shared_ptr<const Snapshot> snapshot = capture->snapshot();
  Reader reader(*capture);
  int count = 0;
  for (const TrackIndex track_index : snapshot->tracks.indices()) {
    for (const CausalLink& link : links_in(reader, *snapshot, track_index, LinkEnd::arrival, {}, 100))
      count += link.name == name && link.from != link.to ? 1 : 0;
  }
  return count;
}

}  // namespace

TEST_CASE("five waits of 100 ms on a std::mutex have their count, time and stacks") {
  const Traced traced({"--locks"}, unmodified("five-waits"));
  traced.check_clean();
  const Numbers lock = traced.locks().at("account_lock");
  CHECK(lock.at("wait_count") == 5);
  CHECK(lock.at("wait_ns") >= nap_of(500));
  CHECK(lock.at("wait_ns") <= static_cast<double>(info(traced.recording.path).duration) - nap_of(199));
  CHECK(lock.at("hold_count") == 5 + 5 + 1000);
  CHECK(lock.at("idle_count") == 0);

  const auto functions = traced.recording.rows({"stats"});
  CHECK(functions.at("withdraw").at("metrics/waits/inclusive") == 5);
  CHECK(functions.at("withdraw").at("metrics/wait time/inclusive") == lock.at("wait_ns"));
  CHECK(functions.at("pay_rent").at("metrics/waits/self") == 0);
  const auto callers = traced.recording.rows({"callers", "withdraw"}, "/callers");
  CHECK(callers.at("pay_rent").at("metrics/waits/attributed") == 3);
  CHECK(callers.at("pay_rent").at("metrics/wait time/attributed") >= nap_of(300));
  CHECK(callers.at("buy_food").at("metrics/waits/attributed") == 2);
  CHECK(callers.at("buy_food").at("metrics/wait time/attributed") >= nap_of(200));

  // Running time stands beside them.
  CHECK(functions.at("spin").at("inclusive_samples") > 0);
  CHECK(functions.at("spin").at("metrics/waits/inclusive") == 0);
}

TEST_CASE("a wait under the threshold is counted, but has no stack") {
  const Traced low({"--lock-threshold", "50ms", "--sample", "0"}, unmodified("five-waits"));
  CHECK(low.recording.rows({"stats"}).at("withdraw").at("metrics/waits/inclusive") == 5);
  const Traced high({"--lock-threshold", "100s", "--sample", "0"}, unmodified("five-waits"));
  CHECK(high.locks().at("account_lock").at("wait_count") == 5);
  CHECK_FALSE(high.recording.rows({"stats"}).contains("withdraw"));
}

TEST_CASE("timed waits for a mutex count, also one that gives up; a mutex on the heap is named by who waits") {
  const Traced traced({"--locks"}, unmodified("mutexes"));
  check_faithful(traced);
  const auto locks = traced.locks();
  CHECK(locks.at("timed_lock").at("wait_count") == 3);
  CHECK(locks.at("timed_lock").at("wait_ns") >= nap_of(40));
  CHECK(locks.at("timed_lock").at("hold_count") == 5);
  const auto on_heap = locks.lower_bound("mutex in ");
  REQUIRE(on_heap != locks.end());
  CHECK(on_heap->first.starts_with("mutex in "));
  CHECK(contains(on_heap->first, " (0x"));
  CHECK(on_heap->second.at("wait_count") == 1);
}

TEST_CASE("readers wait for a writer and writers for a reader, but readers not for each other") {
  const Traced traced({"--locks"}, unmodified("rwlocks"));
  check_faithful(traced);
  const Numbers lock = traced.locks().at("table_lock");
  CHECK(lock.at("wait_count") == 6);
  CHECK(lock.at("wait_ns") >= nap_of(6 * 20));
  CHECK(lock.at("hold_count") == 2 * 6 + 2);
  CHECK(contains(traced.recording.column({"stats", "--locks"}, "kind"), "rwlock"));
}

TEST_CASE("waiting on a condition is idle time, and no contention") {
  const Traced traced({"--locks"}, unmodified("conditions"));
  check_faithful(traced);
  const auto locks = traced.locks();
  CHECK(locks.at("has_news").at("idle_count") == 3);
  CHECK(locks.at("has_news").at("idle_ns") >= nap_of(3 * 20));
  for (const auto& lock : locks) CHECK_MESSAGE(lock.second.at("wait_count") == 0, lock.first);
}

TEST_CASE("a semaphore is waited for only when it is at zero") {
  const Traced traced({"--locks"}, unmodified("semaphores"));
  check_faithful(traced);
  const Numbers semaphore = traced.locks().at("free_slots");
  CHECK(semaphore.at("wait_count") == 5);
  CHECK(semaphore.at("wait_ns") >= nap_of(4 * 20));
}

TEST_CASE("the first at a barrier waits for the last") {
  const Traced traced({"--locks"}, unmodified("barrier"));
  check_faithful(traced);
  const Numbers barrier = traced.locks().at("finish_line");
  CHECK(barrier.at("wait_count") == 2);
  CHECK(barrier.at("max_wait_ns") >= nap_of(20));
}

TEST_CASE("a join is idle time") {
  const Traced traced({"--locks"}, unmodified("joins"));
  check_faithful(traced);
  const Numbers join = traced.locks().at("pthread_join");
  CHECK(join.at("idle_count") == 3);
  CHECK(join.at("idle_ns") >= nap_of(3 * 20));
  CHECK(join.at("wait_count") == 0);
  CHECK(traced.recording.rows({"stats"}).at("main").at("metrics/idle time/inclusive") == join.at("idle_ns"));
}

TEST_CASE("a deadlock shows its cycle, and the stacks of the waits that never end") {
  const Traced traced({"--locks"}, unmodified("deadlock"));
  CHECK(traced.outcome.status == 128 + SIGALRM);
  const std::string cycle = traced.recording.json({"info"}, "/deadlocks/0");
  CHECK(contains(cycle, "waits for audit_lock, which auditor (tid"));
  CHECK(contains(cycle, "waits for account_lock, which teller (tid"));
  CHECK(traced.recording.json({"info"}, "/deadlocks") == "[" + cycle + "]");
  CHECK(traced.recording.rows({"stats"}).at("take_second").at("metrics/waits/inclusive") == 2);
}

TEST_CASE("locks of one name are told apart in a deadlock, and each wait names its callers") {
  const Traced traced({"--locks"}, unmodified("namesakes"));
  CHECK(contains(traced.recording.json({"info"}, "/deadlocks/0"), "waits for shards at 0x"));
  CHECK(traced.locks().at("shards").at("wait_count") == 2);

  const std::shared_ptr<Capture> capture = std::move(*open_capture(traced.recording.path));
  Reader reader(*capture);
  int waits = 0;
  const std::shared_ptr<const Snapshot> snapshot = capture->snapshot();
  for (const auto& track : snapshot->tracks) {
    if (track->kind != TrackKind::lock_user || snapshot->tracks[track->parent]->name != "shards") continue;
    const FoundZone wait = stack_at(reader, *track, track->time - kMillisecond, 1).zones.at(0);
    const ZoneFacts facts = zone_facts(reader, *track, wait).value();
    REQUIRE(facts.details.size() == 1);
    CHECK(facts.details[0].text.starts_with("Called from take_second (waiting.cpp:"));
    ++waits;
  }
  CHECK(waits == 2);
}

TEST_CASE("calls that fail give the same results and errno, and a release too many is counted") {
  const Traced traced({"--locks"}, unmodified("results"));
  traced.check_unchanged();
  CHECK(traced.recording.json({"info"}, "/deadlocks") == "[]");
  CHECK(contains(traced.recording.json({"info"}, "/repairs"), "release_without_lock"));
}

TEST_CASE("a thread is cancelled where it would be, and its wait ends there") {
  const Traced traced({"--locks"}, unmodified("cancel"));
  check_faithful(traced);
  CHECK_FALSE(contains(traced.outcome.output, "not cancelled"));
  const auto locks = traced.locks();
  CHECK(locks.at("has_news").at("idle_count") == 1);
  CHECK(locks.at("free_slots").at("wait_count") == 1);
  CHECK(locks.at("free_slots").at("max_wait_ns") >= nap_of(20));
}

TEST_CASE("a wait that the program records itself is not counted twice") {
  const Traced traced({"--locks"}, {built("kymo-wrapped"), "wrapped"});
  traced.check_clean();
  const auto locks = traced.locks();
  CHECK(locks.at("wrapped").at("wait_ns") >= nap_of(50));
  for (const auto& lock : locks) CHECK(lock.second.at("wait_count") == (lock.first == "wrapped" ? 1 : 0));
}

TEST_CASE("waits on C++ atomics and semaphores are contention, and a wait for a future is idle") {
  const Traced traced({"--locks"}, unmodified("atomics"));
  check_faithful(traced);
  const auto locks = traced.locks();
  CHECK(locks.at("turn").at("wait_count") == 3);
  CHECK(locks.at("turn").at("wait_ns") >= nap_of(3 * 20));
  CHECK(locks.at("ticket").at("wait_ns") >= nap_of(20));
  CHECK(lock_starting(locks, "futex in await_opening (0x").at("wait_ns") >= nap_of(20));
  CHECK(lock_starting(locks, "futex in await_result (0x").at("idle_ns") >= nap_of(20));
  CHECK(lock_starting(locks, "futex in await_result (0x").at("wait_count") == 0);
  CHECK(traced.recording.rows({"stats"}).at("await_turn").at("metrics/waits/inclusive") == 3);
  CHECK(links_named(traced, "turn") == 3);
}

TEST_CASE("futex calls keep their results and errno, also behind other preloaded libraries") {
  for (const std::string& preloaded : {std::string(), built("../lib/libkymo-sampler.so"), built("../lib/libkymo.so")}) {
    INFO(preloaded);
    const Traced traced({"--locks"}, unmodified("raw-futexes"), {"LD_PRELOAD=" + preloaded});
    check_faithful(traced);
    CHECK_FALSE(contains(traced.outcome.errors, "cannot be preloaded"));
    CHECK(contains(traced.outcome.output, "woken: 1\ntime out: -1, errno " + std::to_string(ETIMEDOUT)));
    const auto locks = traced.locks();
    CHECK(lock_starting(locks, "futex in await_word (0x").at("wait_ns") >= nap_of(20));
    CHECK(locks.at("raw_word").at("wait_count") == 2);
    CHECK_FALSE(locks.contains("handler_word"));
    // The third is the bad address. Kymo's own futexes are not among them.
    CHECK(locks.size() - locks.count("pthread_join") == 3);
  }
}

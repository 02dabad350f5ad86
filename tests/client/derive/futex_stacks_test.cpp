// Tests how a futex wait is read from its stack, on the names that Rust's and other libraries' functions have.
#include <doctest/doctest.h>

#include "client/derive/locks/futex_stacks.hpp"
#include "tests/support/child.hpp"
#include "tests/support/namespaces.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("causes_deriving");

namespace {

/// The names are innermost first.
std::string meaning_of_futex_stack(const Words& names) {
  std::vector<CodeFrame> frames;
  for (const std::string& name : names) frames.emplace_back().set_symbol(name);
  const FutexWait wait = interpret_futex_stack(frames);
  return (wait.is_idle ? "idle in " : "contention in ") + wait.caller;
}

}  // namespace

TEST_CASE("a futex wait is idle only if a library's condition variable, future or park made it") {
  CHECK(meaning_of_futex_stack({"_RNvMNtNtNtNtCsjrHSEGnQ3l9_3std3sys4sync5mutex5futexNtB2_5Mutex14lock_contended",
                                "bank::withdraw"}) == "contention in bank::withdraw");
  CHECK(meaning_of_futex_stack({"_RNvMNtNtNtNtCsjrHSEGnQ3l9_3std3sys4sync7condvar5futexNtB2_7Condvar4wait",
                                "_RNvCs12ab_4bank5await"}) == "idle in bank::await");
  CHECK(meaning_of_futex_stack({"<std::thread::Thread>::park", "std::sync::mpmc::list::Channel<T>::recv",
                                "take_job"}) == "idle in take_job");
  CHECK(meaning_of_futex_stack({"parking_lot_core::parking_lot::park", "parking_lot::raw_mutex::RawMutex::lock_slow",
                                "update"}) == "contention in update");
  CHECK(meaning_of_futex_stack({"g_cond_wait", "pop"}) == "idle in pop");
  CHECK(meaning_of_futex_stack({"stdin_park", "std::thread::park"}) == "contention in stdin_park");
  CHECK(meaning_of_futex_stack({}) == "contention in ");
}

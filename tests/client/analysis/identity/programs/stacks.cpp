// Takes call stacks through the macros, and then spins or crashes in the way that its argument says, if it has one.
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <kymo/kymo.hpp>
#include <string_view>
#include <thread>

namespace {

volatile int depth = 0;
void (*volatile callback)() = nullptr;

[[gnu::noinline]] void load() {
  KYMO_ZONE_WITH_STACK("load");
}

[[gnu::noinline]] void complain() {
  KYMO_MESSAGE_WITH_STACK("too slow");
}

[[gnu::noinline]] void reserve(const void* block) {
  KYMO_ALLOCATE_WITH_STACK("arena", block, 4096);
}

[[gnu::noinline]] void scribble(volatile int* target) {
  *target = 1;  // the fault
}

[[gnu::noinline]] void descend() {
  if (depth >= 0) descend();
  depth = depth + 1;
}

[[gnu::noinline]] void fail(std::string_view how) {
  if (how == "abort") std::abort();
  if (how == "null") callback();
  if (how == "overflow") descend();
  scribble(reinterpret_cast<int*>(how.size()));
  depth = 1;
}

}  // namespace

int main(int count, char** arguments) {
  // Without Kymo in it, the program must find no handler that it has not installed.
  struct sigaction action {};
  if (sigaction(SIGSEGV, nullptr, &action) != 0 || action.sa_handler != SIG_DFL ||
      std::signal(SIGSEGV, SIG_DFL) != SIG_DFL)
    return 1;
  load();
  complain();
  reserve(&count);
  if (count < 2) return 0;
  if (std::string_view(arguments[1]) == "spin") {
    KYMO_STACK();
    while (std::clock() < CLOCKS_PER_SEC / 5) continue;
    return 0;
  }
  if (std::string_view(arguments[1]) == "thread") std::thread(fail, "fault").join();
  fail(arguments[1]);
}

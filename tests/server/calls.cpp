// A program that is compiled with -finstrument-functions: kymo-calls SCENARIO [NUMBER].
#include <unistd.h>

#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>

#define OUT_OF_LINE __attribute__((noinline))

namespace calls {

std::jmp_buf landing;
volatile int sink = 0;

OUT_OF_LINE long fib(long number) {
  return number < 2 ? number : fib(number - 1) + fib(number - 2);
}

OUT_OF_LINE void after() {
  sink = 1;
}

OUT_OF_LINE void flee(int depth, bool throws) {
  if (depth > 1) flee(depth - 1, throws);
  if (sink >= 0 && throws) throw 1;
  if (sink >= 0) std::longjmp(landing, 1);
}

OUT_OF_LINE void catcher() {
  try {
    flee(5, true);
  } catch (int) {
    after();
  }
}

OUT_OF_LINE void jumper() {
  if (setjmp(landing) == 0) flee(5, false);
  after();
}

OUT_OF_LINE void slow() {
  after();
  usleep(20'000);
}

}  // namespace calls

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape): jumper() tells flee() not to throw
  const long number = count > 2 ? std::strtol(arguments[2], nullptr, 10) : 0;
  if (std::strcmp(arguments[1], "fib") == 0) std::printf("%ld\n", calls::fib(number));
  if (std::strcmp(arguments[1], "thread") == 0) std::thread(calls::fib, number).join();
  for (long round = 0; round < number; ++round) {
    if (std::strcmp(arguments[1], "throw") == 0) calls::catcher();
    if (std::strcmp(arguments[1], "jump") == 0) calls::jumper();
    if (std::strcmp(arguments[1], "slow") == 0) calls::slow();
  }
}

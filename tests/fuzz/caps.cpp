// Runs a function in a forked child, under resource limits.
#include "tests/fuzz/caps.hpp"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <fstream>

#include "tests/support/folder.hpp"

namespace kymo::fuzz {
namespace {

void apply(const Caps& caps) {
  // Each worker reserves a stack and an arena, so the cap would otherwise depend on the number of cores.
  setenv("KYMO_WORKERS", "1", 1);
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  const rlim_t bytes = pages * getpagesize() + (caps.mebibytes << 20U);
  const rlimit memory{bytes, bytes};
  const rlimit time{caps.seconds, caps.seconds + 1};
  const rlimit none{0, 0};
  if (setrlimit(RLIMIT_AS, &memory) != 0 || setrlimit(RLIMIT_CPU, &time) != 0 || setrlimit(RLIMIT_CORE, &none) != 0)
    throw std::runtime_error("cannot set the caps");
  // A test framework's handlers would report the child's crash as the parent's.
  for (const int number : {SIGSEGV, SIGABRT, SIGFPE, SIGILL, SIGBUS, SIGALRM}) signal(number, SIG_DFL);
  alarm(10 * caps.seconds);
}

}  // namespace

std::string run_capped(const Caps& caps, const std::function<std::string()>& work) {
  const test::Folder folder;
  const pid_t child = fork();
  if (child == 0) {
    try {
      apply(caps);
      test::write_file(folder / "result", work());
    } catch (const std::exception& error) {
      test::write_file(folder / "result", std::string("failed: ") + error.what());
    }
    _exit(0);
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) != child) return "failed: no child process";
  if (WIFSIGNALED(status)) return std::string("failed: ") + strsignal(WTERMSIG(status));
  return WEXITSTATUS(status) == 0 ? test::read_file(folder / "result") : "failed: it exited";
}

}  // namespace kymo::fuzz

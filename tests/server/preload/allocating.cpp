// Scenarios of kymo-unmodified that allocate memory, for the tests of --memory.
#include <alloca.h>
#include <malloc.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "scenarios.hpp"

using namespace unmodified;

// NOLINTBEGIN(clang-analyzer-unix.Malloc, bugprone-signal-handler): leaks are what these are for

FRAME void leak(size_t size) {
  keep(std::malloc(size));
}

FRAME void forgetful() {
  for (int round = 0; round < 10; ++round) leak(1000);
  KEEP_FRAME();
}

FRAME void tidy() {
  for (int round = 0; round < 100; ++round) delete[] keep(new char[5000]);
}

FRAME void every_way() {
  void* aligned = nullptr;
  if (posix_memalign(&aligned, 64, 1) != 0) std::abort();
  void* blocks[] = {aligned,
                    std::malloc(2),
                    std::calloc(2, 2),
                    std::realloc(nullptr, 8),
                    reallocarray(nullptr, 4, 4),
                    std::aligned_alloc(32, 32),
                    memalign(64, 64),
                    valloc(128),
                    pvalloc(256),
                    std::realloc(keep(std::malloc(512)), 1024)};
  for (void* block : blocks) std::free(keep(block));
}

FRAME void small_blocks() {
  for (int round = 0; round < 1'000'000; ++round) std::free(keep(std::malloc(40)));
}

FRAME void small_leaks() {
  for (int round = 0; round < 100'000; ++round) keep(std::malloc(300));
}

FRAME void large_leaks() {
  for (int round = 0; round < 7; ++round) keep(std::malloc(100'000));
}

FRAME void with_alloca(size_t size) {
  keep(alloca(size));
  leak(1);
  KEEP_FRAME();
}

FRAME void realigned(size_t size) {
  alignas(256) char aligned[256];
  keep(aligned);
  keep(alloca(size));
  with_alloca(size);
  KEEP_FRAME();
}

FRAME void in_handler(int /*signal*/) {
  leak(2);
  KEEP_FRAME();
}

FRAME void interrupted() {
  std::raise(SIGUSR1);
  KEEP_FRAME();
}

FRAME void recurse(int depth) {
  depth == 0 ? leak(4) : recurse(depth - 1);
  KEEP_FRAME();
}

FRAME void in_fiber() {
  leak(8);
  KEEP_FRAME();
}

FRAME void* on_small_stack(void* /*unused*/) {
  std::free(keep(strdup("a frame in another module")));
  leak(16);
  return nullptr;
}

FRAME void behind_nonsense() {
  leak(32);
  KEEP_FRAME();
}

FRAME void odd_stacks();

// NOLINTEND(clang-analyzer-unix.Malloc, bugprone-signal-handler)

#if defined(__x86_64__)
// Its table says that the frame pointer leads to its caller, but that is the argument.
extern "C" void call_with_frame_pointer(uintptr_t nonsense, void (*function)());
__asm__(
    ".pushsection .text\n"
    "call_with_frame_pointer:\n"
    ".cfi_startproc\n"
    "push %rbp\n"
    ".cfi_def_cfa %rbp, 16\n"
    "mov %rdi, %rbp\n"
    "call *%rsi\n"
    "pop %rbp\n"
    "ret\n"
    ".cfi_endproc\n"
    ".popsection");
#else
static void call_with_frame_pointer(uintptr_t /*nonsense*/, void (*function)()) {
  function();
}
#endif

namespace {

/// A stack between two guard pages.
stack_t guarded_stack(size_t size) {
  constexpr size_t kGuard = 65536;
  auto* start = static_cast<char*>(mmap(nullptr, size + 2 * kGuard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(start + kGuard, size, PROT_READ | PROT_WRITE);
  return {start + kGuard, 0, size};
}

void run_fiber(void (*function)(), const stack_t& stack) {
  ucontext_t caller;
  ucontext_t fiber;
  getcontext(&fiber);
  fiber.uc_stack = stack;
  fiber.uc_link = &caller;
  makecontext(&fiber, function, 0);
  swapcontext(&caller, &fiber);
}

const Scenario leaks("leak", [](int64_t) {
  forgetful();
  tidy();
  every_way();
});

const Scenario failures("failures", [](int64_t) {
  const auto show = [](const void* block) {
    std::printf("%d, errno %d\n", block != nullptr, std::exchange(errno, EDOM));
  };
  volatile size_t huge = SIZE_MAX / 2;
  errno = EDOM;
  void* volatile block = std::malloc(100);
  show(block);
  show(std::malloc(huge));
  show(std::calloc(huge, 4));
  show(reallocarray(block, huge, 4));
  show(std::realloc(block, huge));
  void* aligned = nullptr;
  std::printf("%d\n", posix_memalign(&aligned, 3, 8));
  show(aligned);
  std::free(block);
  std::free(nullptr);
  show(nullptr);
});

const Scenario many("many", [](int64_t) {
  small_blocks();
  small_leaks();
  large_leaks();
});

const Scenario stacks("stacks", [](int64_t) { odd_stacks(); });

}  // namespace

void odd_stacks() {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
  pthread_t thread{};
  if (pthread_create(&thread, &attributes, on_small_stack, nullptr) != 0) std::abort();
  pthread_join(thread, nullptr);

  volatile size_t size = 1000;
  realigned(size);

  const stack_t for_signals = guarded_stack(65536);
  sigaltstack(&for_signals, nullptr);
  struct sigaction action {};
  action.sa_handler = in_handler;
  action.sa_flags = SA_ONSTACK;
  sigaction(SIGUSR1, &action, nullptr);
  interrupted();

  recurse(5000);
  run_fiber(in_fiber, guarded_stack(8192));

  static const stack_t stack = guarded_stack(65536);
  run_fiber(
      [] {
        const auto end = reinterpret_cast<uintptr_t>(stack.ss_sp) + stack.ss_size;
        for (const uintptr_t nonsense : {uintptr_t{0}, end, end - 8, end + 1, uintptr_t{1} << 60U, UINTPTR_MAX - 15})
          call_with_frame_pointer(nonsense, behind_nonsense);
      },
      stack);
  KEEP_FRAME();
}

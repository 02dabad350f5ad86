// kymo-unaware SCENARIO: a program without Kymo. Each scenario prints what it can see of its process state, which must
// be the same whether or not it is being sampled.
#include <elf.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/io_uring.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <spawn.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <threads.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <map>
#include <string>
#include <thread>
#include <vector>

#define OUT_OF_LINE __attribute__((noinline))

namespace unaware {

char** arguments;
volatile uint64_t sink = 1;
std::array<char, size_t{4} << 20U> buffer;

int64_t cpu_microseconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1'000'000 + time.tv_nsec / 1000;
}

OUT_OF_LINE void spin(int steps) {
  for (; steps != 0; --steps) sink = sink * 3 + 1;
}

// Each of these has its own stack frame: the statement after the call prevents a tail call.
#define BURNER(name)                                                                                             \
  OUT_OF_LINE void name(int64_t milliseconds) {                                                                  \
    for (const int64_t end = cpu_microseconds() + milliseconds * 1000; cpu_microseconds() < end;) spin(500'000); \
    sink = __LINE__;                                                                                             \
  }
BURNER(burn)
BURNER(in_thread)
BURNER(in_c_thread)
BURNER(in_fork)
BURNER(in_child)
BURNER(in_fiber)

/// Large reads and writes, and waits with a time limit. Any signal would cut them short.
void transfer() {
  int short_reads = 0;
  int short_writes = 0;
  int interrupted = 0;
  std::array<int, 2> sockets{};
  std::array<int, 2> pipe_ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, sockets.data()) != 0 || pipe(pipe_ends.data()) != 0) _exit(2);
  const timeval timeout{0, 200};
  setsockopt(sockets[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
  const int events = epoll_create1(0);
  const int zeros = open("/dev/zero", O_RDONLY);
  std::thread reader([&] {
    for (std::array<char, 65536> piece{}; read(pipe_ends[0], piece.data(), piece.size()) > 0;) {
    }
  });
  for (int round = 0; round < 300; ++round) {
    spin(200'000);
    short_reads += read(zeros, buffer.data(), buffer.size()) != static_cast<ssize_t>(buffer.size()) ? 1 : 0;
    short_writes += write(pipe_ends[1], buffer.data(), 1U << 18U) != 1U << 18U ? 1 : 0;
    if (round % 20 != 0) continue;  // these waits end at a tick, and the work must cross some
    epoll_event event{};
    interrupted += recv(sockets[0], buffer.data(), 1, 0) < 0 && errno == EINTR ? 1 : 0;
    interrupted += epoll_wait(events, &event, 1, 1) < 0 ? 1 : 0;
  }
  close(pipe_ends[1]);
  reader.join();
  burn(50);  // short bursts may all fall between the kernel's ticks, but this shows that it was being sampled
  std::printf("short reads %d, short writes %d, interrupted %d\n", short_reads, short_writes, interrupted);
}

void transfer_when_told() {
  std::puts("ready");
  std::fflush(stdout);
  sink = std::getchar();
  transfer();
}

/// Each round submits a large read and a timeout after it, and waits for both in one call.
void uring() {
  io_uring_params parameters{};
  const auto ring = static_cast<int>(syscall(SYS_io_uring_setup, 8, &parameters));
  if (ring < 0) _exit(2);
  auto* queues = static_cast<char*>(mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQ_RING));
  auto* entries =
      static_cast<io_uring_sqe*>(mmap(nullptr, 512, PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQES));
  const auto field = [&](size_t offset) -> volatile uint32_t& {
    return *reinterpret_cast<uint32_t*>(queues + offset);
  };
  const __kernel_timespec delay{0, 300'000};
  entries[0] = entries[1] = {};
  entries[0].opcode = IORING_OP_READ;
  entries[0].flags = IOSQE_IO_HARDLINK;
  entries[0].fd = open("/dev/zero", O_RDONLY);
  entries[0].addr = reinterpret_cast<uintptr_t>(buffer.data());
  entries[0].len = buffer.size();
  entries[1].opcode = IORING_OP_TIMEOUT;
  entries[1].addr = reinterpret_cast<uintptr_t>(&delay);
  entries[1].len = 1;
  int early = 0;
  for (uint32_t submitted = 0; submitted < 1000; submitted += 2) {
    spin(200'000);
    for (uint32_t index = 0; index < 2; ++index) field(parameters.sq_off.array + 4 * ((submitted + index) % 8)) = index;
    field(parameters.sq_off.tail) = submitted + 2;
    syscall(SYS_io_uring_enter, ring, 2, 2, IORING_ENTER_GETEVENTS, nullptr, 0);
    for (; field(parameters.cq_off.tail) != submitted + 2; ++early)
      syscall(SYS_io_uring_enter, ring, 0, 2, IORING_ENTER_GETEVENTS, nullptr, 0);
    field(parameters.cq_off.head) = submitted + 2;
  }
  burn(50);
  std::printf("early returns %d\n", early);
}

/// Blocks every signal and waits for any, and then profiles itself with SIGPROF.
void signals() {
  for (int number = 1; number < NSIG; ++number) {
    if (struct sigaction action{}; sigaction(number, nullptr, &action) == 0 && action.sa_handler != SIG_DFL)
      std::printf("signal %d is taken\n", number);
  }
  sigset_t all;
  sigset_t none;
  sigfillset(&all);
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  const int queue = signalfd(-1, &all, SFD_NONBLOCK);
  burn(100);
  const timespec timeout{0, 1'000'000};
  std::printf("signalfd %zd, ", read(queue, buffer.data(), sizeof(signalfd_siginfo)));
  std::printf("ppoll %d\n", ppoll(nullptr, 0, &timeout, &none));

  static volatile sig_atomic_t ticks = 0;
  std::signal(SIGPROF, [](int) { ticks = ticks + 1; });
  sigprocmask(SIG_SETMASK, &none, nullptr);
  const itimerval once{{}, {0, 20'000}};
  setitimer(ITIMER_PROF, &once, nullptr);
  while (ticks == 0) burn(10);
  burn(50);
  std::printf("its own timer fired %d times\n", ticks);

  // These use the signals that the C library keeps for itself.
  pthread_t waiter{};
  pthread_create(
      &waiter, nullptr,
      [](void*) -> void* {
        for (;;) pause();
      },
      nullptr);
  std::printf("setuid %d, ", setuid(getuid()));
  pthread_cancel(waiter);
  void* result = nullptr;
  pthread_join(waiter, &result);
  std::printf("cancelled %d\n", result == PTHREAD_CANCELED ? 1 : 0);
  burn(50);
}

/// Prints the environment (without what the launcher sets for Kymo's library), descriptors, threads and signal stack.
void print_environment() {
  char** entry = environ;
  for (; *entry != nullptr; ++entry) {
    if (std::strncmp(*entry, "KYMO_LAUNCHER=", 14) != 0 && std::strncmp(*entry, "KYMO_SCHEDULING=", 16) != 0)
      std::puts(*entry);
  }
  for (auto* vector = reinterpret_cast<Elf64_auxv_t*>(entry + 1); vector->a_type != AT_NULL; ++vector) {
    if (vector->a_type == AT_PAGESZ) std::printf("page size %lu\n", vector->a_un.a_val);
  }
  burn(50);
  for (int descriptor = 0; descriptor < 1024; ++descriptor) {
    if (fcntl(descriptor, F_GETFD) >= 0) std::printf("descriptor %d\n", descriptor);
  }
  std::printf("has one thread %d\n", unshare(CLONE_THREAD) == 0 ? 1 : 0);
  const auto print_signal_stack = [] {
    stack_t present{};
    sigaltstack(nullptr, &present);
    std::printf("signal stack: flags %d, size %zu\n", present.ss_flags, present.ss_size);
  };
  print_signal_stack();
  for (const stack_t& wanted : {stack_t{buffer.data(), 0, 65536}, stack_t{nullptr, SS_DISABLE, 0}}) {
    sigaltstack(&wanted, nullptr);
    burn(20);
    print_signal_stack();
  }
}

/// A fiber whose stack has no room for a signal's frame.
void fiber() {
  constexpr size_t kStackBytes = 1024;
  static ucontext_t outer;
  static ucontext_t inner;
  in_fiber(1);  // so that its functions have been bound
  std::fill_n(buffer.begin(), 65536, 'x');
  getcontext(&inner);
  inner.uc_stack = {&buffer[65536 - kStackBytes], 0, kStackBytes};
  inner.uc_link = &outer;
  makecontext(
      &inner, [] { in_fiber(200); }, 0);
  swapcontext(&outer, &inner);
  std::printf("intact bytes %td\n",
              std::count(buffer.begin(), buffer.end() - (buffer.size() - 65536 + kStackBytes), 'x'));
}

/// Installs a seccomp filter that kills the process for any timer or signal-handler call, and keeps working.
void sandbox() {
  burn(100);
  std::vector<sock_filter> rules{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
  for (const uint32_t call : {SYS_timer_create, SYS_timer_delete, SYS_rt_sigreturn, SYS_sigaltstack, SYS_socket}) {
    rules.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1));
    rules.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS));
  }
  rules.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  const sock_fprog program{static_cast<uint16_t>(rules.size()), rules.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  std::printf("filter %ld\n", syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program));
  std::fflush(stdout);
  burn(100);
  std::thread(in_thread, 50).join();
  execl(arguments[0], arguments[0], "child", nullptr);
}

/// Resets every signal to its default action, as sandboxes do, with raw system calls.
void reset() {
  burn(50);
  const std::array<uint64_t, 4> usual{};
  for (int number = 1; number < NSIG; ++number) syscall(SYS_rt_sigaction, number, &usual, nullptr, sizeof(uint64_t));
  burn(50);
  std::puts("alive");
}

/// 200 ms each in five children, of which four are new programs, and then in two threads.
void relatives() {
  const std::string command = std::string(arguments[0]) + " child";
  std::array<char*, 3> words{arguments[0], const_cast<char*>("child"), nullptr};
  if (fork() == 0) {
    in_fork(200);
    _exit(0);
  }
  if (fork() == 0) execle(words[0], words[0], words[1], nullptr, &words[2]);
  posix_spawn(nullptr, words[0], nullptr, nullptr, words.data(), environ);
  while (wait(nullptr) > 0) {
  }
  std::printf("system %d, ", std::system(command.c_str()));  // NOLINT(cert-env33-c)
  std::printf("popen %d\n", pclose(popen(command.c_str(), "r")));
  std::thread(in_thread, 200).join();
  thrd_t thread{};
  thrd_create(
      &thread, [](void*) { return in_c_thread(200), 0; }, nullptr);
  thrd_join(thread, nullptr);
}

OUT_OF_LINE void in_kernel(int64_t milliseconds) {
  const int zeros = open("/dev/zero", O_RDONLY);
  for (const int64_t end = cpu_microseconds() + milliseconds * 1000; cpu_microseconds() < end;)
    sink = read(zeros, buffer.data(), buffer.size());
}

OUT_OF_LINE void under_large_frame() {
  std::array<volatile uint8_t, 20 << 10> variables{};
  burn(300);
  sink = variables[sink % variables.size()];
}

}  // namespace unaware

int main(int /*count*/, char** given) {
  using namespace unaware;
  arguments = given;
  const std::map<std::string, void (*)()> scenarios{
      {"transfer", transfer},
      {"transfer-when-told", transfer_when_told},
      {"uring", uring},
      {"signals", signals},
      {"environment", print_environment},
      {"fiber", fiber},
      {"sandbox", sandbox},
      {"reset", reset},
      {"relatives", relatives},
      {"child", [] { in_child(200); }},
      {"kernel", [] { in_kernel(300), burn(300); }},
      {"large-frame", under_large_frame},
  };
  scenarios.at(given[1])();
  sink = 0;
}

#include "client/watch/tracer.hpp"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

#include "common/rendezvous.hpp"
#include "server/sources/procfs.hpp"

namespace kymo {
namespace {

std::optional<Registers> read_registers(int thread) {
  user_regs_struct all{};
  iovec room{&all, sizeof all};
  if (ptrace(PTRACE_GETREGSET, thread, NT_PRSTATUS, &room) != 0 || room.iov_len != sizeof all) return std::nullopt;
#if defined(__x86_64__)
  return Registers{{all.rax, all.rdx, all.rcx, all.rbx, all.rsi, all.rdi, all.rbp, all.rsp, all.r8, all.r9, all.r10,
                    all.r11, all.r12, all.r13, all.r14, all.r15, all.rip},
                   all.rip};
#elif defined(__aarch64__)
  Registers registers{{}, all.pc};
  std::copy(std::begin(all.regs), std::end(all.regs), registers.values.begin());
  registers.values[Registers::kStack] = all.sp;
  return registers;
#else
  return std::nullopt;
#endif
}

/// Returns false if it has ended instead. A launched program's status is left for whoever waits for that.
bool wait_for_stop(int pid, int thread, siginfo_t& info) {
  constexpr int kQuickTries = 2000;
  for (int tries = 0;; ++tries) {
    info = {};
    if (waitid(P_PID, static_cast<id_t>(thread), &info, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) != 0)
      return false;
    if (info.si_pid != 0) break;
    if (tries < kQuickTries) {
      sched_yield();
      continue;
    }
    // A main thread that has ended is not reported while others run.
    if (sources::read_task(pid, thread).value_or(sources::TaskState{.state = 'Z'}).state == 'Z') return false;
    usleep(200);
  }
  if (info.si_code == CLD_TRAPPED || info.si_code == CLD_STOPPED) return true;
  if (thread != pid || sources::read_task(pid).value_or(sources::TaskState()).parent != getpid())
    waitpid(thread, nullptr, __WALL | WNOHANG);
  return false;
}

}  // namespace

std::optional<Registers> registers_of_blocked(int pid, int thread) {
  char buffer[256];
  errno = 0;
  std::string_view line =
      read_small_file(sources::Path("/proc/%d/task/%d/syscall", pid, thread), buffer, sizeof buffer);
  // The system call and its arguments come first, if it is in one.
  std::array<uint64_t, 2> last{};
  while (!line.empty() && line[0] != '\n') last = {last[1], sources::take_number(line, 16)};
  if (last[0] == 0 || last[1] == 0) return std::nullopt;
  Registers registers{{}, last[1] - 1};
  registers.values[Registers::kStack] = last[0];
  return registers;
}

int visit_stopped(int pid, int thread, const std::function<void(const Registers&)>& visit) {
  // It is traced only for this moment, so that signals and debuggers work as usual in between.
  if (ptrace(PTRACE_SEIZE, thread, nullptr, nullptr) != 0) return errno;
  ptrace(PTRACE_INTERRUPT, thread, nullptr, nullptr);
  siginfo_t info{};
  if (!wait_for_stop(pid, thread, info)) return ESRCH;
  if (const std::optional<Registers> registers = read_registers(thread)) visit(*registers);
  // A stop that is no event was for a signal, which must still be delivered.
  const long signal = info.si_status >> 8 == 0 ? info.si_status : 0;
  if (ptrace(PTRACE_DETACH, thread, nullptr, signal) != 0) wait_for_stop(pid, thread, info);  // it has been killed
  return 0;
}

Bytes copy_memory(int thread, uint64_t address, MutableBytes room) {
  // A piece is copied whole or not at all.
  constexpr uint64_t kPage = 4096;
  std::vector<iovec> pieces;
  for (uint64_t at = address; at - address < room.size(); at += pieces.back().iov_len)
    pieces.push_back({reinterpret_cast<void*>(at), std::min(kPage - at % kPage, room.size() - (at - address))});
  const iovec to{room.data(), room.size()};
  return room.first(
      static_cast<size_t>(std::max<ssize_t>(process_vm_readv(thread, &to, 1, pieces.data(), pieces.size(), 0), 0)));
}

}  // namespace kymo

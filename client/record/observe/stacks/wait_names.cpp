#include "client/record/observe/stacks/wait_names.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

#include "server/observe/sources/procfs.hpp"

namespace kymo::record {
namespace {

/// What a call's first arguments are.
enum class WaitArgument { other, file, path, path_at, poll_list, select_sets };

struct BlockingCall {
  const char* name;
  long number;
  WaitArgument argument = WaitArgument::other;
};

std::optional<BlockingCall> find_blocking_call(long number) {
  using enum WaitArgument;
#define KYMO_CALL(name) #name, SYS_##name
  // The calls from number 424 on are the same on every architecture, and old headers lack them.
  // clang-format off
  static constexpr BlockingCall kCalls[] = {
    {KYMO_CALL(read), file}, {KYMO_CALL(write), file}, {KYMO_CALL(readv), file}, {KYMO_CALL(writev), file},
    {KYMO_CALL(pread64), file}, {KYMO_CALL(pwrite64), file}, {KYMO_CALL(preadv), file}, {KYMO_CALL(pwritev), file},
    {KYMO_CALL(preadv2), file}, {KYMO_CALL(pwritev2), file}, {KYMO_CALL(recvfrom), file}, {KYMO_CALL(recvmsg), file},
    {KYMO_CALL(recvmmsg), file}, {KYMO_CALL(sendto), file}, {KYMO_CALL(sendmsg), file}, {KYMO_CALL(sendmmsg), file},
    {KYMO_CALL(accept), file}, {KYMO_CALL(accept4), file}, {KYMO_CALL(connect), file}, {KYMO_CALL(fsync), file},
    {KYMO_CALL(fdatasync), file}, {KYMO_CALL(sync_file_range), file}, {KYMO_CALL(syncfs), file},
    {KYMO_CALL(fallocate), file}, {KYMO_CALL(ftruncate), file}, {KYMO_CALL(flock), file}, {KYMO_CALL(fcntl), file},
    {KYMO_CALL(ioctl), file}, {KYMO_CALL(getdents64), file}, {KYMO_CALL(sendfile), file}, {KYMO_CALL(splice), file},
    {KYMO_CALL(tee), file}, {KYMO_CALL(vmsplice), file}, {KYMO_CALL(copy_file_range), file}, {KYMO_CALL(close), file},
    {KYMO_CALL(lseek), file}, {KYMO_CALL(readahead), file},
    {KYMO_CALL(openat), path_at}, {KYMO_CALL(newfstatat), path_at}, {KYMO_CALL(statx), path_at},
    {KYMO_CALL(unlinkat), path_at}, {KYMO_CALL(mkdirat), path_at}, {KYMO_CALL(renameat2), path_at},
    {KYMO_CALL(faccessat), path_at}, {KYMO_CALL(readlinkat), path_at}, {KYMO_CALL(execve), path},
    {KYMO_CALL(truncate), path}, {KYMO_CALL(ppoll), poll_list}, {KYMO_CALL(pselect6), select_sets},
    {KYMO_CALL(futex)}, {KYMO_CALL(epoll_pwait)}, {KYMO_CALL(nanosleep)}, {KYMO_CALL(clock_nanosleep)},
    {KYMO_CALL(wait4)}, {KYMO_CALL(waitid)}, {KYMO_CALL(clone)}, {KYMO_CALL(rt_sigsuspend)},
    {KYMO_CALL(rt_sigtimedwait)}, {KYMO_CALL(restart_syscall)}, {KYMO_CALL(semop)}, {KYMO_CALL(semtimedop)},
    {KYMO_CALL(msgrcv)}, {KYMO_CALL(msgsnd)}, {KYMO_CALL(mq_timedreceive)}, {KYMO_CALL(mq_timedsend)},
    {KYMO_CALL(io_getevents)}, {KYMO_CALL(io_submit)}, {KYMO_CALL(mmap)}, {KYMO_CALL(munmap)}, {KYMO_CALL(mprotect)},
    {KYMO_CALL(madvise)}, {KYMO_CALL(mremap)}, {KYMO_CALL(brk)}, {KYMO_CALL(msync)}, {KYMO_CALL(mlock)},
    {KYMO_CALL(sync)}, {KYMO_CALL(getrandom)}, {KYMO_CALL(sched_setaffinity)}, {KYMO_CALL(membarrier)},
    {KYMO_CALL(exit)}, {KYMO_CALL(exit_group)},
    {"io_uring_enter", 426}, {"clone3", 435}, {"openat2", 437, path_at}, {"epoll_pwait2", 441}, {"futex_waitv", 449},
#ifdef SYS_poll
    {KYMO_CALL(poll), poll_list}, {KYMO_CALL(select), select_sets}, {KYMO_CALL(open), path}, {KYMO_CALL(stat), path},
    {KYMO_CALL(lstat), path}, {KYMO_CALL(access), path}, {KYMO_CALL(unlink), path}, {KYMO_CALL(mkdir), path},
    {KYMO_CALL(rename), path}, {KYMO_CALL(epoll_wait)}, {KYMO_CALL(pause)}, {KYMO_CALL(fork)}, {KYMO_CALL(vfork)},
#endif
  };
  // clang-format on
#undef KYMO_CALL
  const auto* found = std::ranges::find(kCalls, number, &BlockingCall::number);
  return found != std::end(kCalls) ? std::optional(*found) : std::nullopt;
}

/// A wait for more descriptors than this is not for any one of them.
constexpr size_t kMostNamedDescriptors = 3;

std::string path_in_memory(int thread, uint64_t address) {
  std::array<uint8_t, PATH_MAX> room{};
  const std::string_view text = as_text(copy_memory(thread, address, room));
  return std::string(text.substr(0, text.find('\0')));
}

std::vector<int> polled_descriptors(int thread, uint64_t address, uint64_t count) {
  std::array<uint8_t, kMostNamedDescriptors * sizeof(pollfd)> room{};
  std::vector<int> descriptors;
  if (count > kMostNamedDescriptors) return descriptors;
  const Bytes list = copy_memory(thread, address, std::span(room).first(count * sizeof(pollfd)));
  for (size_t at = 0; at + sizeof(pollfd) <= list.size(); at += sizeof(pollfd)) {
    if (const int descriptor = load<pollfd>(&list[at]).fd; descriptor >= 0) descriptors.push_back(descriptor);
  }
  return descriptors;
}

/// `arguments` are the number of bits, and the sets for reading and for writing.
std::vector<int> selected_descriptors(int thread, std::span<const uint64_t> arguments) {
  std::vector<int> descriptors;
  const size_t bits = std::min<uint32_t>(static_cast<uint32_t>(arguments[0]), FD_SETSIZE);
  for (const uint64_t address : arguments.subspan(1, 2)) {
    std::array<uint8_t, FD_SETSIZE / CHAR_BIT> set{};
    if (address != 0) copy_memory(thread, address, std::span(set).first((bits + CHAR_BIT - 1) / CHAR_BIT));
    for (size_t bit = 0; bit < bits; ++bit) {
      if ((set[bit / CHAR_BIT] >> bit % CHAR_BIT & 1U) != 0) descriptors.push_back(static_cast<int>(bit));
    }
  }
  return descriptors;
}

}  // namespace

std::string WaitNames::name_of_descriptor(int thread, int descriptor) {
  constexpr std::string_view kSocket = "socket:[";
  constexpr std::string_view kAnonymous = "anon_inode:";
  const sources::Path link("/proc/%d/fd/%d", thread, descriptor);
  char room[PATH_MAX];
  std::string_view target(room, static_cast<size_t>(std::max<ssize_t>(readlink(link, room, sizeof room), 0)));
  if (target.starts_with(kAnonymous)) target.remove_prefix(kAnonymous.size());
  if (!target.starts_with(kSocket)) return std::string(target);
  target.remove_prefix(kSocket.size());
  return sockets_.name_of(thread, link, sources::take_number(target));
}

std::string WaitNames::name_of_descriptors(int thread, const std::vector<int>& descriptors) {
  std::string names;
  if (descriptors.size() > kMostNamedDescriptors) return names;
  for (const int descriptor : descriptors)
    names += (names.empty() ? "" : ", ") + name_of_descriptor(thread, descriptor);
  return names;
}

std::string WaitNames::describe(int thread, const BlockedThread& blocked) {
  if (blocked.system_call < 0) return {};
  const std::optional<BlockingCall> call = find_blocking_call(blocked.system_call);
  if (!call) return fmt::format("syscall_{}", blocked.system_call);
  const auto& arguments = blocked.arguments;
  std::string object;
  switch (call->argument) {
    case WaitArgument::other: break;
    case WaitArgument::file: object = name_of_descriptor(thread, static_cast<int>(arguments[0])); break;
    case WaitArgument::path: object = path_in_memory(thread, arguments[0]); break;
    case WaitArgument::path_at: object = path_in_memory(thread, arguments[1]); break;
    case WaitArgument::poll_list:
      object = name_of_descriptors(thread, polled_descriptors(thread, arguments[0], arguments[1]));
      break;
    case WaitArgument::select_sets:
      object = name_of_descriptors(thread, selected_descriptors(thread, arguments));
      break;
  }
  return object.empty() ? call->name : fmt::format("{} {}", call->name, object);
}

}  // namespace kymo::record

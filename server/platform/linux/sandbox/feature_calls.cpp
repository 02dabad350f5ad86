#include "server/platform/linux/sandbox/feature_calls.hpp"

#include <fcntl.h>
#include <linux/futex.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <csignal>
#include <ctime>

namespace kymo::server {
namespace {

using enum Feature;
using enum FeatureCall::Flag;

template <typename... Each>
constexpr Features by(Each... features) {
  return (set_of(features) | ...);
}

constexpr long kNone = -1;  // no descriptor, and no thread
constexpr long kReadWrite = PROT_READ | PROT_WRITE;
constexpr long kQuietStream = SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK;
constexpr long kNewThread = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM |
                            CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID;
constexpr Features kFiles = by(reading_files, serving, memory_locking);
constexpr Features kSockets = by(streaming, unix_sockets, listening, accepting, calling);

// Old headers lack these, which have the same numbers on every architecture.
constexpr long kClone3 = 435;
constexpr long kCloseRange = 436;

#define KYMO_CALL(name) #name, SYS_##name

// Once a filter has killed the trial process for one call, later calls of the same features are not tried. So the most
// needed calls come first.
constexpr FeatureCall kCalls[] = {
    {KYMO_CALL(rt_sigprocmask), by(recording), {SIG_BLOCK, 0, 0, 8}, kMustWork},
    {KYMO_CALL(rt_sigprocmask), by(recording), {SIG_SETMASK, 0, 0, 8}, kMustWork},
    {KYMO_CALL(getpid), by(recording), {}, kMustWork},
    {KYMO_CALL(gettid), by(recording), {}, kMustWork},
    {KYMO_CALL(futex), by(recording), {0, FUTEX_WAIT_PRIVATE}, kMustWork},
    {KYMO_CALL(futex), by(recording), {0, FUTEX_WAKE_PRIVATE}, kMustWork},
    {KYMO_CALL(futex), by(recording), {0, FUTEX_WAIT_BITSET | FUTEX_CLOCK_REALTIME}, kMustWork},  // pthread_join
    {KYMO_CALL(mmap), by(recording), {0, 0, kReadWrite, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, kNone}},
    {KYMO_CALL(munmap), by(recording)},
    {KYMO_CALL(mremap), by(recording)},
    {KYMO_CALL(madvise), by(recording), {0, 0, MADV_DONTNEED}},
    {KYMO_CALL(madvise), by(recording), {0, 0, MADV_DONTDUMP}},
    {KYMO_CALL(madvise), by(recording), {0, 0, MADV_RANDOM}},
    {KYMO_CALL(madvise), by(recording), {0, 0, MADV_NOHUGEPAGE}},
    {KYMO_CALL(futex), by(priority_inheritance), {0, FUTEX_LOCK_PI_PRIVATE}, kMustWork},
    {KYMO_CALL(futex), by(priority_inheritance), {0, FUTEX_UNLOCK_PI_PRIVATE}, kMustWork},

    {KYMO_CALL(openat), kFiles, {AT_FDCWD, 0, O_RDONLY | O_CLOEXEC | O_NONBLOCK}},
    {KYMO_CALL(read), kFiles, {kNone}},
    {KYMO_CALL(pread64), kFiles, {kNone}},
    {KYMO_CALL(close), kFiles, {kNone}},
    {KYMO_CALL(getdents64), kFiles, {kNone}},
    {KYMO_CALL(fstat), kFiles | by(warnings), {kNone}},
#ifdef SYS_newfstatat
    {KYMO_CALL(newfstatat), kFiles | by(warnings), {kNone}},
#endif
    {KYMO_CALL(write), by(warnings), {STDERR_FILENO, kNone, kNone}},
    {KYMO_CALL(write), by(serving), {kNone}},
    {KYMO_CALL(rt_sigpending), by(warnings)},
    {KYMO_CALL(rt_sigtimedwait), by(warnings)},
    {KYMO_CALL(getcwd), by(reading_files)},
    {KYMO_CALL(fcntl), by(serving), {kNone, F_DUPFD_CLOEXEC}},
    {KYMO_CALL(prlimit64), by(serving, memory_locking), {0, RLIMIT_NOFILE}},
    {KYMO_CALL(uname), by(serving)},
    {KYMO_CALL(geteuid), by(serving)},

// Newer architectures have only the later form of each of these.
#ifdef SYS_poll
    {KYMO_CALL(poll), by(serving), {0, 1}, kMustWork},
    {KYMO_CALL(access), kFiles},
    {KYMO_CALL(readlink), kFiles},
    {KYMO_CALL(mkdir), by(listening)},
    {KYMO_CALL(rename), by(listening)},
    {KYMO_CALL(unlink), by(listening, accepting)},
#if !defined(__GLIBC__) || __GLIBC_MINOR__ < 33
    {KYMO_CALL(stat), kFiles},
    {KYMO_CALL(lstat), kFiles},
#endif
#if !defined(__GLIBC__)
    {KYMO_CALL(open), kFiles, {0, O_RDONLY | O_CLOEXEC | O_NONBLOCK}},
    {KYMO_CALL(open), by(writing_files, listening), {0, O_WRONLY | O_CREAT | O_CLOEXEC}},
#endif
#else
    {KYMO_CALL(ppoll), by(serving), {0, 1}, kMustWork},
    {KYMO_CALL(faccessat), kFiles},
    {KYMO_CALL(readlinkat), kFiles},
    {KYMO_CALL(mkdirat), by(listening)},
#ifdef SYS_renameat
    {KYMO_CALL(renameat), by(listening)},
#endif
    {KYMO_CALL(unlinkat), by(listening, accepting)},
#endif
#if !defined(__GLIBC__)
    {KYMO_CALL(fcntl), kFiles, {kNone, F_SETFD}},
    {KYMO_CALL(nanosleep), by(threads)},
#endif

    {KYMO_CALL(clone), by(threads), {kNewThread}, kNeverTried},
    {"clone3", kClone3, by(threads)},
    {KYMO_CALL(mmap), by(threads), {0, 0, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, kNone}},
    {KYMO_CALL(mprotect), by(threads), {0, 0, kReadWrite}},
    {KYMO_CALL(rt_sigaction), by(threads, crash_handlers, cpu_timers)},  // glibc's first thread installs a handler
    {KYMO_CALL(rt_sigprocmask), by(threads), {SIG_UNBLOCK, 0, 0, 8}},
    {KYMO_CALL(brk), by(threads)},  // pthread_create calls malloc, whose first call also makes getrandom
    {KYMO_CALL(set_robust_list), by(threads)},
#ifdef SYS_rseq
    {KYMO_CALL(rseq), by(threads)},
#endif
    {KYMO_CALL(clock_nanosleep), by(threads), {CLOCK_REALTIME}},
    {KYMO_CALL(exit), by(threads, serving), {}, kNeverTried | kMustWork},  // the last child ends with it
    {KYMO_CALL(sched_getattr), by(scheduling)},
    {KYMO_CALL(sched_setattr), by(scheduling)},
    {KYMO_CALL(sched_setscheduler), by(scheduling)},
    {KYMO_CALL(sched_getaffinity), by(scheduling, serving)},
    {KYMO_CALL(sched_setaffinity), by(scheduling)},
    {KYMO_CALL(prctl), by(thread_names), {PR_GET_NAME}},
    {KYMO_CALL(prctl), by(thread_names), {PR_SET_NAME}},
    {KYMO_CALL(tgkill), by(wakeup, crash_handlers), {0, 0, SIGSTKFLT}, kMustWork},
    {KYMO_CALL(tgkill), by(wakeup), {0, 0, 0}},
    {KYMO_CALL(signalfd4), by(wakeup), {kNone}, kMustWork},
    {"close_range", kCloseRange, by(Feature::close_range), {kNone, kNone, 2}},
    {"close_range", kCloseRange, by(Feature::close_range), {kNone, kNone, 0}},
    {KYMO_CALL(unshare), by(unshare_descriptors), {CLONE_FILES}},

    {KYMO_CALL(memfd_create), by(shared_mapping), {0, MFD_CLOEXEC | MFD_ALLOW_SEALING}},
    {KYMO_CALL(fcntl), by(shared_mapping), {kNone, F_ADD_SEALS}},
    {KYMO_CALL(mmap), by(shared_mapping), {0, 0, kReadWrite, MAP_SHARED, kNone}},
    {KYMO_CALL(ftruncate), by(shared_mapping, writing_files), {kNone}},
    {KYMO_CALL(openat), by(writing_files, listening), {AT_FDCWD, 0, O_WRONLY | O_CREAT | O_CLOEXEC}},
    {KYMO_CALL(flock), by(writing_files), {kNone}},
    {KYMO_CALL(fchmod), by(writing_files), {kNone}},
    {KYMO_CALL(sigaltstack), by(crash_handlers)},
    {KYMO_CALL(rt_tgsigqueueinfo), by(crash_handlers)},
    {KYMO_CALL(rt_sigreturn), by(crash_handlers, cpu_timers), {}, kNeverTried},
    {KYMO_CALL(munlock), by(memory_locking)},
    {KYMO_CALL(mlock2), by(memory_locking)},

    {KYMO_CALL(sendto), kSockets, {kNone, 0, 0, MSG_DONTWAIT | MSG_NOSIGNAL}},
    {KYMO_CALL(recvfrom), kSockets, {kNone, 0, 0, MSG_DONTWAIT}},
    {KYMO_CALL(socket), by(unix_sockets, handover), {AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC}},
    {KYMO_CALL(connect), by(unix_sockets, handover, calling), {kNone}},
    {KYMO_CALL(sendmsg), by(unix_sockets, handover), {kNone, 0, MSG_NOSIGNAL}},
    {KYMO_CALL(getsockopt), by(unix_sockets, handover), {kNone, SOL_SOCKET, SO_PEERCRED}},
    {KYMO_CALL(recvmsg), by(handover), {kNone}},
    {KYMO_CALL(socket), by(listening, calling), {AF_INET, kQuietStream}},
    {KYMO_CALL(socket), by(ipv6), {AF_INET6, kQuietStream}},
    {KYMO_CALL(getrandom), by(listening, threads)},
    {KYMO_CALL(setsockopt), by(listening), {kNone, SOL_SOCKET, SO_REUSEADDR}},
    {KYMO_CALL(setsockopt), by(listening), {kNone, IPPROTO_TCP, TCP_DEFER_ACCEPT}},
    {KYMO_CALL(bind), by(listening, handover), {kNone}},
    {KYMO_CALL(listen), by(listening, handover), {kNone}},
    {KYMO_CALL(getsockname), by(listening, handover), {kNone}},
    {KYMO_CALL(accept4), by(listening, accepting, handover), {kNone, 0, 0, SOCK_CLOEXEC | SOCK_NONBLOCK}},
    {KYMO_CALL(setsockopt), by(listening, accepting, calling), {kNone, IPPROTO_TCP, TCP_NODELAY}},
    {KYMO_CALL(getsockopt), by(listening, accepting, calling), {kNone, IPPROTO_TCP, TCP_INFO}},
    {KYMO_CALL(shutdown), by(listening, accepting, calling), {kNone, SHUT_WR}},

    {KYMO_CALL(timerfd_create), by(timerfd), {kNone}},
    {KYMO_CALL(timerfd_settime), by(timerfd), {kNone}},
    // Under a filter that cannot be read, only KYMO_SCHEDULING=on makes the server try perf events.
    {KYMO_CALL(perf_event_open), by(perf_events), {}, kNeverTried},
    {KYMO_CALL(ioctl), by(perf_events), {kNone}, kNeverTried},
    {KYMO_CALL(epoll_create1), by(perf_events), {O_CLOEXEC}, kNeverTried},
    {KYMO_CALL(epoll_ctl), by(perf_events), {kNone}, kNeverTried},
    {KYMO_CALL(timer_create), by(cpu_timers), {0, 1}},
    {KYMO_CALL(timer_settime), by(cpu_timers), {kNone}},
    {KYMO_CALL(timer_delete), by(cpu_timers), {kNone}},
    {KYMO_CALL(clock_gettime), by(cpu_timers), {kNone}},
    {KYMO_CALL(process_vm_readv), by(cpu_timers)},
};
static_assert(std::size(kCalls) <= kMostFeatureCalls);

}  // namespace

std::span<const FeatureCall> feature_calls() {
  return kCalls;
}

}  // namespace kymo::server

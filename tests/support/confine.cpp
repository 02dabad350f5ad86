// kymo-confine allow|refuse|kill PROGRAM ARGS: runs the program as an ordinary user, under that rule for perf events.
#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstdio>
#include <iterator>
#include <string_view>

namespace {

bool filter_perf_events(unsigned action) {
  sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                         BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
                         BPF_STMT(BPF_RET | BPF_K, action), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const sock_fprog program{std::size(rules), rules};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

}  // namespace

int main(int count, char** arguments) {
  constexpr uid_t kNobody = 65534;
  if (count < 3) return 2;
  const std::string_view rule = arguments[1];
  const bool is_ordinary =
      getuid() != 0 || (setgroups(0, nullptr) == 0 && setgid(kNobody) == 0 && setuid(kNobody) == 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // a change of user clears it
  if (is_ordinary &&
      (rule == "allow" || filter_perf_events(rule == "kill" ? SECCOMP_RET_KILL_PROCESS : SECCOMP_RET_ERRNO | EPERM)))
    execvp(arguments[2], arguments + 2);
  std::perror("kymo-confine");
  return 127;
}

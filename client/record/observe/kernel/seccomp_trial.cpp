#include "client/record/observe/kernel/seccomp_trial.hpp"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "server/observe/sources/refusal.hpp"

namespace kymo::record {

bool survives_seccomp(Callback<> calls) {
  if (!sources::is_filtered()) return true;
  const pid_t child = fork();
  if (child == 0) {
    // A limit of 1 also keeps the kernel from piping a core dump to a crash reporter.
    const rlimit no_core{1, 1};
    setrlimit(RLIMIT_CORE, &no_core);
    std::signal(SIGSYS, SIG_DFL);
    calls();
    _exit(0);
  }
  int status = -1;
  return child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0;
}

}  // namespace kymo::record

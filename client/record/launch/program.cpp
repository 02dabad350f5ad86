#include "client/record/launch/program.hpp"

#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "client/capture/model/text.hpp"

namespace kymo::record {
namespace {

const rlimit& first_descriptor_limit() {
  static const rlimit first = [] {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    return limit;
  }();
  return first;
}

struct Failure {
  int error;
  bool is_of_folder;
};

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

/// This process's environment, overridden by `variables`. Of two entries with one name, the later counts.
std::vector<std::string> with_own_variables(const std::vector<std::string>& variables) {
  std::vector<std::string> all;
  for (char** entry = environ; *entry != nullptr; ++entry) all.emplace_back(*entry);
  for (const std::string& variable : variables) {
    std::erase_if(all,
                  [&](const std::string& old) { return old.starts_with(variable.substr(0, variable.find('=') + 1)); });
    all.push_back(variable);
  }
  return all;
}

/// Execs the program in the forked child, where other threads' locks may be held. Waits for a byte from the parent
/// first, and writes back only on failure.
[[noreturn]] void exec_program(int parent, const std::string& folder, const std::vector<char*>& arguments,
                               const std::vector<char*>& environment) {
  for (int number = 1; number < NSIG; ++number) {
    if (struct sigaction action{}; sigaction(number, nullptr, &action) == 0 && action.sa_handler != SIG_IGN)
      std::signal(number, SIG_DFL);
  }
  setrlimit(RLIMIT_NOFILE, &first_descriptor_limit());
  char go = 0;
  if (read(parent, &go, 1) != 1) _exit(1);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  Failure failure{0, !folder.empty() && chdir(folder.c_str()) != 0};
  if (!failure.is_of_folder) execvpe(arguments[0], arguments.data(), environment.data());
  failure.error = errno;
  _exit(write(parent, &failure, sizeof failure) == sizeof failure ? 1 : 2);
}

}  // namespace

void allow_many_descriptors() {
  const rlimit most{first_descriptor_limit().rlim_max, first_descriptor_limit().rlim_max};
  setrlimit(RLIMIT_NOFILE, &most);
}

std::string ProgramExit::describe() const {
  if (is_unknown) return "was cut off with its connection";
  if (signal == 0) return code == 0 ? "exited" : "exited with status " + std::to_string(code);
  return "was killed by " + name_of_signal(signal);
}

Status Program::launch(const std::vector<std::string>& command, const std::string& folder,
                       const std::vector<std::string>& variables, const std::vector<std::string>& last_variables,
                       const std::function<void(int)>& before_exec) {
  std::vector<std::string> all_variables = with_own_variables(variables);
  all_variables.insert(all_variables.end(), last_variables.begin(), last_variables.end());
  const std::vector<char*> arguments = pointers_to(command);
  const std::vector<char*> environment = pointers_to(all_variables);
  const std::string what = "cannot run " + printable(command[0]);
  int ends[2] = {-1, -1};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return system_error(what, errno);

  const std::lock_guard lock(mutex_);
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t pid = fork();
  if (pid == 0) {
    close(ends[0]);
    exec_program(ends[1], folder, arguments, environment);
  }
  Failure failure{errno, false};
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  close(ends[1]);
  bool has_begun = false;
  if (pid > 0) {
    before_exec(pid);
    ::send(ends[0], "!", 1, MSG_NOSIGNAL);
    has_begun = TEMP_FAILURE_RETRY(read(ends[0], &failure, sizeof failure)) != sizeof failure;
    if (!has_begun) waitpid(pid, nullptr, 0);
  }
  close(ends[0]);
  if (has_begun) pid_ = pid;
  if (has_begun) return {};
  if (failure.is_of_folder) return system_error("cannot go to the folder " + printable(folder), failure.error);
  if (failure.error == ENOENT && command[0].find('/') == std::string::npos &&
      access(((folder.empty() ? "." : folder) + "/" + command[0]).c_str(), X_OK) == 0)
    return Error{what + ": it is not on the PATH; try ./" + printable(command[0])};
  return system_error(what, failure.error);
}

std::optional<ProgramExit> Program::exit() {
  const std::lock_guard lock(mutex_);
  siginfo_t info{};
  if (pid_ != 0 && !exit_ && waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG) == 0 &&
      info.si_pid != 0) {
    exit_ = info.si_code == CLD_EXITED ? ProgramExit{info.si_status, 0} : ProgramExit{0, info.si_status};
  }
  return exit_;
}

void Program::send(int signal) {
  const std::lock_guard lock(mutex_);
  if (pid_ != 0 && !exit_) kill(pid_, signal);
}

}  // namespace kymo::record

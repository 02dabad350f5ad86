#include "client/ingest/program.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "client/capture/text.hpp"
#include "common/rendezvous.hpp"

namespace kymo {

std::string ProgramExit::describe() const {
  if (signal == 0) return code == 0 ? "exited" : "exited with status " + std::to_string(code);
  const char* name = sigabbrev_np(signal);
  return "was killed by " + (name != nullptr ? std::string("SIG") + name : "signal " + std::to_string(signal));
}

Status Program::launch(const std::vector<std::string>& command, const std::string& launcher) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& argument : command) arguments.push_back(const_cast<char*>(argument.c_str()));
  arguments.push_back(nullptr);

  const std::string prefix = std::string(kLauncherVariable) + "=";
  std::string variable = prefix + launcher;
  std::vector<char*> environment{variable.data()};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with(prefix)) environment.push_back(*entry);
  }
  environment.push_back(nullptr);

  // The caller may have blocked the signals that stop a recording.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

  const std::lock_guard lock(mutex_);
  const int error = posix_spawnp(&pid_, arguments[0], nullptr, &attributes, arguments.data(), environment.data());
  posix_spawnattr_destroy(&attributes);
  if (error == 0) return {};
  pid_ = 0;
  if (error == ENOENT && command[0].find('/') == std::string::npos && access(arguments[0], X_OK) == 0) {
    return Error{"cannot run " + printable(command[0]) + ": it is not on the PATH; try ./" + printable(command[0])};
  }
  return system_error("cannot run " + printable(command[0]), error);
}

std::optional<ProgramExit> Program::exit() {
  const std::lock_guard lock(mutex_);
  int status = 0;
  if (pid_ != 0 && waitpid(pid_, &status, WNOHANG) == pid_) {
    pid_ = 0;
    exit_ = WIFSIGNALED(status) ? ProgramExit{0, WTERMSIG(status)} : ProgramExit{WEXITSTATUS(status), 0};
  }
  return exit_;
}

void Program::send(int signal) {
  const std::lock_guard lock(mutex_);
  if (pid_ != 0) kill(pid_, signal);
}

}  // namespace kymo

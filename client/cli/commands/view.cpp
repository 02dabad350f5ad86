// Finds and starts `kymo-viewer`, which runs the commands that draw.

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

#include "client/cli/commands/commands.hpp"
#include "client/cli/console.hpp"

namespace kymo::cli {
namespace {

/// The viewer beside this executable, or else its bare name, to be looked up in PATH.
std::string viewer_path() {
  constexpr const char* kName = "kymo-viewer";
  PathText own{};
  if (readlink("/proc/self/exe", own.data(), own.size() - 1) <= 0) return kName;
  std::string path = own.data();
  path.replace(path.rfind('/') + 1, std::string::npos, kName);
  return access(path.c_str(), X_OK) == 0 ? path : kName;
}

}  // namespace

bool has_viewer() {
  std::string path = viewer_path();
  char option[] = "--version";
  char* const arguments[] = {path.data(), option, nullptr};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  const bool has_started = posix_spawnp(&child, path.c_str(), &actions, nullptr, arguments, environ) == 0;
  posix_spawn_file_actions_destroy(&actions);
  int status = 0;
  return has_started && waitpid(child, &status, 0) == child && status == 0;
}

int run_viewer(char** arguments) {
  char name[] = "kymo-viewer";
  arguments[0] = name;
  execvp(viewer_path().c_str(), arguments);
  const Error error = system_error("cannot start kymo-viewer, from beside kymo or from the PATH", errno);
  return fail({error.message + ". Install it, or copy a capture to a machine that has it"});
}

}  // namespace kymo::cli

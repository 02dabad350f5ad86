// Hooks the exec and spawn functions, `system` and `popen`. Within the C library these functions call each other
// directly, so each needs a hook.
#include "server/preload/exec_hooks.hpp"

#include <alloca.h>
#include <spawn.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "server/preload/next_definition.hpp"

namespace kymo::server {
namespace {

using Words = char* const*;
using Exec = int(const char*, Words, Words);
using Spawn = int(pid_t*, const char*, const posix_spawn_file_actions_t*, const posix_spawnattr_t*, Words, Words);

constinit Next<Exec> next_execve("execve");
constinit Next<Exec> next_execvpe("execvpe");
constinit Next<Spawn> next_spawn("posix_spawn");
constinit Next<Spawn> next_spawnp("posix_spawnp");
constinit Next<int(const char*)> next_system("system");
constinit Next<FILE*(const char*, const char*)> next_popen("popen");

[[gnu::constructor]] void find_functions_for_vfork() {
  next_execve.find();
  next_execvpe.find();
}

int exec(const char* program, bool searches_path, Words arguments, Words environment) {
  Exec* next = (searches_path ? next_execvpe : next_execve).find();
  with_child_environment(program, searches_path, environment, [&](Words extended) {
    if (extended != environment && next(program, arguments, extended) != 0 && errno != E2BIG) return;
    next(program, arguments, environment);
  });
  return -1;
}

/// For the forms whose arguments are a list. With `has_environment`, the environment follows the list's end.
int exec_list(const char* program, bool searches_path, bool has_environment, const char* first, va_list rest) {
  va_list counted;
  va_copy(counted, rest);
  size_t count = 1;
  for (const char* word = first; word != nullptr; word = va_arg(counted, char*)) ++count;
  va_end(counted);
  auto** arguments = static_cast<char**>(alloca(count * sizeof(char*)));
  arguments[0] = const_cast<char*>(first);
  for (size_t index = 1; index < count; ++index) arguments[index] = va_arg(rest, char*);
  return exec(program, searches_path, arguments, has_environment ? va_arg(rest, char**) : environ);
}

int spawn(pid_t* pid, const char* program, bool searches_path, const posix_spawn_file_actions_t* actions,
          const posix_spawnattr_t* attributes, Words arguments, Words environment) {
  Spawn* next = (searches_path ? next_spawnp : next_spawn).find();
  int result = 0;
  with_child_environment(program, searches_path, environment, [&](Words extended) {
    result = next(pid, program, actions, attributes, arguments, extended);
    if (result == E2BIG && extended != environment)
      result = next(pid, program, actions, attributes, arguments, environment);
  });
  return result;
}

void run_shell(Callback<> run) {
  prepare_for_exec();
  if (!may_replace_environ()) return run();
  with_child_environment("/bin/sh", false, environ, [&](Words extended) {
    char** own = std::exchange(environ, const_cast<char**>(extended));
    run();
    environ = own;
  });
}

Words prepared_environment() {
  prepare_for_exec();
  return environ;
}

}  // namespace
}  // namespace kymo::server

using namespace kymo::server;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved.

KYMO_HOOK int execve(const char* path, Words arguments, Words environment) noexcept {
  return exec(path, false, arguments, environment);
}

KYMO_HOOK int execv(const char* path, Words arguments) noexcept {
  return exec(path, false, arguments, prepared_environment());
}

KYMO_HOOK int execvpe(const char* name, Words arguments, Words environment) noexcept {
  return exec(name, true, arguments, environment);
}

KYMO_HOOK int execvp(const char* name, Words arguments) noexcept {
  return exec(name, true, arguments, prepared_environment());
}

#define KYMO_EXEC_LIST(function, searches_path, has_environment)                        \
  KYMO_HOOK int function(const char* program, const char* first, ...) noexcept {        \
    prepare_for_exec();                                                                 \
    va_list rest;                                                                       \
    va_start(rest, first);                                                              \
    const int result = exec_list(program, searches_path, has_environment, first, rest); \
    va_end(rest);                                                                       \
    return result;                                                                      \
  }

KYMO_EXEC_LIST(execl, false, false)
KYMO_EXEC_LIST(execle, false, true)
KYMO_EXEC_LIST(execlp, true, false)

KYMO_HOOK int posix_spawn(pid_t* pid, const char* path, const posix_spawn_file_actions_t* actions,
                          const posix_spawnattr_t* attributes, Words arguments, Words environment) {
  return spawn(pid, path, false, actions, attributes, arguments, environment);
}

KYMO_HOOK int posix_spawnp(pid_t* pid, const char* name, const posix_spawn_file_actions_t* actions,
                           const posix_spawnattr_t* attributes, Words arguments, Words environment) {
  return spawn(pid, name, true, actions, attributes, arguments, environment);
}

KYMO_HOOK int system(const char* command) {
  int status = 0;
  run_shell([&] { status = next_system.find()(command); });
  return status;
}

KYMO_HOOK FILE* popen(const char* command, const char* mode) {
  FILE* stream = nullptr;
  run_shell([&] { stream = next_popen.find()(command, mode); });
  return stream;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

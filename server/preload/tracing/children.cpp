// Takes the tracing libraries out of LD_PRELOAD for a child program that cannot load them, which would crash or print
// the loader's errors. That child runs untraced.
#include <alloca.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <string_view>

#include "server/observe/sources/preloading.hpp"
#include "server/preload/exec_hooks.hpp"

namespace kymo::server {
namespace {

constexpr std::string_view kPreloadEntry = "LD_PRELOAD=";

/// Visits the libraries in a value of LD_PRELOAD.
void visit_libraries(std::string_view list, Callback<std::string_view> visit) {
  while (!list.empty()) {
    const size_t size = std::min(list.find_first_of(": "), list.size());
    if (size != 0) visit({list.data(), size});
    list.remove_prefix(std::min(size + 1, list.size()));
  }
}

bool is_tracing_library(std::string_view path) {
  return path.ends_with("libkymo-locks.so") || path.ends_with("libkymo-memory.so") ||
         path.ends_with("libkymo-opengl.so");
}

/// Whether the library can be read, which may change after a chroot or a change of user. A name without a folder is
/// left to the loader.
bool is_reachable(std::string_view library) {
  sources::ProgramPath path{};
  if (library.size() >= path.size() || library.find('/') == std::string_view::npos) return true;
  std::copy(library.begin(), library.end(), path.begin());
  return access(path.data(), R_OK) == 0;
}

/// Static and privileged programs ignore LD_PRELOAD, and may pass it on to children that can be traced.
bool must_run_untraced(const char* program, bool searches_path, std::string_view preloaded) {
  bool is_traced = false;
  bool can_reach = true;
  visit_libraries(preloaded, [&](std::string_view library) {
    is_traced |= is_tracing_library(library);
    can_reach &= !is_tracing_library(library) || is_reachable(library);
  });
  if (!is_traced || !can_reach) return is_traced;
  using sources::Obstacle;
  const Obstacle obstacle = sources::find_obstacle_to_exec(program, searches_path, {});
  return obstacle == Obstacle::sanitizer || obstacle == Obstacle::musl || obstacle == Obstacle::other_machine;
}

}  // namespace

void prepare_for_exec() {}

bool may_replace_environ() {
  return false;
}

void with_child_environment(const char* program, bool searches_path, char* const* environment,
                            Callback<char* const*> run) {
  // Of two entries for LD_PRELOAD the loader takes the last.
  size_t count = 0;
  const char* entry = nullptr;
  for (; environment != nullptr && environment[count] != nullptr; ++count) {
    if (std::string_view(environment[count]).starts_with(kPreloadEntry)) entry = environment[count];
  }
  const std::string_view preloaded = entry != nullptr ? entry + kPreloadEntry.size() : "";
  const int error = errno;
  const bool is_untraced = must_run_untraced(program, searches_path, preloaded);
  errno = error;
  if (!is_untraced) return run(environment);

  auto* others = static_cast<char*>(alloca(kPreloadEntry.size() + preloaded.size() + 1));
  char* const start = std::copy(kPreloadEntry.begin(), kPreloadEntry.end(), others);
  char* end = start;
  visit_libraries(preloaded, [&](std::string_view library) {
    if (is_tracing_library(library)) return;
    if (end != start) *end++ = ':';
    end = std::copy(library.begin(), library.end(), end);
  });
  *end = '\0';
  auto** copy = static_cast<char**>(alloca((count + 1) * sizeof(char*)));
  char** last = std::remove_copy_if(environment, environment + count, copy,
                                    [](std::string_view each) { return each.starts_with(kPreloadEntry); });
  if (end != start) *last++ = others;
  *last = nullptr;
  run(copy);
}

}  // namespace kymo::server

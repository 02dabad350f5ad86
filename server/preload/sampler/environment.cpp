#include "server/preload/sampler/environment.hpp"

#include <alloca.h>
#include <elf.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "server/observe/sources/preloading.hpp"
#include "server/observe/sources/procfs.hpp"
#include "server/preload/exec_hooks.hpp"
#include "server/preload/sampler/sampler.hpp"
#include "server/preload/sampler/thread_hooks.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier): glibc's address of argc, which the arguments and environment follow.
extern "C" void* __libc_stack_end;

namespace kymo::sampler {
namespace {

constexpr std::string_view kPreloadEntry = "LD_PRELOAD=";

constinit std::array<char, 256> settings_entry{};
constinit sources::ProgramPath library_path{};
constinit sources::LoaderIdentity own_loader;

size_t count_entries(char* const* environment) {
  size_t count = 0;
  while (environment != nullptr && environment[count] != nullptr) ++count;
  return count;
}

/// The array that the kernel made, which `main` is given even if `environ` has been moved since.
char** first_environment() {
  auto** arguments = static_cast<char**>(__libc_stack_end) + 1;
  return arguments + count_entries(arguments) + 1;
}

template <size_t kSize>
bool remember(std::string_view text, std::array<char, kSize>& buffer) {
  if (text.size() >= kSize) return false;
  std::copy(text.begin(), text.end(), buffer.begin());
  return true;
}

bool can_take_library(const char* program, bool searches_path) {
  // After chroot or a change of user, the library may be out of reach.
  return sources::find_obstacle_to_exec(program, searches_path, own_loader) == sources::Obstacle::none &&
         access(library_path.data(), R_OK) == 0;
}

}  // namespace

std::optional<sources::SamplerSettings> take_entries() {
  char** first = first_environment();
  const size_t count = count_entries(first);
  if (count < 2) return std::nullopt;
  const std::array entries{first[count - 2], first[count - 1]};
  std::string_view preload = entries[0];
  if (!preload.starts_with(kPreloadEntry) || !std::string_view(entries[1]).starts_with(sources::kSamplerEntry))
    return std::nullopt;
  const size_t colon = preload.rfind(':');
  preload.remove_prefix(colon != std::string_view::npos ? colon + 1 : kPreloadEntry.size());
  const bool fits = remember(preload, library_path) && remember(entries[1], settings_entry);

  if (environ != first && environ != nullptr) {
    *std::remove_if(environ, environ + count_entries(environ),
                    [&](const char* entry) { return entry == entries[0] || entry == entries[1]; }) = nullptr;
  }
  // Some runtimes look for the auxiliary vector after the array's end. The two freed slots become an AT_IGNORE entry of
  // that vector.
  first[count - 2] = nullptr;
  first[count - 1] = reinterpret_cast<char*>(AT_IGNORE);
  for (char* entry : entries) std::memset(entry, 0, std::strlen(entry));  // for /proc/self/environ
  if (!fits) return std::nullopt;

  std::string_view text = settings_entry.data() + sources::kSamplerEntry.size();
  const auto number = [&] { return static_cast<int64_t>(sources::take_number(text)); };
  using sources::cpu_timers::Clock;
  own_loader = sources::LoaderIdentity::own();
  return sources::SamplerSettings{number(),
                                  static_cast<Clock>(number()),
                                  static_cast<Clock>(number()),
                                  number(),
                                  static_cast<size_t>(number()),
                                  static_cast<sources::TimerSamples>(number()),
                                  sources::take_word(text)};
}

}  // namespace kymo::sampler

void kymo::server::prepare_for_exec() {
  sampler::prepare();
}

bool kymo::server::may_replace_environ() {
  return !sampler::has_created_threads();
}

/// Adds the sampler's entries, if this process is being sampled and the program can take the library.
void kymo::server::with_child_environment(const char* program, bool searches_path, char* const* environment,
                                          Callback<char* const*> run) {
  using namespace sampler;
  prepare();
  const size_t count = count_entries(environment);
  std::string_view theirs;
  bool is_taken = false;  // this process is itself a `kymo`, and has set the entries for its own child
  for (const std::string_view entry : std::span(environment, count)) {
    if (entry.starts_with(kPreloadEntry)) theirs = entry.data() + kPreloadEntry.size();
    is_taken |= entry.starts_with(sources::kSamplerEntry);
  }
  const int error = errno;
  const bool follows = is_sampling() && !is_taken && has_stack_room(count * sizeof(char*) + theirs.size()) &&
                       can_take_library(program, searches_path);
  errno = error;
  if (!follows) return run(environment);

  // Of two entries for LD_PRELOAD the loader takes the last, so the program's own can stay as it is.
  const std::string_view library = library_path.data();
  auto* preload = static_cast<char*>(alloca(kPreloadEntry.size() + theirs.size() + library.size() + 2));
  char* end = preload;
  for (const std::string_view part : {kPreloadEntry, theirs, std::string_view(theirs.empty() ? "" : ":"), library})
    end = std::copy(part.begin(), part.end(), end);
  *end = '\0';
  auto** copy = static_cast<char**>(alloca((count + 3) * sizeof(char*)));
  std::copy_n(environment, count, copy);
  copy[count] = preload;
  copy[count + 1] = settings_entry.data();
  copy[count + 2] = nullptr;
  run(copy);
}

#include "server/preload/sampler/node.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "server/observe/sources/procfs.hpp"

namespace kymo::sampler {

// node::Start(int, char**) and v8::V8::SetFlagsFromString(const char*).
[[gnu::weak, gnu::visibility("default")]] int start_node(int, char**) __asm__("_ZN4node5StartEiPPc");
[[gnu::weak, gnu::visibility("default")]] void set_v8_flags(const char*) __asm__("_ZN2v82V818SetFlagsFromStringEPKc");

namespace {

/// Such flags share the log file with those that are set here.
bool has_logging_flags(std::string_view options) {
  constexpr std::string_view kStarts[] = {"--perf-",   "--perf_",    "--prof",          "--logfile",
                                          "--log-all", "--log-code", "--build-snapshot"};
  return std::ranges::any_of(kStarts,
                             [&](std::string_view start) { return options.find(start) != std::string_view::npos; });
}

}  // namespace

bool request_perf_map_of_node() {
  if (&start_node == nullptr || &set_v8_flags == nullptr) return false;
  sources::CommandText command;
  const char* options = getenv("NODE_OPTIONS");
  // V8 ends the process if it cannot write the map.
  if (has_logging_flags(sources::read_command(getpid(), command)) ||
      (options != nullptr && has_logging_flags(options)) || access("/tmp", W_OK) != 0 ||
      access(sources::Path("/tmp/perf-%d.map", getpid()), F_OK) == 0)
    return false;
  // The second flag gives each interpreted function an address of its own. The last two put V8's log into a file
  // without a name, and not into the working folder. With /dev/null, it would go to standard output.
  set_v8_flags("--perf-basic-prof --interpreted-frames-native-stack --no-logfile-per-isolate --logfile=+");
  return true;
}

}  // namespace kymo::sampler

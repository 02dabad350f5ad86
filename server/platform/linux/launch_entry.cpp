// Searches the process's ancestors for a launch entry, which common/format/rendezvous.hpp describes.
#include <sys/auxv.h>
#include <unistd.h>

#include "common/format/rendezvous.hpp"
#include "server/observe/sources/procfs.hpp"
#include "server/platform/features.hpp"
#include "server/platform/process.hpp"

namespace kymo::server {

void find_launch_entry(Callback<std::string_view, std::string_view> take) {
  constexpr int kMostGenerations = 64;
  PathText folder{};
  if (getauxval(AT_SECURE) != 0 || !may_use(Feature::reading_files, Feature::serving) ||
      !find_discovery_folder(DiscoveryLocation::temporary, false, folder))
    return;
  int pid = getpid();
  for (int generation = 0; generation < kMostGenerations && pid > 1; ++generation) {
    char buffer[256];
    std::string_view entry =
        read_small_file(sources::Path("%s/%s%d", folder.data(), kLaunchEntryPrefix, pid), buffer, sizeof buffer);
    if (!entry.empty() && sources::take_number(entry) == process_start(pid)) {
      const std::string_view launcher = sources::take_word(entry);
      return take(launcher, sources::take_word(entry));
    }
    pid = sources::read_task(pid).value_or(sources::TaskState()).parent;
  }
}

}  // namespace kymo::server

#include <unistd.h>

#include <cerrno>

#include "client/cli/commands.hpp"
#include "client/cli/console.hpp"

namespace kymo {

int run_viewer(char** arguments) {
  char name[] = "kymo-viewer";
  arguments[0] = name;
  PathText own{};
  if (readlink("/proc/self/exe", own.data(), own.size() - 1) > 0) {
    const std::string path = own.data();
    execv((path.substr(0, path.rfind('/') + 1) + name).c_str(), arguments);
  }
  execvp(name, arguments);
  return fail(system_error("cannot start kymo-viewer, from beside kymo or from the PATH", errno));
}

}  // namespace kymo

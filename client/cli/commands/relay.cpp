// `kymo relay`: what `--ssh` runs on the other machine.

#include "client/record/ssh/relay.hpp"

#include <unistd.h>

#include "client/cli/commands/commands.hpp"
#include "client/cli/console.hpp"
#include "client/cli/source_origin.hpp"

namespace kymo::cli {

int run_relay() {
  if (isatty(STDIN_FILENO) == 1 || isatty(STDOUT_FILENO) == 1) {
    print_error("relay is what --ssh runs on the other machine; try `kymo record --ssh HOST -- PROGRAM`");
    return kWrongUsage;
  }
  serve_as_relay([](const Target& target, bool is_live, std::function<void()> on_change) {
    return session_options(is_live, std::move(on_change), source_origin_of(target));
  });
  return 0;
}

}  // namespace kymo::cli

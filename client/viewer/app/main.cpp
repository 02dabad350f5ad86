// The viewer's entry point: opens the window, or renders or exports without one.
#include "client/cli/commands/export.hpp"
#include "client/cli/console.hpp"
#include "client/viewer/app/render_command.hpp"
#include "client/viewer/app/window.hpp"
#include "client/viewer/print/print.hpp"
#include "client/viewer/widgets/fonts.hpp"

using namespace kymo;
using namespace kymo::viewer;

/// Takes the arguments of `kymo view`, `render` and `export`. The word `view` may be left out.
int main(int count, char** words) {
  std::vector<std::string> arguments(words + 1, words + count);
  if (arguments.empty() ||
      (arguments[0] != "view" && arguments[0] != "render" && arguments[0] != "export" && arguments[0] != "--version")) {
    arguments.insert(arguments.begin(), "view");
  }
  const Command command = parse_arguments(std::move(arguments));
  if (const auto* finished = std::get_if<Finished>(&command)) return finished->status;
  add_bundled_fonts();
  if (const auto* options = std::get_if<ExportOptions>(&command)) return run_export(*options, draw_for_report);
  const auto* render = std::get_if<RenderOptions>(&command);
  const Status status = render != nullptr ? run_render(*render) : run_window(*std::get_if<ViewOptions>(&command));
  return status.ok() ? 0 : fail(status.error());
}

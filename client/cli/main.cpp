// The `kymo` executable: parses the arguments and runs the command. Commands that draw go to `kymo-viewer`.

#include <cerrno>
#include <csignal>
#include <cstdio>

#include "client/cli/commands/commands.hpp"
#include "client/cli/commands/export.hpp"
#include "client/cli/console.hpp"

using namespace kymo;
using namespace kymo::cli;

namespace {

int run(const Command& command, char** arguments) {
  if (const auto* finished = std::get_if<Finished>(&command)) return finished->status;
  if (const auto* options = std::get_if<RecordOptions>(&command)) return run_record(*options);
  if (const auto* options = std::get_if<ListOptions>(&command)) return run_list(*options);
  if (std::holds_alternative<RelayOptions>(command)) return run_relay();
  if (const auto* options = std::get_if<InfoOptions>(&command)) return run_info(*options);
  if (const auto* options = std::get_if<StatsOptions>(&command)) return run_stats(*options);
  if (const auto* options = std::get_if<TreeOptions>(&command)) return run_tree(*options);
  if (const auto* options = std::get_if<CallersOptions>(&command)) return run_callers(*options);
  if (const auto* options = std::get_if<AnnotateOptions>(&command)) return run_annotate(*options);
  if (const auto* options = std::get_if<PathOptions>(&command)) return run_path(*options);
  if (const auto* options = std::get_if<CompareOptions>(&command)) return run_compare(*options);
  if (const auto* options = std::get_if<OutliersOptions>(&command)) return run_outliers(*options);
  if (const auto* options = std::get_if<ImbalanceOptions>(&command)) return run_imbalance(*options);
  if (const auto* options = std::get_if<SqlOptions>(&command)) return run_sql(*options);
  if (const auto* options = std::get_if<CheckOptions>(&command)) return run_check(*options);
  if (const auto* options = std::get_if<ImportOptions>(&command)) return run_import(*options);
  if (const auto* options = std::get_if<MergeOptions>(&command)) return run_merge(*options);
  if (const auto* options = std::get_if<CompactOptions>(&command)) return run_compact(*options);
  // Only the viewer can draw a report's picture.
  if (const auto* options = std::get_if<ExportOptions>(&command);
      options != nullptr && (options->format != "html" || !has_viewer()))
    return run_export(*options);
  return run_viewer(arguments);
}

}  // namespace

int main(int count, char** arguments) try {
  const Command command = parse_arguments({arguments + 1, arguments + count});
  // A limit on file sizes is an error like any other, and a closed pipe is a quiet end, whatever the caller has set.
  // Commands that launch a program must not pass this on to it.
  if (!std::holds_alternative<RecordOptions>(command) && !std::holds_alternative<ViewOptions>(command) &&
      !std::holds_alternative<RelayOptions>(command)) {
    std::signal(SIGXFSZ, SIG_IGN);
    std::signal(SIGPIPE, SIG_DFL);
  }
  const int status = run(command, arguments);
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) return fail(system_error("cannot write the output", errno));
  return status;
} catch (const std::exception& error) {
  return fail(Error{error.what()});
}

#include "client/cli/commands/export.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "client/analysis/units.hpp"
#include "client/capture/model/text.hpp"
#include "client/cli/console.hpp"
#include "client/cli/query.hpp"

namespace kymo::cli {
namespace {

int write_export(const ExportOptions& options, const DrawTimeline& draw_timeline, const Query& query) {
  if (query.scope.range.from > query.snapshot->end || (options.thread && query.scope.tracks.empty()) ||
      (query.scope.processes && query.scope.processes->empty()))
    return query.fail({"there is nothing to export"});
  if (options.samples && query.scope.tracks.empty()) return query.fail({"there are no samples to export"});
  if (options.gpu && query.scope.tracks.empty()) return query.fail({"there are no GPU zones to export"});
  std::vector<std::string> losses;
  // What has gone down a pipe cannot be written again.
  const bool may_start_again = options.output != kStandardStream;
  ExportRequest request{
      {.run = query,
       .has_all_threads = !options.thread && !options.task,
       .annotations = query.snapshot->annotations,
       .title = options.file == kStandardStream ? "standard input" : options.file.substr(options.file.rfind('/') + 1)},
      draw_timeline,
      {options.file}};
  request.has_command_lines = options.has_command_lines;
  request.strips = options.strips;
  request.has_source = options.has_source;
  request.folds_idle = !options.shows_idle && !options.thread;
  request.has_spans = options.spans;
  for (const std::string& tag : options.tags)
    request.tags[valid_utf8(tag.substr(0, tag.find('=')))] = tag.substr(tag.find('=') + 1);
  request.on_loss = [&](const std::string& loss) { losses.push_back(loss); };
  request.on_progress = [&, show = show_progress("writing")](double done) {
    return show(done) && !(may_start_again && query.needs_rebuilding());
  };
  const Status status = export_to(options.output, *format_named(options.format), request);
  request.on_progress = {};
  if (!status.ok()) return may_start_again ? query.fail(status.error()) : fail(status.error());
  query.warn();
  for (const std::string& loss : losses) print_error("note: " + loss);
  report_written(options.output);
  return 0;
}

}  // namespace

int run_export(const ExportOptions& options, const DrawTimeline& draw_timeline) {
  return with_query(options, [&](const Query& query) { return write_export(options, draw_timeline, query); });
}

void report_written(const std::string& path) {
  if (struct stat status{}; isatty(STDERR_FILENO) != 0 && path != kStandardStream && stat(path.c_str(), &status) == 0)
    print_error("wrote " + path + ", " + format_bytes(static_cast<double>(status.st_size)));
}

}  // namespace kymo::cli

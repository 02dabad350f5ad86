#include "client/cli/query.hpp"

#include <fmt/core.h>

#include "client/analysis/flat_table.hpp"
#include "client/analysis/pattern.hpp"
#include "client/analysis/summary.hpp"
#include "client/analysis/units.hpp"
#include "client/capture/text.hpp"
#include "client/cli/console.hpp"

namespace kymo {

int open_query(const QueryOptions& options, Query& query) {
  Result<Pattern> pattern = Pattern::expression(options.thread.value_or(""));
  if (!pattern.ok()) {
    complain("--thread is not a regular expression: " + pattern.error().message);
    return kWrongUsage;
  }

  ProgressLine progress;
  auto capture = open_capture(options.file, [&](double done) {
    progress.show(fmt::format("indexing: {:.0f}%", 100 * done));
    return true;
  });
  progress.clear();
  if (!capture.ok()) return fail(capture.error());
  query = {{*capture, (*capture)->snapshot(), {}}};

  const Snapshot& snapshot = *query.snapshot;
  query.scope = Scope::everything(snapshot);
  if (options.from) query.scope.range.from = snapshot.begin + *options.from;
  if (options.to) query.scope.range.to = snapshot.begin + *options.to;
  std::erase_if(query.scope.threads,
                [&](uint32_t place) { return !pattern->matches(valid_utf8(name_of(*snapshot.threads[place]))); });
  if (options.thread && query.scope.threads.empty()) complain("no thread's name matches '" + *options.thread + "'");
  if (query.scope.range.from > snapshot.end)
    complain("--from is after the capture's end, at " + format_time(snapshot.end - snapshot.begin));
  if (!options.under) return 0;
  Result<NameId> function = query.find_function(*options.under);
  if (function.ok()) query.scope.function = *function;
  return function.ok() ? 0 : fail(function.error());
}

Result<NameId> Query::find_function(const std::string& name) const {
  Reader reader(*capture);
  return kymo::find_function(reader, *snapshot, name);
}

std::vector<std::string> Query::warn(const std::vector<std::string>& more) const {
  std::vector<std::string> warnings = summarize(*capture, *snapshot).warnings;
  warnings.insert(warnings.end(), more.begin(), more.end());
  for (const std::string& warning : warnings) complain("warning: " + warning);
  return warnings;
}

const char* nothing_in(const QueryOptions& options) {
  return options.from || options.to || options.thread || options.under ? "that part of the capture has no zones"
                                                                       : "the capture has no zones";
}

OnProgress show_progress() {
  constexpr Nanos kBlink = 200 * kMillisecond;
  return [line = std::make_shared<ProgressLine>(), next = std::make_shared<Nanos>(now() + kBlink)](double done) {
    if (now() < *next) return true;
    *next = now() + kBlink;
    line->show(fmt::format("reading: {:.0f}%", 100 * done));
    return true;
  };
}

}  // namespace kymo

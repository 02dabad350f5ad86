#include "client/cli/query.hpp"

#include <fmt/core.h>

#include "client/analysis/pattern.hpp"
#include "client/analysis/summary.hpp"
#include "client/capture/open.hpp"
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
  query = {*capture, (*capture)->snapshot(), {}};

  const Snapshot& snapshot = *query.snapshot;
  query.scope = Scope::everything(snapshot);
  if (options.from) query.scope.range.from = snapshot.begin + *options.from;
  if (options.to) query.scope.range.to = snapshot.begin + *options.to;
  std::erase_if(query.scope.threads,
                [&](uint32_t place) { return !pattern->matches(valid_utf8(name_of(*snapshot.threads[place]))); });
  if (options.thread && query.scope.threads.empty()) complain("no thread's name matches '" + *options.thread + "'");
  return 0;
}

}  // namespace kymo

#include "client/capture/compact.hpp"

#include "client/cli/commands.hpp"
#include "client/cli/console.hpp"
#include "client/cli/export.hpp"
#include "client/cli/query.hpp"

namespace kymo {

int run_compact(const CompactOptions& options) {
  if (const Status status = check_not_input(options.output, {options.file}); !status.ok()) return fail(status.error());
  return with_query({.file = options.file}, [&](const Query& query) {
    const Status status = compact_capture(*query.capture, options.output, show_progress("packing"));
    if (!status.ok()) return query.fail(status.error());
    query.warn();
    tell_written(options.output);
    return 0;
  });
}

}  // namespace kymo

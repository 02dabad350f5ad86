// `kymo compact`: writes a smaller copy of a capture, compressed with zstd.

#include "client/capture/storage/compact.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "client/analysis/units.hpp"
#include "client/cli/commands/commands.hpp"
#include "client/cli/commands/export.hpp"
#include "client/cli/console.hpp"
#include "client/cli/query.hpp"

namespace kymo::cli {

int run_compact(const CompactOptions& options) {
  if (const Status status = check_not_input(options.output, {options.file}); !status.ok()) return fail(status.error());
  return with_query({.file = options.file}, [&](const Query& query) {
    const Status status = compact_capture(*query.capture, options.output, show_progress("compressing"));
    if (!status.ok()) return query.fail(status.error());
    query.warn();
    std::error_code ignored;
    const auto bytes = static_cast<double>(std::filesystem::file_size(options.output, ignored));
    const auto before = static_cast<double>(query.snapshot->bytes);
    print_error(fmt::format("wrote {}: {}, which is {:.0f} % of {}", options.output, format_bytes(bytes),
                            100 * bytes / std::max(before, 1.0), format_bytes(before)));
    return 0;
  });
}

}  // namespace kymo::cli

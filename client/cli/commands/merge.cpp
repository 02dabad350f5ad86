// `kymo merge`: puts several captures or traces on one timeline.
#include <fmt/core.h>

#include "client/analysis/reports/summary.hpp"
#include "client/analysis/reports/warnings.hpp"
#include "client/cli/commands/commands.hpp"
#include "client/cli/commands/export.hpp"
#include "client/cli/console.hpp"
#include "client/cli/query.hpp"
#include "client/formats/kymo/writer.hpp"
#include "client/formats/open.hpp"

namespace kymo::cli {

int run_merge(const MergeOptions& options) {
  if (const Status status = check_not_input(options.output, options.files); !status.ok()) return fail(status.error());
  std::vector<MergeInput> inputs;
  inputs.reserve(options.files.size());
  for (const std::string& file : options.files) {
    Result<std::shared_ptr<Capture>> capture = open_any(file, {}, show_progress());
    if (!capture.ok()) return fail(capture.error());
    const Run& run =
        inputs.emplace_back(MergeInput{{*capture, (*capture)->snapshot(), {}}, options.offsets[inputs.size()]}).run;
    // A flow may begin in another of the captures. If not, the merged capture has that warning itself.
    Snapshot warned = *run.snapshot;
    warned.problems[static_cast<size_t>(Problem::end_without_flow)] = 0;
    for (const std::string& warning : summarize(*run.capture, warned).warnings)
      print_error(fmt::format("warning: in {}, {}", file, warning));
  }
  const Result<MergePlan> plan = plan_merge(inputs, show_progress("lining up"));
  if (!plan.ok()) return fail(plan.error());
  for (size_t index = 0; index < inputs.size(); ++index) {
    if (const std::string move = describe_move(plan->captures[index]); !move.empty())
      print_error(fmt::format("note: {} {}", options.files[index], move));
  }
  for (const std::string& warning : plan->warnings) print_error("warning: " + warning);
  const Status status = write_output(options.output, kCaptureNeeds, [&](Output& output) {
    return merge_captures(*plan, output, show_progress("writing"));
  });
  if (!status.ok()) return fail(status.error());
  report_written(options.output);
  return 0;
}

}  // namespace kymo::cli

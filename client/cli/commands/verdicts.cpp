#include "client/cli/commands/verdicts.hpp"

#include <fmt/core.h>

#include "client/cli/table.hpp"
#include "client/formats/export.hpp"
#include "client/formats/verdicts/writers.hpp"

namespace kymo::cli {

void print_verdicts(const Verdicts& verdicts, size_t most) {
  std::vector<TextRow> rows = verdicts.cells();
  rows.resize(std::min(rows.size() - 1, most) + 1);
  if (rows.size() > 1) print_table(verdicts.is_budget ? "<>><" : "<>>>><", rows);
  const std::string limit = verdicts.is_budget || verdicts.rows.empty()
                                ? ""
                                : fmt::format(", at a limit of {:g} %", 100 * verdicts.rows[0].limit);
  fmt::print("\n{}{}{}\n", verdicts.words_for(verdicts.outcome()), limit,
             verdicts.method.empty() ? "" : " (" + verdicts.method + ")");
}

Status write_verdicts(const Verdicts& verdicts, const VerdictOptions& options, const std::vector<std::string>& inputs) {
  std::fflush(stdout);
  for (const auto& [path, write] : {std::pair{options.markdown, &markdown_of}, {options.junit, &junit_of}}) {
    if (!path) continue;
    const std::string text = write(verdicts);
    Status status = check_not_input(*path, inputs);
    if (status.ok()) {
      status = write_output(*path, {}, [&](Output& output) {
        output.write(text);
        return Status();
      });
    }
    if (!status.ok()) return status;
  }
  return {};
}

int status_for(const Verdicts& verdicts, const VerdictOptions& options, int unclear_status) {
  const Outcome outcome = verdicts.outcome();
  return outcome == Outcome::failed    ? options.fail_status
         : outcome == Outcome::unclear ? options.unclear_status.value_or(unclear_status)
                                       : 0;
}

}  // namespace kymo::cli

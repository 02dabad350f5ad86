// `kymo list`: lists the user's running programs that accept a connection.

#include "client/capture/model/text.hpp"
#include "client/cli/commands/commands.hpp"
#include "client/cli/console.hpp"
#include "client/cli/json.hpp"
#include "client/cli/table.hpp"

namespace kymo::cli {

int run_list(const ListOptions& options) {
  const std::vector<RunningProgram> programs = find_programs();
  if (options.json) {
    print_programs_json(programs, options.tokens);
  } else if (programs.empty()) {
    print_error("none of your programs is listening; one appears here from its first event on");
  } else {
    std::vector<TextRow> rows{{"name", "pid", "address"}};
    if (options.tokens) rows[0].emplace_back("token");
    for (const RunningProgram& program : programs) {
      rows.push_back({printable(program.name), std::to_string(program.pid), printable(program.address())});
      if (options.tokens) rows.back().push_back(printable(program.token));
    }
    print_table("<><<", rows);
  }
  return 0;
}

}  // namespace kymo::cli

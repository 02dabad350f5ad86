// `kymo sql`: runs a query from the command line or from standard input, or prompts for queries on a terminal.
#include <editline/readline.h>
#include <unistd.h>

#include <clocale>
#include <csignal>
#include <iostream>

#include "client/capture/model/text.hpp"
#include "client/cli/commands/commands.hpp"
#include "client/cli/console.hpp"
#include "client/cli/query.hpp"
#include "client/cli/sql_printer.hpp"

namespace kymo::cli {
namespace {

volatile std::sig_atomic_t was_interrupted = 0;

/// Returns the exit status, or kRetryAfterRebuild.
int run_statements(const SqlOptions& options, const Query& query, Database& database, std::string_view text,
                   bool may_retry) {
  SqlPrinter printer(options.json  ? SqlPrinter::Format::json
                     : options.csv ? SqlPrinter::Format::csv
                                   : SqlPrinter::Format::text);
  was_interrupted = 0;
  const Status status = database.run(text, printer.sink(), [&, show = show_progress("running")](double done) {
    return (printer.has_printed() || show(done)) && was_interrupted == 0;
  });
  if (query.needs_rebuilding() && may_retry && !printer.has_printed()) return kRetryAfterRebuild;
  std::vector<std::string> warnings = database.warnings();
  if (query.capture->has_unreadable_parts && !may_retry)
    warnings.emplace_back("parts of the capture are damaged, and are left out");
  if (may_retry) {
    warnings = query.warn(warnings);
  } else {
    for (const std::string& warning : warnings) print_error("warning: " + warning);
  }
  // The rows of a query that failed are not its result.
  if (status.ok()) printer.finish(warnings);
  return status.ok() ? 0 : fail(status.error());
}

/// Returns false for `.quit`.
bool run_dot_command(const std::string& line) {
  const std::string word = line.substr(0, line.find_first_of(" ;"));
  std::string argument = line.substr(word.size());
  std::erase_if(argument, [](char letter) { return letter == ' ' || letter == ';'; });
  if (word == ".quit" || word == ".exit") return false;
  if (word == ".schema" || word == ".tables") {
    if (const Status status = print_sql_schema(argument); !status.ok()) fail(status.error());
  } else if (word == ".examples") {
    for (const SqlExample& example : sql_examples()) std::printf("-- %s\n%s;\n\n", example.title, example.query);
  } else {
    std::puts(
        ".schema [TABLE]  the tables and functions, or one table's columns\n.examples        queries to start from\n"
        ".quit            or Ctrl-D\nA query ends with ; and Ctrl-C stops one.");
  }
  return true;
}

int prompt_for_queries(const SqlOptions& options, const Query& query, Database& database) {
  constexpr int kMostHistory = 500;
  query.warn();
  std::puts("A query ends with ; and .help lists the commands.");
  // The line editor takes its encoding from the locale.
  std::setlocale(LC_CTYPE, "");
  const std::string history = state_file("sql-history");
  stifle_history(kMostHistory);
  read_history(history.c_str());
  // Without SA_RESTART, so that Ctrl-C also ends the reading of a line.
  struct sigaction action {};
  action.sa_handler = [](int) { was_interrupted = 1; };
  sigaction(SIGINT, &action, nullptr);

  for (std::string text;;) {
    was_interrupted = 0;
    const std::unique_ptr<char, decltype(&std::free)> line(readline(text.empty() ? "kymo> " : "  ... "), std::free);
    if (line == nullptr || was_interrupted != 0) {
      std::puts("");
      if (was_interrupted == 0) return 0;
      text.clear();
      continue;
    }
    text.append(text.empty() ? "" : "\n").append(line.get());
    if (text.find_first_not_of(" \n") == std::string::npos) text.clear();
    if (text.empty() || (!text.starts_with('.') && !is_complete_sql(text))) continue;
    add_history(text.c_str());
    write_history(history.c_str());
    if (!text.starts_with('.')) {
      run_statements(options, query, database, text, false);
    } else if (!run_dot_command(text)) {
      return 0;
    }
    text.clear();
  }
}

}  // namespace

int run_sql(const SqlOptions& options) {
  if (options.shows_schema) {
    const Status status = print_sql_schema(options.file);
    return status.ok() ? 0 : fail(status.error());
  }
  std::optional<std::string> text = options.query;
  if (!text && isatty(STDIN_FILENO) == 0) {
    Result<std::string> decoded = decode_text(std::string(std::istreambuf_iterator<char>(std::cin), {}));
    if (!decoded.ok()) return fail({"standard input: " + decoded.error().message});
    text = std::move(*decoded);
  }
  if (text && text->find_first_not_of(" \t\r\n;") == std::string::npos) {
    print_error("the query is empty; `kymo sql --schema` lists the tables");
    return kWrongUsage;
  }
  const auto run_query = [&](const Query& query) {
    Result<std::unique_ptr<Database>> database = Database::open(query, !options.thread);
    if (!database.ok()) return fail(database.error());
    return text ? run_statements(options, query, **database, *text, true)
                : prompt_for_queries(options, query, **database);
  };
  return with_query(options, run_query, ScopeTracks::zones);
}

}  // namespace kymo::cli

#include "client/cli/arguments.hpp"

#include <algorithm>

#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "client/capture/executor/ordered_work_pool.hpp"
#include "client/cli/console.hpp"
#include "client/cli/file_options.hpp"
#include "client/cli/help.hpp"
#include "client/cli/query_options.hpp"
#include "client/cli/target_options.hpp"

namespace kymo::cli {
namespace {

std::string no_command(const CLI::App& app, const std::string& name) {
  const std::vector<const CLI::App*> near = app.get_subcommands(
      [&](const CLI::App* command) { return name.size() >= 3 && command->get_name().starts_with(name.substr(0, 3)); });
  std::string text = "'" + name + "' is not a command";
  for (const CLI::App* command : near)
    text += (command == near[0] ? "; the nearest is " : " or ") + command->get_name();
  return text;
}

/// Holds every command's options while they are being read.
class Parser {
 public:
  explicit Parser(std::vector<std::string> program) : program_(std::move(program)) {
    app.set_version_flag("--version", "kymo " KYMO_VERSION);
    app.require_subcommand(0, 1);
    app.footer(
        "Examples:\n  kymo view -- ./game\n  kymo record -o run.kymo --pid 4711\n  kymo stats run.kymo\n  kymo view "
        "trace.json");
    add_record();
    add_view();
    add_list();
    queries_.add_queries();
    add_render(app, render_, result);
    add_import(app, import_, result);
    queries_.add_export();
    add_merge(app, merge_, result);
    add_compact(app, compact_, result);
  }

  CLI::App app{"Kymo, a real-time profiler for native programs", "kymo"};
  std::optional<Command> result;

 private:
  void add_record() {
    CLI::App& command = *app.add_subcommand("record", "Record a program to a file");
    command.footer(
        "To launch a program, end with -- PROGRAM ARGS. Ctrl-C ends the recording with a whole file.\n\n"
        "Examples:\n  kymo record -o run.kymo -- ./game\n  kymo record --locks --memory -- make -j4");
    command
        .add_option("-o,--output", record_.output, "The capture to write; by default the first free capture[-N].kymo")
        ->type_name("FILE");
    add_time(command, "--duration", record_.duration, "Stop after so long, and end a launched program");
    add_target(command, record_.target);
    command.callback([this] {
      record_.target.command = program_;
      if (record_.target.empty()) {
        throw CLI::ValidationError(
            "record needs one of -- PROGRAM ARGS, --pid PID, --connect HOST:PORT, --tracy HOST:PORT and --listen PORT");
      }
      check_target(record_.target);
      result = record_;
    });
  }

  void add_view() {
    CLI::App& command = *app.add_subcommand("view", "Open the viewer, on a file or a running program");
    command.footer(
        "To launch a program, end with -- PROGRAM ARGS. With no arguments, it lists the running programs.\n\n"
        "Examples:\n  kymo view -- kymo-demo\n  kymo view --pid 4711\n  kymo view run.kymo");
    command.add_option("FILE", view_.file, kAnyFile)->type_name("");
    add_target(command, view_.target);
    add_inspectors(command, view_.inspectors);
    command.add_option("--report", view_.report)->group("");  // for the tests, so hidden from the help
    command.callback([this] {
      view_.target.command = program_;
      if (!view_.target.empty() && !view_.file.empty()) {
        throw CLI::ValidationError("view takes only one of FILE and something to record");
      }
      check_target(view_.target);
      result = view_;
    });
  }

  void add_list() {
    CLI::App& command = *app.add_subcommand("list", "List your programs that can be connected to");
    command.footer("Examples:\n  kymo list --tokens\n  kymo list --ssh box");
    add_ssh_host(command, list_.ssh_host, "List those of another machine, through ssh, and your other processes there");
    command.add_flag("--tokens", list_.tokens, "Show their tokens too");
    command.add_flag("--json", list_.json, "Print JSON");
    command.callback([this] { result = list_; });
  }

  std::vector<std::string> program_;
  RecordOptions record_;
  ViewOptions view_;
  ListOptions list_;
  QueryCommands queries_{app, result};
  RenderOptions render_;
  ImportOptions import_;
  MergeOptions merge_;
  CompactOptions compact_;
};

}  // namespace

CommandHelp describe_program() {
  return describe(Parser({}).app);
}

Command parse_arguments(std::vector<std::string> arguments) {
  const std::string name = arguments.empty() ? "" : arguments[0];
  if (name == "relay" && arguments.size() == 1) return RelayOptions{};
  std::vector<std::string> program;
  const auto dashes = std::find(arguments.begin(), arguments.end(), "--");
  if (dashes != arguments.end() && (name == "record" || name == "view")) {
    program.assign(dashes + 1, arguments.end());
    arguments.erase(dashes, arguments.end());
  }
  std::reverse(arguments.begin(), arguments.end());  // as CLI11 takes them

  Parser parser(std::move(program));
  try {
    parser.app.parse(arguments);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return Finished{parser.app.exit(error)};
    const bool known = !parser.app.get_subcommands().empty();
    if (name == "record" && dynamic_cast<const CLI::ExtrasError*>(&error) != nullptr &&
        !parser.app.remaining(true).front().starts_with('-')) {
      print_error("put -- before the program: kymo record -- " + parser.app.remaining(true).front() + " ...");
      return Finished{kWrongUsage};
    }
    const std::string cause = known || name.starts_with('-') ? error.what() : no_command(parser.app, name);
    print_error(cause + "; see `kymo " + (known ? name + " " : "") + "--help`");
    return Finished{kWrongUsage};
  }
  if (std::getenv("KYMO_WORKERS") != nullptr && !chosen_workers())
    print_error("warning: KYMO_WORKERS is not a number from 0 to 15, and is ignored");
  if (parser.result) return *parser.result;
  std::fputs(parser.app.help().c_str(), stderr);
  return Finished{kWrongUsage};
}

}  // namespace kymo::cli

#include "client/cli/arguments.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "client/analysis/units.hpp"
#include "client/cli/console.hpp"

namespace kymo {
namespace {

constexpr int kLeastPicture = 200;
constexpr int kGreatestPicture = 8192;

void add_time(CLI::App& command, const std::string& name, std::optional<Nanos>& time, const std::string& help) {
  const auto read = [&time, name](const std::string& text) {
    time = parse_time(text);
    if (!time) throw CLI::ValidationError(name, "'" + text + "' is not a time with a unit, such as 1.5s or 200ms");
  };
  command.add_option_function<std::string>(name, read, help)->type_name("TIME");
}

void add_range(CLI::App& command, std::optional<Nanos>& from, std::optional<Nanos>& to) {
  add_time(command, "--from", from, "Start here, counted from the capture's start: 1.5s, 200ms");
  add_time(command, "--to", to, "Stop here");
}

void check_range(const std::optional<Nanos>& from, const std::optional<Nanos>& to) {
  if (to && *to <= from.value_or(0)) throw CLI::ValidationError("--to must be later than --from");
}

void add_target(CLI::App& command, Target& target) {
  command.add_option("--pid", target.pid, "Join this running program, with its recent past")
      ->type_name("PID")
      ->check(CLI::Range(1, INT32_MAX).description(""));
  command.add_option("--connect", target.address, "Join the program at this address; its token is KYMO_TOKEN")
      ->type_name("HOST:PORT");
  command.add_flag("--lossless", target.lossless, "Make a joined program wait rather than lose events");
}

int count_targets(const Target& target) {
  return (target.command.empty() ? 0 : 1) + (target.pid != 0 ? 1 : 0) + (target.address.empty() ? 0 : 1);
}

void add_query(CLI::App& command, QueryOptions& options) {
  command.add_option("FILE", options.file, "A capture")->required()->type_name("");
  command.add_flag("--json", options.json, "Print JSON, with times in nanoseconds");
  command
      .add_option_function<std::string>(
          "--thread", [&options](const std::string& pattern) { options.thread = pattern; },
          "Only the threads whose name has a match")
      ->type_name("REGEX");
  add_range(command, options.from, options.to);
}

void read_size(const std::string& text, RenderOptions& options) {
  std::istringstream in(text);
  char cross = 0;
  in >> options.width >> cross >> options.height;
  if (in.fail() || !in.eof() || cross != 'x' || std::min(options.width, options.height) < kLeastPicture ||
      std::max(options.width, options.height) > kGreatestPicture) {
    throw CLI::ValidationError("--size", "'" + text + "' is not WIDTHxHEIGHT with each from 200 to 8192");
  }
}

/// Holds every command's options while they are being read.
class Parser {
 public:
  explicit Parser(std::vector<std::string> program) : program_(std::move(program)) {
    app.set_version_flag("--version", "kymo " KYMO_VERSION);
    app.require_subcommand(0, 1);
    app.footer("Examples:\n  kymo view -- ./game\n  kymo record -o run.kymo --pid 4711\n  kymo stats run.kymo");
    add_record();
    add_view();
    add_list();
    add_queries();
    add_render();
  }

  CLI::App app{"Kymo, a real-time profiler for native programs", "kymo"};
  std::optional<Command> result;

 private:
  void add_record() {
    CLI::App& command = *app.add_subcommand("record", "Record a program to a file");
    command.footer("To launch a program, end with: -- PROGRAM ARGS\nCtrl-C ends the recording with a whole file.");
    command
        .add_option("-o,--output", record_.output, "The capture to write; by default the first free capture[-N].kymo")
        ->type_name("FILE");
    add_time(command, "--duration", record_.duration, "Stop after so long, and end a launched program");
    add_target(command, record_.target);
    command.callback([this] {
      record_.target.command = program_;
      if (count_targets(record_.target) != 1) {
        throw CLI::ValidationError("record needs one of -- PROGRAM ARGS, --pid PID and --connect HOST:PORT");
      }
      result = record_;
    });
  }

  void add_view() {
    CLI::App& command = *app.add_subcommand("view", "Open the viewer, on a file or a running program");
    command.footer("To launch a program, end with: -- PROGRAM ARGS");
    command.add_option("FILE", view_.file, "A capture")->type_name("");
    add_target(command, view_.target);
    command.add_option("--report", view_.report)->group("");  // for the tests, and so not in the help
    command.callback([this] {
      view_.target.command = program_;
      if (count_targets(view_.target) + (view_.file.empty() ? 0 : 1) > 1) {
        throw CLI::ValidationError("view takes only one of FILE, -- PROGRAM ARGS, --pid PID and --connect HOST:PORT");
      }
      result = view_;
    });
  }

  void add_list() {
    CLI::App& command = *app.add_subcommand("list", "List your programs that can be connected to");
    command.add_flag("--tokens", list_.tokens, "Show their tokens too");
    command.add_flag("--json", list_.json, "Print JSON");
    command.callback([this] { result = list_; });
  }

  void add_queries() {
    CLI::App& info = *app.add_subcommand("info", "Say what a capture holds, and what is wrong with it");
    add_query(info, info_);
    info.callback([this] {
      check_range(info_.from, info_.to);
      result = info_;
    });

    CLI::App& stats = *app.add_subcommand("stats", "Print each zone name's count and times");
    add_query(stats, stats_);
    stats.add_option("--top", stats_.top, "Only the first rows, by inclusive time")
        ->type_name("N")
        ->check(CLI::Range(1, INT32_MAX).description(""));
    stats.callback([this] {
      check_range(stats_.from, stats_.to);
      result = stats_;
    });
  }

  void add_render() {
    CLI::App& command = *app.add_subcommand("render", "Draw the timeline to a picture; needs no display");
    command.add_option("FILE", render_.file, "A capture")->required()->type_name("");
    command.add_option("-o,--output", render_.output, "The PNG file to write")->required()->type_name("FILE");
    command
        .add_option_function<std::string>(
            "--size", [this](const std::string& text) { read_size(text, render_); }, "In pixels; 1920x1080 by default")
        ->type_name("WxH");
    add_range(command, render_.from, render_.to);
    command.add_flag("--light", render_.light, "Use the light theme");
    command.callback([this] {
      check_range(render_.from, render_.to);
      if (!CLI::detail::to_lower(render_.output).ends_with(".png")) {
        throw CLI::ValidationError("--output", "the picture's name must end in .png");
      }
      result = render_;
    });
  }

  std::vector<std::string> program_;
  RecordOptions record_;
  ViewOptions view_;
  ListOptions list_;
  InfoOptions info_;
  StatsOptions stats_;
  RenderOptions render_;
};

}  // namespace

Command parse_arguments(std::vector<std::string> arguments) {
  const std::string name = arguments.empty() ? "" : arguments[0];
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
      complain("put -- before the program: kymo record -- " + parser.app.remaining(true).front() + " ...");
      return Finished{kWrongUsage};
    }
    const std::string cause = known || name.starts_with('-') ? error.what() : "'" + name + "' is not a command";
    complain(cause + "; see `kymo " + (known ? name + " " : "") + "--help`");
    return Finished{kWrongUsage};
  }
  if (parser.result) return *parser.result;
  std::fputs(parser.app.help().c_str(), stderr);
  return Finished{kWrongUsage};
}

}  // namespace kymo

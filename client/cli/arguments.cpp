#include "client/cli/arguments.hpp"

#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "client/analysis/pattern.hpp"
#include "client/analysis/units.hpp"
#include "client/capture/crew.hpp"
#include "client/cli/console.hpp"
#include "client/cli/file_options.hpp"
#include "client/cli/help.hpp"
#include "client/cli/target_options.hpp"

namespace kymo {
namespace {

constexpr const char* kAnyFile = "A capture, or another tool's trace; - is standard input";

void add_range(CLI::App& command, std::optional<Nanos>& from, std::optional<Nanos>& to) {
  add_time(command, "--from", from, "Start here, counted from the capture's start: 1.5s, 200ms");
  add_time(command, "--to", to, "Stop here");
}

void check_range(const std::optional<Nanos>& from, const std::optional<Nanos>& to) {
  if (to && *to <= from.value_or(0)) throw CLI::ValidationError("--to must be later than --from");
}

void add_query(CLI::App& command, QueryOptions& options, const std::string& file = "FILE") {
  command.add_option(file, options.file, kAnyFile)->required()->type_name("");
  if (command.get_name() != "export") {
    CLI::Option* json = command.add_flag("--json", options.json, "Print JSON, with times in nanoseconds");
    if (command.get_name() != "info")
      command.add_flag("--csv", options.csv, "Print the table as CSV, with times in nanoseconds")->excludes(json);
  }
  add_text(command, "--thread", options.thread, "REGEX", "Only the threads whose name has a match");
  add_range(command, options.from, options.to);
  add_symbols(command, options.symbols);
}

void add_inspectors(CLI::App& command, std::vector<std::string>& files) {
  add_texts(command, "--inspect", files, "FILE", "Run these inspectors too, whose results are states; may be repeated");
}

void add_context(CLI::App& command, QueryOptions& options) {
  add_text(command, "--while", options.area, "VARIABLE=VALUE", "Only the time in which a state or an inspector is so");
  add_text(command, "--task", options.task, "NAME", "Only the tasks of this name");
  add_inspectors(command, options.inspectors);
}

void check_query(const QueryOptions& options) {
  check_range(options.from, options.to);
  if (options.area && options.area->find('=') == std::string::npos)
    throw CLI::ValidationError("--while", "'" + *options.area + "' is not of the form VARIABLE=VALUE");
  if (options.task && options.thread && !options.samples)
    throw CLI::ValidationError("--thread does not go with --task: a task's zones belong to no thread");
  if (options.is_unknown && (!options.core || options.task))
    throw CLI::ValidationError("--unknown needs --core N, and does not go with --task");
}

void check_stats(const StatsOptions& options) {
  if (options.frames && (options.function || options.under || options.task))
    throw CLI::ValidationError("--frames does not go with --function, --under or --task");
  if ((options.frames || options.function) && (options.samples || options.core || options.cpu_time))
    throw CLI::ValidationError(
        "--frames and --function are of zones' whole lengths, without samples, --core or --cpu-time");
  if (options.per_thread && (options.frames || options.function))
    throw CLI::ValidationError("--per-thread does not go with --frames or --function");
  if (options.data == StatsData::zones) return;

  const auto refuse = [&](bool is_given, const char* other) {
    if (is_given) throw CLI::ValidationError(std::string(flag_of(options.data)) + " does not go with " + other);
  };
  refuse(options.frames, "--frames");
  refuse(options.samples || options.cpu_time, "samples or --cpu-time");
  refuse(options.per_thread, "--per-thread");
  refuse(options.function && options.data != StatsData::spans, "--function");
  refuse(options.core && options.data != StatsData::memory && options.data != StatsData::flows, "--core");
  const bool is_of_threads =
      options.data == StatsData::locks || options.data == StatsData::memory || options.data == StatsData::flows;
  refuse(!is_of_threads && (options.thread || options.under), "--thread or --under, since they belong to no thread");
  refuse(!is_of_threads && options.task && options.data != StatsData::tasks, "--task");
}

void check(const std::string& option, const Status& status) {
  if (!status.ok()) throw CLI::ValidationError(option, status.error().message);
}

void check_expression(const std::string& option, const std::string& source) {
  const Result<Pattern> pattern = Pattern::expression(source);
  if (!pattern.ok()) throw CLI::ValidationError(option + " is not a regular expression: " + pattern.error().message);
}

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
    add_queries();
    add_render();
    add_import(app, import_, result);
    add_output(add_analysis("export", "Write a report, a smaller capture, or a file for another tool", export_,
                            [this] { check_output(export_); }),
               export_);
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
      if (count_targets(record_.target) != 1) {
        throw CLI::ValidationError("record needs one of -- PROGRAM ARGS, --pid PID and --connect HOST:PORT");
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
    command.add_option("--report", view_.report)->group("");  // for the tests, and so not in the help
    command.callback([this] {
      view_.target.command = program_;
      if (count_targets(view_.target) + (view_.file.empty() ? 0 : 1) > 1) {
        throw CLI::ValidationError("view takes only one of FILE, -- PROGRAM ARGS, --pid PID and --connect HOST:PORT");
      }
      check_target(view_.target);
      result = view_;
    });
  }

  void add_list() {
    CLI::App& command = *app.add_subcommand("list", "List your programs that can be connected to");
    command.footer("Example:\n  kymo list --tokens");
    command.add_flag("--tokens", list_.tokens, "Show their tokens too");
    command.add_flag("--json", list_.json, "Print JSON");
    command.callback([this] { result = list_; });
  }

  void add_queries() {
    CLI::App& info = *app.add_subcommand("info", "Say what a capture holds, and what is wrong with it");
    info.footer("Examples:\n  kymo info run.kymo\n  kymo info run.kymo --json");
    add_query(info, info_);
    add_inspectors(info, info_.inspectors);
    info.callback([this] {
      check_range(info_.from, info_.to);
      result = info_;
    });

    add_stats();
    add_tree();
    CLI::App& callers = add_analysis("callers", "Print who calls a function, and whom it calls", callers_);
    callers.footer("Examples:\n  kymo callers run.kymo update\n  kymo callers run.kymo malloc --samples");
    callers.add_option("NAME", callers_.name, "A zone's name")->required()->type_name("");
    add_path();
    add_compare();
  }

  /// `check` checks the command's own options.
  template <typename Options>
  CLI::App& add_analysis(const std::string& name, const std::string& help, Options& options,
                         const std::function<void()>& check = {}) {
    CLI::App& command = *app.add_subcommand(name, help);
    if constexpr (std::is_same_v<Options, CompareOptions>)
      command.add_option("OLD", options.old_file, kAnyFile)->required()->type_name("");
    add_query(command, options, std::is_same_v<Options, CompareOptions> ? "NEW" : "FILE");
    add_text(command, "--under", options.under, "NAME", "Only the zones of this name, and what they call");
    command.add_flag("--samples", options.samples, "Use the samples, as a capture without zones does anyway");
    add_text(command, "--event", options.event, "NAME", "The samples of this event, and not the commonest");
    add_text(command, "--within", options.within, "ZONE", "The samples that were taken inside zones of this name");
    command.add_flag("--cpu-time", options.cpu_time, "Count only the time in which the thread was running");
    command
        .add_option_function<uint32_t>(
            "--core", [&options](uint32_t core) { options.core = core; }, "Only the time on this core")
        ->type_name("N")
        ->check(CLI::Range(0U, kMaxCores).description(""));
    command.add_flag("--unknown", options.is_unknown, "With --core: only what came before the first task ran there");
    add_context(command, options);
    command.callback([this, &options, check] {
      options.samples |= options.event || options.within;
      check_query(options);
      if (check) check();
      result = options;
    });
    return command;
  }

  void add_stats() {
    CLI::App& command = add_analysis(
        "stats", "Print a table of zones, or of frames, locks, states, tasks, spans or memory", stats_, [this] {
          stats_.frames |= stats_.frame || stats_.budget;
          if (stats_.at_peak || stats_.at) choose_data(StatsData::memory);
          check_stats(stats_);
        });
    command.footer(
        "Examples:\n  kymo stats run.kymo --while level=loading\n  kymo stats run.kymo --locks --thread worker\n"
        "  kymo stats run.kymo --memory --at peak\n  kymo stats run.kymo --states --inspect requests.inspector");
    add_count(
        command, "--top", [this](size_t count) { stats_.top = count; }, "Only the first rows");
    add_choice(command, "--sort", stats_.order, {"total", "self", "count", "name"},
               "Unless this is given, zones go by total and samples by self");
    command.add_flag("--per-thread", stats_.per_thread, "A row for each name in each thread");
    add_text(command, "--function", stats_.function, "NAME",
             "One name's histogram, percentiles, period and slowest calls");
    command.add_flag("--frames", stats_.frames, "The frames' percentiles, the slowest, and why that was slow");
    add_time(command, "--budget", stats_.budget, "Count the frames that are longer; 1.5 times the mean by default");
    add_count(
        command, "--frame", [this](size_t number) { stats_.frame = number; },
        "Explain this frame, and not the slowest");
    add_data(command);
  }

  void choose_data(StatsData data) {
    if (stats_.data != StatsData::zones && stats_.data != data)
      throw CLI::ValidationError(std::string(flag_of(stats_.data)) + " does not go with " + flag_of(data));
    stats_.data = data;
  }

  void add_data(CLI::App& command) {
    constexpr const char* kGroup = "In place of zones";
    constexpr std::pair<StatsData, const char*> kHelps[] = {
        {StatsData::locks, "Locks by wait time; idle waiting on a condition is kept apart"},
        {StatsData::states, "Each state's time, entries and period"},
        {StatsData::tasks, "How long tasks ran, were ready and waited"},
        {StatsData::spans, "Asynchronous spans; with --function, those of one name"},
        {StatsData::flows, "The times from one step of a flow to the next"},
        {StatsData::signals, "Digital and analogue signals, and packets"},
        {StatsData::memory, "Pools, and where the blocks that were never freed were allocated"}};
    for (const auto& each : kHelps)
      command
          .add_flag_callback(
              flag_of(each.first), [this, each] { choose_data(each.first); }, each.second)
          ->group(kGroup);
    const auto read_moment = [this](const std::string& text) {
      stats_.at_peak = text == "peak";
      stats_.at = parse_time(text);
      if (!stats_.at_peak && !stats_.at)
        throw CLI::ValidationError("--at", "'" + text + "' is neither peak nor a time with a unit, such as 1.5s");
    };
    command.add_option_function<std::string>("--at", read_moment, "The memory that was live then, and not at the end")
        ->type_name("peak|TIME")
        ->group(kGroup);
  }

  void add_path() {
    CLI::App& command =
        *app.add_subcommand("path", "Print the flows and waits that a zone waited for: its critical path");
    command.footer("Examples:\n  kymo path run.kymo update\n  kymo path run.kymo update --at 1.25s");
    add_query(command, path_);
    command.add_option("NAME", path_.name, "A zone's name")->required()->type_name("");
    add_time(command, "--at", path_.at, "The call that is open then, and not the longest");
    add_context(command, path_);
    command.callback([this] {
      check_query(path_);
      if (path_.at && (path_.from || path_.to)) throw CLI::ValidationError("--at does not go with --from or --to");
      result = path_;
    });
  }

  void add_tree() {
    CLI::App& command = add_analysis("tree", "Print the call tree", tree_, [this] {
      if (tree_.per_thread && !tree_.path.empty())
        throw CLI::ValidationError("--path does not go with --per-thread; use --thread");
    });
    command.add_flag("--bottom-up", tree_.bottom_up, "Start from self times, with callers under them");
    command.add_flag("--per-thread", tree_.per_thread, "A tree for each thread");
    add_choice(command, "--sort", tree_.order, {"total", "self", "count", "name"},
               "By total time unless this is given");
    add_count(
        command, "--depth", [this](size_t depth) { tree_.depth = static_cast<uint32_t>(depth); },
        "Only so many levels");
    add_share(
        command, "--min", [this](double share) { tree_.least_share = share; },
        "Leave out what has a smaller share of the total");
    add_texts(command, "--path", tree_.path, "NAME", "Only what is under this node; repeat it for each level");
    command.add_option("--metric", tree_.metric, "Add up this in place of time")->type_name("NAME");
    command.footer(
        "Examples:\n  kymo tree run.kymo --while level=loading\n  kymo tree run.kymo --metric 'wait time' --bottom-up");
  }

  void add_compare() {
    CLI::App& command = add_analysis("compare", "Print what has changed between two captures, or two ranges", compare_,
                                     [this] { check_range(compare_.old_from, compare_.old_to); });
    add_time(command, "--old-from", compare_.old_from, "The old side's range, if it is not the same");
    command.footer(
        "With --fail-over, a name fails when it is over the limit by more than its own variation explains. On a busy\n"
        "machine, --cpu-time leaves out the time in which threads were kept waiting. For two ranges of one capture, "
        "name\n"
        "it twice.\n\n"
        "Examples:\n  kymo compare before.kymo after.kymo --cpu-time --fail-over 10%\n"
        "  kymo compare run.kymo run.kymo --old-to 2s --from 2s --per frame");
    add_time(command, "--old-to", compare_.old_to, "Its end");
    add_choice(command, "--per", compare_.per, {"total", "call", "frame"}, "Compare totals unless this is given");
    add_share(
        command, "--fail-over", [this](double share) { compare_.fail_over = share; },
        "Exit with 1 if a name is clearly slower by more than this");
    add_count(
        command, "--top", [this](size_t count) { compare_.top = count; }, "Only the greatest changes");
  }

  void add_render() {
    CLI::App& command = *app.add_subcommand("render", "Draw the timeline to a picture; needs no display");
    command.add_option("FILE", render_.file, kAnyFile)->required()->type_name("");
    command.add_option("-o,--output", render_.output, "The .png, .svg or .pdf file to write")
        ->required()
        ->type_name("FILE");
    Paper& paper = render_.paper;
    command
        .add_option_function<std::string>(
            "--size", [&paper](const std::string& text) { check("--size", paper.read_size(text)); },
            "In pixels; 1920x1080 by default")
        ->type_name("WxH");
    command.add_option("--scale", paper.scale, "Make text and rows this many times larger")->type_name("N");
    command.add_flag("--xray", render_.xray, "Colour threads and zones by the core that they ran on");
    add_symbols(command, render_.symbols);
    command.add_flag("--light", paper.is_light, "Use the light theme");
    add_range(command, render_.from, render_.to);
    command.add_option("--pages", paper.pages, "Divide the time over so many pages")->type_name("N");
    command.add_flag("--all-tracks", paper.has_all_tracks, "Put tracks that do not fit on further pages");
    add_text(command, "--view", render_.view, "NAME", "Start from a view that was saved with the capture");
    add_text(command, "--template", render_.layout, "NAME|FILE",
             "Lay the tracks out by one of your templates, or a .json file");
    add_text(command, "--filter", render_.filter, "REGEX", "Only the processes, threads and tracks that have a match");
    const auto read_bin = [this](const std::string& text) {
      render_.bin = text == "auto" ? 0 : parse_time(text).value_or(0);
      if (text != "auto" && (*render_.bin < kMicrosecond || *render_.bin > kSecond))
        throw CLI::ValidationError("--bin must be auto, or a time from 1us to 1s");
    };
    command
        .add_option_function<std::string>("--bin", read_bin,
                                          "Average charts and heat strips over so long: auto, or 1us to 1s")
        ->type_name("TIME");
    add_texts(command, "--function", render_.functions, "NAME",
              "Add a row for the zones of this name; may be repeated");
    add_inspectors(command, render_.inspectors);
    command.add_option("--find", render_.find, "Highlight the zones whose name has a match")->type_name("REGEX");
    command.footer(
        "Several pages of PNG or SVG go to OUT-1.png, OUT-2.png and so on.\n\n"
        "Examples:\n  kymo render run.kymo -o hitch.png --from 1.5s --to 1.6s\n  kymo render run.kymo -o cores.svg "
        "--xray");
    command.callback([this] {
      check_range(render_.from, render_.to);
      if (!Paper::format_of(render_.output))
        throw CLI::ValidationError("--output", "the picture's name must end in .png, .svg or .pdf");
      if (const Status status = render_.paper.check(); !status.ok()) throw CLI::ValidationError(status.error().message);

      check_expression("--filter", render_.filter.value_or(""));
      check_expression("--find", render_.find);
      result = render_;
    });
  }

  std::vector<std::string> program_;
  RecordOptions record_;
  ViewOptions view_;
  ListOptions list_;
  InfoOptions info_;
  StatsOptions stats_;
  TreeOptions tree_;
  CallersOptions callers_;
  PathOptions path_;
  CompareOptions compare_;
  RenderOptions render_;
  ImportOptions import_;
  ExportOptions export_;
  MergeOptions merge_;
  CompactOptions compact_;
};

}  // namespace

const char* flag_of(StatsData data) {
  constexpr const char* kFlags[] = {"--states",  "--tasks", "--spans",  "--flows",
                                    "--signals", "--locks", "--memory", ""};
  return kFlags[static_cast<size_t>(data)];
}

CommandHelp describe_program() {
  return describe(Parser({}).app);
}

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
    const std::string cause = known || name.starts_with('-') ? error.what() : no_command(parser.app, name);
    complain(cause + "; see `kymo " + (known ? name + " " : "") + "--help`");
    return Finished{kWrongUsage};
  }
  if (std::getenv("KYMO_WORKERS") != nullptr && !chosen_workers())
    complain("warning: KYMO_WORKERS is not a number from 0 to 15, and is ignored");
  if (parser.result) return *parser.result;
  std::fputs(parser.app.help().c_str(), stderr);
  return Finished{kWrongUsage};
}

}  // namespace kymo

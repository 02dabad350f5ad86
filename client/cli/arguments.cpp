#include "client/cli/arguments.hpp"

#include <regex.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "client/analysis/pattern.hpp"
#include "client/analysis/units.hpp"
#include "client/cli/console.hpp"

namespace kymo {
namespace {

void add_time(CLI::App& command, const std::string& name, std::optional<Nanos>& time, const std::string& help) {
  const auto read = [&time, name](const std::string& text) {
    time = parse_time(text);
    if (!time) throw CLI::ValidationError(name, "'" + text + "' is not a time with a unit, such as 1.5s or 200ms");
  };
  command.add_option_function<std::string>(name, read, help)->type_name("TIME");
}

void add_text(CLI::App& command, const std::string& name, std::optional<std::string>& text, const std::string& kind,
              const std::string& help) {
  command
      .add_option_function<std::string>(
          name, [&text](const std::string& given) { text = given; }, help)
      ->type_name(kind);
}

void add_range(CLI::App& command, std::optional<Nanos>& from, std::optional<Nanos>& to) {
  add_time(command, "--from", from, "Start here, counted from the capture's start: 1.5s, 200ms");
  add_time(command, "--to", to, "Stop here");
}

void check_range(const std::optional<Nanos>& from, const std::optional<Nanos>& to) {
  if (to && *to <= from.value_or(0)) throw CLI::ValidationError("--to must be later than --from");
}

void add_symbols(CLI::App& command, std::vector<std::string>& folders) {
  command.add_option("--symbols", folders, "Look here too for binaries and debug files; may be repeated")
      ->type_name("DIR")
      ->allow_extra_args(false);
}

void add_bits(CLI::App& command, const std::string& name, std::span<const char* const> words,
              const std::function<void(uint32_t)>& take, const std::string& help) {
  const std::string all = CLI::detail::join(std::vector<std::string>(words.begin(), words.end()), ", ");
  const auto read = [=](const std::string& text) {
    uint32_t bits = 0;
    if (!read_bits(text, words, bits))
      throw CLI::ValidationError(name, "'" + text + "' is not a list, with commas, of " + all);
    take(bits);
  };
  command.add_option_function<std::string>(name, read, help + all)->type_name("LIST");
}

void add_observing(CLI::App& command, Target& target) {
  const auto set_rate = [&target](uint32_t rate) {
    target.wishes.rate = rate;
    target.samples_by_default = false;
  };
  const auto need_samples = [&target] {
    if (target.samples_by_default) target.wishes.rate = Wishes::kUsualRate;
  };
  command
      .add_option_function<uint32_t>("--sample", set_rate,
                                     "Sample stacks so often a second; 1000 for a program without Kymo, and else 0")
      ->type_name("HZ")
      ->check(CLI::Range(0U, Wishes::kGreatestRate).description(""));
  command.add_flag_callback(
      "--wall", [&target, need_samples] { target.wishes.wall = true, need_samples(); },
      "Sample blocked threads too, where they wait");
  add_bits(
      command, "--sample-on", kCounterNames,
      [&target, need_samples](uint32_t bits) { target.wishes.counters = bits, need_samples(); }, "Sample on these: ");
  add_bits(
      command, "--charts", kChartNames,
      [&target](uint32_t bits) { target.wishes.charts = bits, target.wishes.has_chosen_charts = true; },
      "Only these, or none: ");
  command.add_flag("--system", target.has_system, "Add other processes' scheduling, and interrupts; needs privileges");
}

void check_posix_expression(const std::string& option, const std::string& source) {
  regex_t compiled{};
  const int error = regcomp(&compiled, source.c_str(), REG_EXTENDED | REG_NOSUB);
  char cause[100] = {};
  regerror(error, &compiled, cause, sizeof cause);
  if (error != 0) throw CLI::ValidationError(option + " is not a regular expression: " + cause);
  regfree(&compiled);
}

/// The program's own server applies these, so they become its variables.
void add_function_limits(CLI::App& command, Target& target) {
  const auto add = [&](const std::string& name, const std::string& variable, const char* kind, const char* help) {
    const auto read = [&target, name, variable, kind = std::string(kind)](const std::string& text) {
      if (kind == "REGEX") check_posix_expression(name, text);
      if (kind == "TIME" && !parse_time(text))
        throw CLI::ValidationError(name, "'" + text + "' is not a time with a unit, such as 5us");
      target.variables.push_back(variable + "=" + text);
    };
    return command.add_option_function<std::string>(name, read, help)
        ->type_name(kind)
        ->group("With -finstrument-functions");
  };
  add("--include", "KYMO_INCLUDE", "REGEX", "Only the functions whose name has a match");
  add("--exclude", "KYMO_EXCLUDE", "REGEX", "Leave out those whose name has a match");
  add("--max-depth", "KYMO_MAX_DEPTH", "N", "Only so many levels of calls")
      ->check(CLI::Range(1U, kMaxDepth).description(""));
  add("--min-duration", "KYMO_MIN_DURATION", "TIME", "Only the calls that last so long");
}

void check_target(const Target& target) {
  if (!target.variables.empty() && target.command.empty())
    throw CLI::ValidationError(
        "the limits on functions need -- PROGRAM; a running program has those of its KYMO_ variables");
  if (target.has_system && !target.address.empty())
    throw CLI::ValidationError("--system needs a program on this machine: -- PROGRAM or --pid");
  if (target.wishes.rate == 0 && target.wishes.wall) throw CLI::ValidationError("--wall does not go with --sample 0");
}

void add_target(CLI::App& command, Target& target) {
  command.add_option("--pid", target.pid, "Join this running program, with its recent past")
      ->type_name("PID")
      ->check(CLI::Range(1, INT32_MAX).description(""));
  command.add_option("--connect", target.address, "Join the program at this address; its token is KYMO_TOKEN")
      ->type_name("HOST:PORT");
  command.add_flag("--lossless", target.lossless, "Make a joined program wait rather than lose events");
  add_observing(command, target);
  add_function_limits(command, target);
  add_symbols(command, target.symbol_folders);
}

int count_targets(const Target& target) {
  return (target.command.empty() ? 0 : 1) + (target.pid != 0 ? 1 : 0) + (target.address.empty() ? 0 : 1);
}

void add_count(CLI::App& command, const std::string& name, const std::function<void(size_t)>& take,
               const std::string& help) {
  command.add_option_function<size_t>(name, take, help)
      ->type_name("N")
      ->check(CLI::Range(1, INT32_MAX).description(""));
}

/// `place` is that of the word that is given.
void add_choice(CLI::App& command, const std::string& name, size_t& place, const std::vector<std::string>& words,
                const std::string& help) {
  const std::string all = CLI::detail::join(words, "|");
  const auto read = [&place, name, words, all](const std::string& word) {
    place = static_cast<size_t>(std::find(words.begin(), words.end(), word) - words.begin());
    if (place == words.size()) throw CLI::ValidationError(name, "'" + word + "' is not one of " + all);
  };
  command.add_option_function<std::string>(name, read, help)->type_name(all);
}

void add_share(CLI::App& command, const std::string& name, const std::function<void(double)>& take,
               const std::string& help) {
  const auto read = [take, name](const std::string& text) {
    char* end = nullptr;
    const double percent = std::strtod(text.c_str(), &end);
    if (end == text.c_str() || std::string_view(end) != "%" || !(percent >= 0 && percent < 1e9))
      throw CLI::ValidationError(name, "'" + text + "' is not a percentage, such as 10%");
    take(percent / 100);
  };
  command.add_option_function<std::string>(name, read, help)->type_name("N%");
}

void add_query(CLI::App& command, QueryOptions& options, const std::string& file = "FILE") {
  command.add_option(file, options.file, "A capture")->required()->type_name("");
  command.add_flag("--json", options.json, "Print JSON, with times in nanoseconds");
  add_text(command, "--thread", options.thread, "REGEX", "Only the threads whose name has a match");
  add_range(command, options.from, options.to);
  add_symbols(command, options.symbols);
}

void check(const std::string& option, const Status& status) {
  if (!status.ok()) throw CLI::ValidationError(option, status.error().message);
}

void check_expression(const std::string& option, const std::string& source) {
  const Result<Pattern> pattern = Pattern::expression(source);
  if (!pattern.ok()) throw CLI::ValidationError(option + " is not a regular expression: " + pattern.error().message);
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
      check_target(record_.target);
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
      check_target(view_.target);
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

    add_stats();
    add_tree();
    CLI::App& callers = add_analysis("callers", "Print who calls a function, and whom it calls", callers_);
    callers.add_option("NAME", callers_.name, "A zone's name")->required()->type_name("");
    add_compare();
  }

  /// `check` checks the command's own options.
  template <typename Options>
  CLI::App& add_analysis(const std::string& name, const std::string& help, Options& options,
                         const std::function<void()>& check = {}) {
    CLI::App& command = *app.add_subcommand(name, help);
    if constexpr (std::is_same_v<Options, CompareOptions>)
      command.add_option("OLD", options.old_file, "A capture")->required()->type_name("");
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
    command.callback([this, &options, check] {
      options.samples |= options.event || options.within;
      check_range(options.from, options.to);
      if (check) check();
      result = options;
    });
    return command;
  }

  void add_stats() {
    CLI::App& command =
        add_analysis("stats", "Print each zone name's count and times, or one name's, or the frames'", stats_, [this] {
          stats_.frames |= stats_.frame || stats_.budget;
          if (stats_.frames && (stats_.function || stats_.under))
            throw CLI::ValidationError("--frames does not go with --function or --under");
          if ((stats_.frames || stats_.function) && (stats_.samples || stats_.core || stats_.cpu_time))
            throw CLI::ValidationError(
                "--frames and --function are of zones' whole lengths, without samples, --core or --cpu-time");
          if (stats_.per_thread && (stats_.frames || stats_.function))
            throw CLI::ValidationError("--per-thread does not go with --frames or --function");
        });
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
    command.add_option("--path", tree_.path, "Only what is under this node; repeat it for each level")
        ->type_name("NAME")
        ->allow_extra_args(false);
    command.add_option("--metric", tree_.metric, "Add up this in place of time")->type_name("NAME");
  }

  void add_compare() {
    CLI::App& command = add_analysis("compare", "Print what has changed between two captures, or two ranges", compare_,
                                     [this] { check_range(compare_.old_from, compare_.old_to); });
    command.footer("For two ranges of one capture, name it twice.");
    add_time(command, "--old-from", compare_.old_from, "The old side's range, if it is not the same");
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
    command.add_option("FILE", render_.file, "A capture")->required()->type_name("");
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
    command.add_option("--function", render_.functions, "Add a row for the zones of this name; may be repeated")
        ->type_name("NAME")
        ->allow_extra_args(false);
    command.add_option("--find", render_.find, "Highlight the zones whose name has a match")->type_name("REGEX");
    command.footer("Several pages of PNG or SVG go to OUT-1.png, OUT-2.png and so on.");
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
  CompareOptions compare_;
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

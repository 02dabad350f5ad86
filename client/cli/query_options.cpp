#include "client/cli/query_options.hpp"

#include <fmt/core.h>

#include "client/analysis/units.hpp"
#include "client/cli/file_options.hpp"
#include "client/cli/gate_options.hpp"
#include "client/cli/reshape_options.hpp"

namespace kymo::cli {
namespace {

constexpr const char* kIdleHelp = "With wall-clock samples, do not fold the threads that hardly ran into one row";

void add_conditions(CLI::App& command, const std::string& name, std::vector<Condition>& conditions,
                    const std::string& help) {
  const auto read = [&conditions, name](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) {
      const Result<std::vector<Condition>> more = Condition::parse_all(text);
      if (!more.ok()) throw CLI::ValidationError(name, more.error().message);
      if (more->empty()) throw CLI::ValidationError(name, "a condition is missing, such as tenant=acme");
      if (conditions.size() + more->size() > Condition::kMostAtOnce)
        throw CLI::ValidationError(name, "there may be up to 24 conditions");
      conditions.insert(conditions.end(), more->begin(), more->end());
    }
  };
  command.add_option_function<std::vector<std::string>>(name, read, help)
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
}

void add_query(CLI::App& command, QueryOptions& options, const std::string& file = "FILE") {
  command.add_option(file, options.file, kAnyFile)
      ->required(command.get_name() != "compare" && command.get_name() != "sql")
      ->type_name("");
  if (command.get_name() != "export") {
    command.add_flag("--json", options.json, "Print JSON, with times in nanoseconds");
    if (command.get_name() != "info" && command.get_name() != "annotate" && command.get_name() != "check")
      command.add_flag("--csv", options.csv, "Print the table as CSV, with times in nanoseconds");
  }
  add_text(command, "--thread", options.thread, "REGEX", "Only the threads whose name has a match");
  add_text(command, "--process", options.process, "REGEX",
           "Only the processes whose command line, title, name, pid or rank matches");
  add_text(command, "--machine", options.machine, "REGEX", "Only the machine of this name, or else those that match");
  if (const std::string& name = command.get_name();
      name != "export" && name != "compare" && name != "check" && name != "sql")
    command.add_flag("--per-machine", options.per_machine, "Answer for each machine in turn");
  add_range(command, options.from, options.to);
  add_conditions(
      command, "--where", options.where,
      "Only the zones that meet all of these, and what they call; also !=, <, <=, >, >= and ~, as in 'duration>5ms'");
  add_symbols(command, options.symbols);
}

void add_context(CLI::App& command, QueryOptions& options) {
  add_text(command, "--while", options.area, "VARIABLE=VALUE", "Only the time in which a state or an inspector is so");
  add_text(command, "--task", options.task, "NAME", "Only the tasks of this name");
  add_inspectors(command, options.inspectors);
}

void check_query(const QueryOptions& options) {
  if (options.json && options.csv) throw CLI::ValidationError("--json does not go with --csv");
  check_range(options.from, options.to);
  if (options.area && options.area->find('=') == std::string::npos)
    throw CLI::ValidationError("--while", "'" + *options.area + "' is not of the form VARIABLE=VALUE");
  if (options.task && options.thread && !options.samples)
    throw CLI::ValidationError("--thread does not go with --task: a task's zones belong to no thread");
  if (options.gpu && (options.samples || options.cpu_time || options.core || options.task))
    throw CLI::ValidationError("--gpu does not go with samples, --cpu-time, --core or --task: those are of threads");
  if (options.is_unknown && (!options.core || options.task))
    throw CLI::ValidationError("--unknown needs --core N, and does not go with --task");
}

void check_groups(const StatsOptions& options) {
  for (const std::string& text : options.group_by) {
    if (const Key::Kind kind = Key::named(text).kind; kind == Key::Kind::duration || kind == Key::Kind::start)
      throw CLI::ValidationError("--group-by",
                                 fmt::format("'{0}' is a time; for an attribute of that name, write args.{0}", text));
  }
  if (options.attribute && Key::named(*options.attribute).kind != Key::Kind::attribute)
    throw CLI::ValidationError(
        "--attribute",
        "'" + *options.attribute + "' is built in; for an attribute of that name, write args." + *options.attribute);
  if (options.group_by.empty() && !options.attribute && !options.percentiles) return;
  if (options.frames || !options.reshaping.empty() ||
      (options.data != StatsData::zones && options.data != StatsData::spans))
    throw CLI::ValidationError(
        "--group-by, --attribute and --percentiles are only for zones, samples and spans, as they were recorded");
  if (options.percentiles && options.samples)
    throw CLI::ValidationError("--percentiles is of lengths, which samples do not have");
}

void check_stats(const StatsOptions& options) {
  check_groups(options);
  if (options.frames && (options.function || options.under || options.task))
    throw CLI::ValidationError("--frames does not go with --function, --under or --task");
  if (options.frames && options.samples) throw CLI::ValidationError("--frames is of zones, not of samples");
  if (options.gpu && (options.frame || options.budget))
    throw CLI::ValidationError("--frames --gpu lists every frame, and does not go with --frame or --budget");
  if (options.function && options.group_by.empty() && (options.core || options.cpu_time))
    throw CLI::ValidationError("--function is of whole lengths, without --core or --cpu-time");
  if (!options.reshaping.empty() && (options.frames || options.function || options.data != StatsData::zones))
    throw CLI::ValidationError(
        "--merge, --by and the other reshaping options are only for the table of zones or samples");
  if (options.per_thread && (options.frames || options.function))
    throw CLI::ValidationError("--per-thread does not go with --frames or --function");
  if (options.data == StatsData::zones) return;

  const auto refuse = [&](bool is_given, const char* other) {
    if (is_given) throw CLI::ValidationError(std::string(flag_of(options.data)) + " does not go with " + other);
  };
  refuse(options.frames, "--frames");
  refuse(options.gpu, "--gpu");
  refuse(options.samples || options.cpu_time, "samples or --cpu-time");
  refuse(options.per_thread, "--per-thread");
  refuse(options.function && options.data != StatsData::spans, "--function");
  refuse(options.core && options.data != StatsData::memory && options.data != StatsData::flows, "--core");
  const bool is_of_processes = options.data == StatsData::processes;
  refuse(is_of_processes && (options.under || options.area || !options.where.empty()), "--under, --while or --where");
  const bool is_of_threads = is_of_processes || options.data == StatsData::locks || options.data == StatsData::memory ||
                             options.data == StatsData::flows || options.data == StatsData::findings;
  refuse(options.data == StatsData::findings && options.order != StatsOptions::kUsualOrder, "--sort");
  refuse(!is_of_threads && (options.thread || options.under), "--thread or --under, since they belong to no thread");
  refuse((is_of_processes || !is_of_threads) && options.task && options.data != StatsData::tasks, "--task");
}

}  // namespace

const char* flag_of(StatsData data) {
  constexpr const char* kFlags[] = {"--states", "--tasks",  "--spans",     "--flows",    "--signals",
                                    "--locks",  "--memory", "--processes", "--findings", ""};
  return kFlags[static_cast<size_t>(data)];
}

template <typename Options>
CLI::App& QueryCommands::add_analysis(const std::string& name, const std::string& help, Options& options,
                                      const std::function<void()>& check) {
  CLI::App& command = *app_.add_subcommand(name, help);
  if constexpr (std::is_same_v<Options, CompareOptions>)
    command.add_option("OLD", options.old_file, kAnyFile)->type_name("");
  add_query(command, options, std::is_same_v<Options, CompareOptions> ? "NEW" : "FILE");
  add_text(command, "--under", options.under, "NAME", "Only the zones of this name, and what they call");
  command.add_flag("--samples", options.samples, "Use the samples, as a capture without zones does anyway");
  command.add_flag("--gpu", options.gpu, "Use the zones of GPUs and other devices, and not those of threads");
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
    result_ = options;
  });
  return command;
}

void QueryCommands::add_queries() {
  CLI::App& info = *app_.add_subcommand("info", "Say what a capture holds, and what is wrong with it");
  info.footer("Examples:\n  kymo info run.kymo\n  kymo info run.kymo --json");
  add_query(info, info_);
  add_inspectors(info, info_.inspectors);
  add_count(
      info, "--top", [this](size_t count) { info_.top = count; },
      "List so many of the busiest processes and threads; JSON has all");
  info.callback([this] {
    check_range(info_.from, info_.to);
    result_ = info_;
  });

  add_stats();
  add_tree();
  CLI::App& callers = add_analysis("callers", "Print who calls a function, and whom it calls", callers_);
  callers.footer("Examples:\n  kymo callers run.kymo update\n  kymo callers run.kymo malloc --samples");
  callers.add_option("NAME", callers_.name, "A zone's name")->required()->type_name("");
  add_reshaping(callers, callers_.reshaping);
  add_annotate();
  add_path();
  add_outliers();
  add_imbalance();
  add_sql();
  add_compare();
  add_check();
}

void QueryCommands::add_stats() {
  CLI::App& command =
      add_analysis("stats", "Print a table of zones, or of frames, locks, states, tasks, spans, memory or processes",
                   stats_, [this] {
                     stats_.frames |= stats_.frame || stats_.budget;
                     if (stats_.at_peak || stats_.at) choose_data(StatsData::memory);
                     stats_.spans = stats_.data == StatsData::spans;
                     check_stats(stats_);
                   });
  command.footer(
      "Examples:\n  kymo stats run.kymo --group-by endpoint --where tenant=acme\n"
      "  kymo stats run.kymo --while level=loading\n  kymo stats run.kymo --locks --thread worker\n"
      "  kymo stats run.kymo --memory --at peak\n  kymo stats run.kymo --states --inspect requests.inspector");
  add_count(
      command, "--top", [this](size_t count) { stats_.top = count; }, "Only the first rows");
  add_choice(command, "--sort", stats_.order, {"total", "self", "count", "name"},
             "Unless this is given, zones go by total and samples by self");
  command.add_flag("--per-thread", stats_.per_thread, "A row for each name in each thread");
  add_texts(command, "--group-by", stats_.group_by, "KEY",
            "A row for each value of an attribute, or of name, site, thread, process or machine; several with commas")
      ->delimiter(',');
  command.add_flag("--percentiles", stats_.percentiles, "Add the exact p50, p90 and p99 of the lengths");
  add_text(command, "--attribute", stats_.attribute, "KEY",
           "The statistics of this numeric attribute, in place of times");
  command.add_flag("--idle", stats_.shows_idle, kIdleHelp);
  add_text(command, "--function", stats_.function, "NAME",
           "One name's histogram, percentiles, period and slowest calls");
  command.add_flag("--frames", stats_.frames,
                   "The frames' percentiles, the slowest, and why that was slow; with --gpu, what bounds each");
  add_time(command, "--budget", stats_.budget, "Count the frames that are longer; 1.5 times the mean by default");
  add_count(
      command, "--frame", [this](size_t number) { stats_.frame = number; }, "Explain this frame, and not the slowest");
  add_data(command);
  add_reshaping(command, stats_.reshaping);
}

void QueryCommands::choose_data(StatsData data) {
  if (stats_.data != StatsData::zones && stats_.data != data)
    throw CLI::ValidationError(std::string(flag_of(stats_.data)) + " does not go with " + flag_of(data));
  stats_.data = data;
}

void QueryCommands::add_data(CLI::App& command) {
  constexpr const char* kGroup = "In place of zones";
  constexpr std::pair<StatsData, const char*> kHelps[] = {
      {StatsData::findings, "What stands out: hitches, contended locks, leaks, zones that grow, and more"},
      {StatsData::locks, "Locks by wait time; idle waiting on a condition is kept apart"},
      {StatsData::states, "Each state's time, entries and period"},
      {StatsData::tasks, "How long tasks ran, were ready and waited"},
      {StatsData::spans, "Asynchronous spans; with --function, those of one name"},
      {StatsData::flows, "The times from one step of a flow to the next"},
      {StatsData::signals, "Digital and analogue signals, and packets"},
      {StatsData::memory, "Pools, and where the blocks that were never freed were allocated"},
      {StatsData::processes, "Processes by CPU time, with their parents and command lines"}};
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

void QueryCommands::add_annotate() {
  CLI::App& command =
      add_analysis("annotate", "Print a function's source and disassembly, with each line's share", annotate_);
  command.footer("Examples:\n  kymo annotate run.kymo update\n  kymo annotate run.kymo parse --samples --no-code");
  command.add_option("FUNCTION", annotate_.name, "A zone's name, or a sampled function's")->required()->type_name("");
  command.add_flag_callback(
      "--no-code", [this] { annotate_.shows_code = false; }, "Only the source");
}

void QueryCommands::add_path() {
  CLI::App& command =
      *app_.add_subcommand("path", "Print the flows, waits and wake-ups that a call waited for: its critical path");
  command.footer("Examples:\n  kymo path run.kymo update\n  kymo path run.kymo update --at 1.25s");
  add_query(command, path_);
  command.add_option("NAME", path_.name, "A zone, a sampled function, a wait or a thread's state")
      ->required()
      ->type_name("");
  add_time(command, "--at", path_.at, "The call that is open then, and not the longest");
  command.add_flag("--gpu", path_.gpu, "The GPU's zone of that name, where a thread has one too");
  add_context(command, path_);
  command.callback([this] {
    check_query(path_);
    if (path_.at && (path_.from || path_.to)) throw CLI::ValidationError("--at does not go with --from or --to");
    result_ = path_;
  });
}

void QueryCommands::add_tree() {
  CLI::App& command = add_analysis("tree", "Print the call tree", tree_, [this] {
    if (tree_.per_thread && !tree_.path.empty())
      throw CLI::ValidationError("--path does not go with --per-thread; use --thread");
  });
  command.add_flag("--bottom-up", tree_.bottom_up, "Start from self times, with callers under them");
  command.add_flag("--per-thread", tree_.per_thread, "A tree for each thread");
  command.add_flag("--idle", tree_.shows_idle, kIdleHelp);
  add_choice(command, "--sort", tree_.order, {"total", "self", "count", "name"}, "By total time unless this is given");
  add_count(
      command, "--depth", [this](size_t depth) { tree_.depth = static_cast<uint32_t>(depth); }, "Only so many levels");
  add_share(
      command, "--min", [this](double share) { tree_.least_share = share; },
      "Leave out what has a smaller share of the total");
  add_texts(command, "--path", tree_.path, "NAME", "Only what is under this node; repeat it for each level");
  command.add_option("--metric", tree_.metric, "Add up this in place of time")->type_name("NAME");
  add_reshaping(command, tree_.reshaping);
  command.footer(
      "Examples:\n  kymo tree run.kymo --while level=loading\n  kymo tree run.kymo --metric 'wait time' --bottom-up\n"
      "  kymo tree run.kymo --samples --focus main --fold-library libc");
}

void QueryCommands::add_outliers() {
  CLI::App& command = *app_.add_subcommand("outliers", "Print what sets a zone's slowest calls apart from the others");
  command.footer("Examples:\n  kymo outliers run.kymo request\n  kymo outliers run.kymo request --these status=500");
  add_query(command, outliers_);
  command.add_option("NAME", outliers_.name, "A zone's name")->required()->type_name("");
  add_share(
      command, "--slowest", [this](double share) { outliers_.slowest_share = share; },
      "This share of the calls; 1% by default");
  add_conditions(command, "--these", outliers_.chosen, "The calls that meet all of these, in place of the slowest");
  command.add_flag("--spans", outliers_.spans, "NAME is that of spans");
  command.add_flag("--gpu", outliers_.gpu, "NAME is that of a GPU's zones");
  add_count(
      command, "--top", [this](size_t count) { outliers_.top = count; }, "Only the first rows");
  add_context(command, outliers_);
  command.callback([this] {
    check_query(outliers_);
    if (outliers_.slowest_share <= 0 || outliers_.slowest_share >= 1)
      throw CLI::ValidationError("--slowest must be between 0% and 100%");
    result_ = outliers_;
  });
}

void QueryCommands::add_imbalance() {
  CLI::App& command =
      add_analysis("imbalance", "Print which rank or thread was slowest, and what the others lost", imbalance_);
  command.footer("Examples:\n  kymo imbalance job.kymo\n  kymo imbalance job.kymo --samples --function solve");
  add_text(command, "--function", imbalance_.function, "NAME", "Each peer's time in this zone or function");
  add_choice(command, "--peers", imbalance_.peers, {"all", "ranks", "threads"},
             "Compare only ranks and processes, or only threads");
  add_text(command, "--wait", imbalance_.waits, "REGEX", "Further names in which peers wait for each other");
  add_count(
      command, "--top", [this](size_t count) { imbalance_.top = count; }, "Only so many rows");
}

void QueryCommands::add_sql() {
  CLI::App& command = *app_.add_subcommand("sql", "Answer a query in SQL, or prompt for queries");
  command.footer(
      "Without QUERY, it reads standard input, and prompts if that is a terminal. The dialect is SQLite's.\n\n"
      "Examples:\n  kymo sql run.kymo 'SELECT name, percentile(duration_ns, 99) FROM zones GROUP BY name'\n"
      "  kymo sql run.kymo\n  kymo sql --schema zones");
  add_query(command, sql_);
  command
      .add_option_function<std::string>(
          "QUERY", [this](const std::string& text) { sql_.query = text; }, "A SELECT statement")
      ->type_name("");
  command.add_flag("--schema", sql_.shows_schema,
                   "List the tables and functions; with a table's name in place of FILE, its columns");
  add_inspectors(command, sql_.inspectors);
  command.callback([this] {
    check_query(sql_);
    if (sql_.file.empty() && !sql_.shows_schema) throw CLI::RequiredError("FILE");
    if (sql_.file == "-" && !sql_.query)
      throw CLI::ValidationError("standard input cannot have both the capture and the query");
    if (sql_.shows_schema && sql_.file.find_first_of("./") != std::string::npos) sql_.file = sql_.query.value_or("");
    result_ = sql_;
  });
}

void QueryCommands::add_compare() {
  add_compare_options(add_analysis("compare", "Print what has changed between captures, ranges or commands", compare_,
                                   [this] { check_compare(compare_); }),
                      compare_);
}

void QueryCommands::add_check() {
  CLI::App& command = *app_.add_subcommand("check", "Hold a capture to the limits in a budget file");
  command.footer(
      "Each line of the file is a limit, such as:\n  zone request p99 <= 2ms where endpoint=/search\n"
      "  frames over 16.7ms <= 1%\n  memory peak <= 512MiB\n  memory leaks <= 0\n"
      "The exit status is 1 if one is exceeded, and 3 if one cannot be judged.\n\n"
      "Example:\n  kymo check run.kymo budget.txt --junit budget.xml");
  add_query(command, check_);
  command.add_option("BUDGET", check_.budget, "The budget file")->required()->type_name("");
  add_context(command, check_);
  add_verdict_options(command, check_.verdicts);
  command.callback([this] {
    check_query(check_);
    check_verdict_options(check_.verdicts, check_);
    result_ = check_;
  });
}

void QueryCommands::add_export() {
  CLI::App& command =
      add_analysis("export", "Write a report, a smaller capture, or a file for another tool", export_, [this] {
        check_output(export_);
        if (!export_.reshaping.empty() && export_.format != "folded" && export_.format != "pprof")
          throw CLI::ValidationError(
              "--merge, --by and the other reshaping options are only for folded and pprof files");
        if ((export_.spans || !export_.tags.empty()) && export_.format != "parquet")
          throw CLI::ValidationError("--spans and --tag are only for Parquet files");
        for (const std::string& tag : export_.tags) {
          if (tag.find('=') == std::string::npos)
            throw CLI::ValidationError("--tag", "'" + tag + "' is not of the form KEY=VALUE");
        }
      });
  add_output(command, export_);
  command.add_flag("--spans", export_.spans, "Write the spans to Parquet, in place of the zones");
  add_texts(command, "--tag", export_.tags, "KEY=VALUE",
            "Say this of the capture in each row of Parquet, such as build=1a2b");
  add_reshaping(command, export_.reshaping);
}

}  // namespace kymo::cli

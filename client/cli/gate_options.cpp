#include "client/cli/gate_options.hpp"

namespace kymo::cli {
namespace {

/// Shells give special meanings to greater exit statuses.
constexpr int kGreatestOwnStatus = 125;
constexpr const char* kGateGroup = "As a gate";

}  // namespace

void add_verdict_options(CLI::App& command, VerdictOptions& options) {
  command
      .add_option("--fail-status", options.fail_status,
                  "Exit with this in place of 1, to tell a failed gate from an error")
      ->type_name("N")
      ->check(CLI::Range(1, kGreatestOwnStatus).description(""))
      ->group(kGateGroup);
  command
      .add_option_function<int>(
          "--unclear-status", [&options](int status) { options.unclear_status = status; },
          "Exit with this in place of 3 when it cannot tell")
      ->type_name("N")
      ->check(CLI::Range(0, kGreatestOwnStatus).description(""))
      ->group(kGateGroup);
  add_text(command, "--markdown", options.markdown, "FILE", "Write the result for a pull request; - is standard output")
      ->group(kGateGroup);
  add_text(command, "--junit", options.junit, "FILE", "Write the result as JUnit XML; - is standard output")
      ->group(kGateGroup);
}

void check_verdict_options(const VerdictOptions& options, const QueryOptions& query) {
  if ((options.takes_output() && (query.json || query.csv)) || (options.markdown && options.markdown == options.junit))
    throw CLI::ValidationError("two results cannot go to the same place");
}

void add_compare_options(CLI::App& command, CompareOptions& options) {
  command.footer(
      "OLD and NEW may be folders of captures. With --fail-over, the outcome is slower (status 1), not slower (0), or "
      "too\n"
      "noisy to tell (3, but 0 for two single captures). One run on each side cannot show how runs differ by chance, "
      "so\n"
      "give several, or let --run make them. For two ranges of one capture, name it twice.\n\n"
      "Examples:\n  kymo compare before.kymo after.kymo --percentile 99 --fail-over 10%\n"
      "  kymo compare --old main/*.kymo --new branch/*.kymo --fail-over 10% --junit gate.xml\n"
      "  kymo compare --run 'old/bench 1000' 'new/bench 1000' --fail-over 10%\n"
      "  kymo compare run.kymo run.kymo --old-to 2s --from 2s --per frame");
  command.add_option("--old", options.old_files, "The old side's captures, in place of OLD")->type_name("FILE");
  command.add_option("--new", options.new_files, "The new side's captures, in place of NEW")->type_name("FILE");
  command.add_flag("--run", options.runs_commands,
                   "OLD and NEW are shell commands: run them in turns until the outcome is clear");
  add_time(command, "--time-limit", options.time_limit, "How long --run may take; 5 minutes by default");
  add_time(command, "--old-from", options.old_from, "The old side's range, if it is not the same");
  add_time(command, "--old-to", options.old_to, "Its end");
  add_choice(command, "--per", options.per, {"total", "call", "frame"}, "Compare totals unless this is given");
  command.add_option("--metric", options.metric, "Compare this in place of time")->type_name("NAME");
  const auto read_percentiles = [&options](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) {
      char* end = nullptr;
      const double percent = std::strtod(text.c_str() + (text.starts_with('p') ? 1 : 0), &end);
      if ((*end != '\0' && std::string_view(end) != "%") || !(percent > 0 && percent < 100))
        throw CLI::ValidationError("--percentile", "'" + text + "' is not a number between 0 and 100, such as 99");
      options.percents.push_back(percent);
    }
  };
  command
      .add_option_function<std::vector<std::string>>(
          "--percentile", read_percentiles, "Also judge this percentile of zones, spans and frames; may be repeated")
      ->type_name("N")
      ->allow_extra_args(false);
  command.add_flag("--spans", options.spans, "Judge the spans, and no zones");
  command.add_flag("--frames", options.frames, "Judge the frames, and no zones");
  add_share(
      command, "--fail-over", [&options](double share) { options.fail_over = share; },
      "Exit with 1 if anything has clearly grown by more than this");
  add_count(
      command, "--top", [&options](size_t count) { options.top = count; }, "Only the greatest changes");
  add_verdict_options(command, options.verdicts);
}

void check_compare(CompareOptions& options) {
  check_range(options.old_from, options.old_to);
  check_verdict_options(options.verdicts, options);
  const bool has_lists = !options.old_files.empty() || !options.new_files.empty();
  if (has_lists && (!options.old_file.empty() || options.runs_commands))
    throw CLI::ValidationError("--old and --new do not go with OLD, NEW or --run");
  if (!has_lists && !options.file.empty()) {
    options.old_files = {options.old_file};
    options.new_files = {options.file};
  }
  if (options.old_files.empty() || options.new_files.empty())
    throw CLI::ValidationError("compare needs OLD and NEW, or --old and --new");
  options.old_file = options.old_files[0];
  options.file = options.new_files[0];
  if (options.runs_commands && !options.fail_over)
    throw CLI::ValidationError("--run needs a limit, such as --fail-over 10%");
  if (options.time_limit && !options.runs_commands) throw CLI::ValidationError("--time-limit needs --run");
  if (!options.percents.empty() && options.metric != "time")
    throw CLI::ValidationError("--percentile is of times, and does not go with --metric");
}

}  // namespace kymo::cli

// `kymo compare` for several runs on each side: captures that were made before, or two commands that it runs in turns.
#include <fmt/core.h>

#include <filesystem>

#include "client/analysis/units.hpp"
#include "client/cli/commands/compare.hpp"
#include "client/cli/commands/recorded_command.hpp"
#include "client/cli/commands/verdicts.hpp"
#include "client/cli/console.hpp"
#include "client/cli/json.hpp"

namespace kymo::cli {
namespace {

/// Measures runs one at a time, and keeps only the first capture open.
class RunCollector {
 public:
  explicit RunCollector(const CompareOptions& options) : options_(options), request_(request_for(options)) {}

  /// `title` stands for the file in messages. Returns an exit status.
  int add(const std::string& file, const std::string& title, bool is_old) {
    return with_query(options_for_run(options_, file, is_old), [&](const Query& query) {
      Result<RunMeasures> measures = measure_run(reference_.value_or(query), query, request_, show_progress());
      if (!measures.ok()) return query.fail({title + ": " + measures.error().message});
      if (query.needs_rebuilding()) return kRetryAfterRebuild;
      Status status = request_.per == Per::total ? check_whole(query, title) : Status();
      if (status.ok() && measures->comparison) status = check_known(measures->comparison->new_coverage, title);
      if (!status.ok()) return fail(status.error());
      for (const std::string& warning : summarize(*query.capture, *query.snapshot).warnings) {
        const std::string text = fmt::format("in {}, {}", title, warning);
        if (std::ranges::count(warnings_, text) == 0) warnings_.push_back(text);
      }
      if (!reference_) reference_ = query;
      if (sides_[0].size() + sides_[1].size() > 1) measures->comparison.reset();
      sides_[is_old ? 0 : 1].push_back(std::move(*measures));
      return 0;
    });
  }

  [[nodiscard]] size_t pairs() const { return std::min(sides_[0].size(), sides_[1].size()); }

  [[nodiscard]] Verdicts judge() const {
    if (!options_.runs_commands) return judge_runs(sides_[0], sides_[1], request_);
    return judge_runs(std::span(sides_[0]).first(pairs()), std::span(sides_[1]).first(pairs()), request_, true);
  }

  /// Returns the exit status.
  [[nodiscard]] int report(const std::vector<std::string>& inputs) const {
    const Verdicts verdicts = judge();
    if (const Status status = check_judged(verdicts, options_); !status.ok()) return fail(status.error());
    for (const std::string& warning : warnings_) print_error("warning: " + warning);
    if (options_.json) print_verdicts_json(verdicts, warnings_);
    if (!options_.json && !options_.verdicts.takes_output()) print_verdicts(verdicts, options_.top);
    if (const Status status = write_verdicts(verdicts, options_.verdicts, inputs); !status.ok())
      return fail(status.error());
    return options_.fail_over ? status_for(verdicts, options_.verdicts) : 0;
  }

 private:
  const CompareOptions& options_;
  RegressionRequest request_;
  std::optional<Run> reference_;
  std::array<std::vector<RunMeasures>, 2> sides_;
  Warnings warnings_;
};

/// A folder stands for the captures in it.
Result<std::vector<std::string>> files_of(const std::vector<std::string>& paths) {
  namespace fs = std::filesystem;
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    const auto size = std::ssize(files);
    if (std::error_code error; !fs::is_directory(path, error)) {
      files.push_back(path);
      continue;
    }
    for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
      if (entry.path().extension() == ".kymo") files.push_back(entry.path());
    }
    if (std::ssize(files) == size) return Error{"the folder " + path + " has no .kymo files"};
    std::sort(files.begin() + size, files.end());
  }
  // A run that counted twice would seem to repeat exactly.
  for (auto file = files.begin(); file != files.end(); ++file) {
    const auto is_same = [&](const std::string& other) {
      std::error_code error;
      return fs::equivalent(*file, other, error);
    };
    if (std::any_of(files.begin(), file, is_same)) return Error{*file + " is named twice on one side"};
  }
  return files;
}

int compare_files(const CompareOptions& options) {
  RunCollector runs(options);
  std::vector<std::string> inputs;
  for (const bool is_old : {true, false}) {
    const Result<std::vector<std::string>> files = files_of(is_old ? options.old_files : options.new_files);
    if (!files.ok()) return fail(files.error());
    for (const std::string& file : *files) {
      if (const int status = runs.add(inputs.emplace_back(file), file, is_old); status != 0) return status;
    }
  }
  return runs.report(inputs);
}

int compare_commands(const CompareOptions& options) {
  // Fewer pairs can agree by chance.
  constexpr size_t kFewestPairs = 5;
  const Nanos deadline = now() + options.time_limit.value_or(kUsualTimeLimit);
  CommandRecorder recorder;
  RunCollector runs(options);
  ProgressLine progress;
  // The order is old, new, new, old, so that neither always comes second.
  for (size_t run = 0; run % 2 != 0 || runs.pairs() < kFewestPairs || runs.judge().outcome() == Outcome::unclear;
       ++run) {
    const bool is_old = (run + 1) / 2 % 2 == 0;
    progress.show(fmt::format("kymo: run {}, with {} left; Ctrl-C stops", run + 1, format_time(deadline - now())));
    const Result<std::string> path = recorder.record((is_old ? options.old_files : options.new_files)[0], deadline);
    progress.clear();
    if (!path.ok()) return fail(path.error());
    if (path->empty()) break;
    if (const int status = runs.add(*path, is_old ? "a run of the old command" : "a run of the new command", is_old);
        status != 0)
      return status;
    if (const Status status = run == 1 ? check_judged(runs.judge(), options) : Status(); !status.ok())
      return fail(status.error());
  }
  if (runs.pairs() < 2) return fail({"the time was up before each command had run twice; --time-limit gives more"});
  return runs.report({});
}

}  // namespace

int compare_runs(const CompareOptions& options) {
  return options.runs_commands ? compare_commands(options) : compare_files(options);
}

}  // namespace kymo::cli

// `kymo stats` for zones, samples, and one function. frames.cpp and report.cpp have the other kinds of data.

#include <fmt/core.h>

#include "client/analysis/attributes/grouping.hpp"
#include "client/analysis/units.hpp"
#include "client/analysis/waits/coverage.hpp"
#include "client/analysis/waits/scheduling.hpp"
#include "client/capture/model/text.hpp"
#include "client/cli/commands/commands.hpp"
#include "client/cli/commands/stats.hpp"
#include "client/cli/console.hpp"
#include "client/cli/json.hpp"
#include "client/cli/table.hpp"

namespace kymo::cli {
namespace {

void print_histogram(const Distribution& lengths) {
  constexpr size_t kBarsPerLine = 3;
  constexpr uint64_t kWidth = 40;
  std::vector<Distribution::Bar> bars;
  uint64_t tallest = 1;
  for (size_t index = 0; index < lengths.histogram.size(); ++index) {
    if (index % kBarsPerLine == 0) bars.push_back({lengths.histogram[index].from});
    tallest = std::max(tallest, bars.back().count += lengths.histogram[index].count);
  }
  std::vector<TextRow> rows{{"from", "count", ""}};
  for (const Distribution::Bar& bar : bars)
    rows.push_back({format_time(bar.from), format_count(bar.count),
                    std::string((bar.count * kWidth + tallest - 1) / tallest, '#')});
  std::puts("");
  print_table(">><", rows);
}

bool has_groups(const StatsOptions& options) {
  return !options.group_by.empty() || options.attribute || (options.percentiles && options.spans && !options.function);
}

int show_function(const StatsOptions& options, Query& query) {
  const bool is_of_spans = options.data == StatsData::spans;
  Result<NameId> function = is_of_spans ? find_span(query, *options.function) : query.find_function(*options.function);
  if (!function.ok()) return query.fail(function.error());
  if (has_groups(options)) return print_groups(options, query, *function);
  Reader reader(*query.capture);
  FunctionDetails details = *function_details(reader, *query.snapshot, query.scope, *function, show_progress());
  if (is_of_spans) details.periods = {};  // periods would cover only one of the name's rows
  shorten(details.slowest, options.top.value_or(kUsualTop));
  if (query.needs_rebuilding()) return kRetryAfterRebuild;
  Warnings cautions;
  if (query.scope.event != 0)
    cautions.emplace_back("these calls are runs of samples, so calls that follow each other closely count as one");
  const Warnings warnings = query.warn(cautions);
  if (options.csv)
    return print_csv(table_of(details.slowest, *query.snapshot), {is_of_spans   ? "span"
                                                                  : options.gpu ? "track"
                                                                                : "thread"});
  if (options.json) {
    print_function_json(query, *function, details, warnings);
    return 0;
  }
  print_facts(facts_of(details));
  if (details.lengths.count == 0) return 0;
  print_histogram(details.lengths);
  std::puts("\nthe slowest calls");
  print_table(table_of(details, *query.snapshot), is_of_spans ? "span" : options.gpu ? "track" : "thread");
  return 0;
}

int print_statistics(const StatsOptions& options, Query& query) {
  if (options.frames) return print_frames(options, query);
  if (options.function) return show_function(options, query);
  if (options.spans) {
    if (const char* advice = advice_on(Topic::spans, *query.snapshot)) return query.fail({advice});
    query.scope = scope_for(TrackKind::spans, *query.snapshot, query.scope);
  }
  if (has_groups(options)) return print_groups(options, query, std::nullopt);
  if (options.percentiles && query.scope.event != 0)
    return query.fail({"--percentiles is of zones' lengths, and the capture has only samples"});

  if (!options.per_thread) query.fold_idle(options);
  Reader reader(*query.capture);
  FlatTable flat = *flat_table(reader, *query.snapshot, query.scope,
                               options.per_thread ? Grouping::thread_and_name : Grouping::name, show_progress());
  if (options.percentiles) add_percentiles(reader, *query.snapshot, query.scope, flat, show_progress());
  const auto order = options.order != StatsOptions::kUsualOrder ? static_cast<CallTree::Order>(options.order)
                     : query.scope.event != 0                   ? CallTree::Order::self
                                                                : CallTree::Order::total;
  std::stable_sort(flat.rows.begin(), flat.rows.end(), [&](const FlatRow& left, const FlatRow& right) {
    if (order == CallTree::Order::name)
      return reader.dictionary().text(left.name) < reader.dictionary().text(right.name);
    if (order == CallTree::Order::count && query.scope.event != 0)
      return left.samples().inclusive > right.samples().inclusive;
    return order == CallTree::Order::self ? left.self > right.self
                                          : order == CallTree::Order::count && left.count() > right.count();
  });
  flat.put_idle_last();
  const Coverage coverage = coverage_of(reader, *query.snapshot, query.scope, flat);
  shorten(flat.rows, options.top.value_or(SIZE_MAX));
  const std::string caution =
      query.scope.reshaping.drops_stacks() ? "" : unsampled_time(reader, *query.snapshot, query.scope, flat.totals[0]);
  if (query.needs_rebuilding()) return kRetryAfterRebuild;
  const std::vector<std::string> warnings = caution.empty() ? query.warn() : query.warn({caution});
  if (options.csv) return print_csv(table_of(flat, *query.snapshot, reader.dictionary()));
  if (options.json) {
    print_stats_json(query, flat, coverage, warnings);
  } else if (!flat.rows.empty()) {
    print_table(table_of(flat, *query.snapshot, reader.dictionary()));
    if (query.scope.event != 0 && !options.event && sampled_events(*query.snapshot).size() > 1)
      print_error("note: these are the samples of " + list_names({reader.dictionary().text(query.scope.event)}) +
                  "; --event chooses another");
    if (!options.gpu && !Scope::on_gpu(*query.snapshot).tracks.empty())
      print_error("note: --gpu shows the GPU's zones");
    if (flat.idle_threads != 0) explain_idle_row();
    if (query.scope.event != 0 && coverage.unknown_share >= kNoticeableShare)
      print_error(fmt::format(
          "note: these threads were not observed for {}, or {:.0f} % of their time, so the samples may lack that",
          format_time(coverage.unknown), 100 * coverage.unknown_share));
  } else {
    const bool has_gpu = !options.gpu && !Scope::on_gpu(*query.snapshot).tracks.empty();
    print_error(query.nothing_in(options) + (has_gpu ? " of threads; --gpu shows the GPU's" : ""));
  }
  return 0;
}

}  // namespace

Result<NameId> find_span(Query& query, const std::string& name) {
  if (const char* advice = advice_on(Topic::spans, *query.snapshot)) return Error{advice};
  const std::vector<std::string> names = names_of(*query.snapshot, TrackKind::spans);
  if (std::find(names.begin(), names.end(), name) == names.end())
    return Error{"no span is named '" + name + "'; the capture has " + list_names(names)};
  query.scope = scope_for(TrackKind::spans, *query.snapshot, query.scope);
  return query.capture->dictionary.add_name(name);
}

int run_stats(const StatsOptions& options) {
  const bool is_of_zones = options.data == StatsData::zones;
  if (!is_of_zones && !options.function && !has_groups(options)) return run_report(options);
  return with_query(
      options, [&](Query& query) { return print_statistics(options, query); },
      is_of_zones ? ScopeTracks::usual : ScopeTracks::zones);
}

}  // namespace kymo::cli

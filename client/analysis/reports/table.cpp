#include "client/analysis/reports/table.hpp"

#include <fmt/core.h>

#include <cmath>

#include "client/analysis/units.hpp"
#include "client/capture/model/process_labels.hpp"
#include "client/capture/model/sample_frames.hpp"
#include "client/capture/model/text.hpp"

namespace kymo::analysis {
namespace {

using Form = Column::Form;
using Part = Column::Part;

/// A column for a metric. The title includes the metric's name, unless the metric is time.
Column metric_column(const Dictionary& dictionary, const Metric& metric, Part part, const std::string& title,
                     const char* meaning, int spare = 0) {
  const bool is_first = metric.name == Metric::kTime;
  return {.title = is_first ? title : title + " " + printable(dictionary.text(metric.name)),
          .meaning = meaning,
          .form = is_first && metric.event == 0 ? Form::time : Form::amount,
          .spare = spare,
          .unit = dictionary.text(metric.unit),
          .metric = metric.name,
          .part = part,
          .counts_cycles = is_first && is_cycles(dictionary, metric.event)};
}

double share_of(int64_t part, int64_t whole) {
  return whole != 0 ? to_double(part) / to_double(whole) : NAN;
}

Column share_column(const Metric& metric, Part part, int spare, bool is_optional = false) {
  return {"%", "Of all that is in the scope's zones", Form::share, spare, "", metric.name, part, is_optional};
}

/// The column is the first to go if it has nothing to say.
Column unknown_column(Nanos all) {
  return {.title = "Unknown",
          .meaning = "Wall time whose scheduling was not observed; the other times leave it out",
          .spare = all != 0 ? 0 : 5,
          .is_empty = all == 0};
}

/// A time of which nothing was observed is no time of 0.
double unless_unknown(int64_t time, Nanos unknown) {
  return time == 0 && unknown != 0 ? NAN : to_double(time);
}

void add_note(TableRow& row, const std::string& note) {
  row.note += (row.note.empty() ? "" : ", ") + note;
}

/// For a row of samples.
void mark_kernel_code(TableRow& row, const Dictionary& dictionary) {
  if (row.name && dictionary.is_kernel_name(*row.name) && row.title != kKernelName) add_note(row, "kernel");
}

std::vector<Fact> facts_of(const Distribution& lengths) {
  std::vector<Fact> facts{{"Shortest", format_time(lengths.min)}, {"Mean", format_time(lengths.mean)}};
  for (size_t index = 0; index < lengths.percentiles.size(); ++index)
    facts.push_back({percentile_title(Distribution::kPercentiles[index]), format_time(lengths.percentiles[index])});
  facts.push_back({"Longest", format_time(lengths.max)});
  return lengths.count != 0 ? facts : std::vector<Fact>();
}

}  // namespace

void mark_empty_columns(Table& table) {
  for (size_t index = 0; index < table.columns.size(); ++index) {
    Column& column = table.columns[index];
    const auto says_nothing = [&](const TableRow& row) {
      return column.form == Form::note ? row.note.empty() : row.values[index] == 0 || std::isnan(row.values[index]);
    };
    if (index == 0) column.is_empty = false;
    if (!column.is_empty) column.is_empty = !table.rows.empty() && std::ranges::all_of(table.rows, says_nothing);
  }
}

bool has_note_column(const std::vector<Column>& columns) {
  return std::ranges::any_of(columns, [](const Column& column) { return column.form == Form::note; });
}

bool is_cycles(const Dictionary& dictionary, NameId event) {
  return event != 0 && dictionary.text(event).find("cycles") != std::string::npos;
}

std::string format_cell(const Column& column, double value, double gigahertz) {
  if (std::isnan(value)) return "-";
  if (column.counts_cycles && gigahertz != 0)
    return format_time(std::llround(std::min(value / gigahertz, to_double(kEndOfTime))));
  const char* sign = value > 0 ? "+" : "";
  switch (column.form) {
    case Form::time: return format_time(std::llround(value));
    case Form::count: return format_count(static_cast<uint64_t>(std::clamp(value, 0.0, to_double(INT64_MAX))));
    case Form::id: return fmt::format("{:.0f}", value);
    case Form::share: return fmt::format("{:.1f} %", 100 * value);
    case Form::time_change: return sign + format_time(std::llround(value));
    case Form::amount_change: return sign + format_value(value, column.unit);
    case Form::share_change: return fmt::format("{}{:.{}f} %", sign, 100 * value, std::abs(value) < 10 ? 1 : 0);
    default: return format_value(value, column.unit);
  }
}

std::string cell_text(const std::vector<Column>& columns, const TableRow& row, size_t column, double gigahertz) {
  return columns[column].form == Form::note ? row.note : format_cell(columns[column], row.values[column], gigahertz);
}

void add_percentile_columns(Form form, Table& table) {
  for (const double percent : kTablePercentiles)
    table.columns.push_back(
        {fmt::format("p{:g}", percent), "The least value that this share of all does not exceed", form});
}

void add_percentile_cells(std::span<const double> percentiles, std::vector<double>& values) {
  for (size_t index = 0; index < kTablePercentiles.size(); ++index)
    values.push_back(index < percentiles.size() ? percentiles[index] : NAN);
}

Table table_of(const FlatTable& flat, const Snapshot& snapshot, const Dictionary& dictionary, bool has_options) {
  Table table{{metric_column(dictionary, flat.metrics[0], Part::inclusive, "Inclusive",
                             "While the name is on a stack; recursion counts once"),
               share_column({}, Part::inclusive, 2),
               metric_column(dictionary, flat.metrics[0], Part::exclusive, "Self", "While it is on top of a stack"),
               share_column({}, Part::exclusive, 3),
               {"Count", "Zones of this name", Form::count},
               {"Min", "The shortest finished zone", Form::time, 4},
               {"Mean", "Of the finished zones", Form::time, 1},
               {"Max", "The longest finished zone", Form::time, 1},
               {"Deviation", "The standard deviation of the finished zones' lengths", Form::time, 4}}};
  constexpr size_t kColumnsForSamples = 4;
  const bool is_sampled = flat.metrics[0].event != 0;
  if (is_sampled) table.columns.resize(kColumnsForSamples);
  if (flat.has_percentiles) add_percentile_columns(Form::time, table);
  if (flat.has_unknown) table.columns.push_back(unknown_column(flat.unknown));
  for (const Metric& metric : std::span(flat.metrics).subspan(1)) {
    // Many metrics must not crowd out the zones' own lengths, nor the numbers of samples their shares.
    const bool is_crowding = !is_sampled && flat.metrics.size() > 3 && dictionary.text(metric.name) != kWaitTimeMetric;
    const int spare = is_sampled && &metric == &flat.metrics[1] ? 4 : is_crowding ? 3 : 0;
    table.columns.push_back(
        metric_column(dictionary, metric, Part::inclusive, "Inclusive", "While the name is on a stack", spare));
    if (has_options) table.columns.push_back(share_column(metric, Part::inclusive, 0, true));
    table.columns.push_back(
        metric_column(dictionary, metric, Part::exclusive, "Self", "While it is on top of a stack", spare + 1));
    if (has_options) table.columns.push_back(share_column(metric, Part::exclusive, 0, true));
  }
  for (const FlatRow& row : flat.rows) {
    const auto length = [&](Nanos time) { return row.finished != 0 ? to_double(time) : NAN; };
    const bool is_idle = row.name == flat.idle_name;
    const Nanos unknown = row.inclusive == 0 ? row.unknown : 0;
    const Nanos whole = is_idle || unknown != 0 ? 0 : flat.totals[0] - flat.idle_time;
    TableRow& added = table.rows.emplace_back(
        TableRow{printable(dictionary.text(row.name)),
                 {unless_unknown(row.inclusive, unknown), share_of(row.inclusive, whole),
                  unless_unknown(row.self, unknown), share_of(row.self, whole), to_double(row.count()), length(row.min),
                  length(mean_of(row)), length(row.max), length(deviation_of(row))},
                 row.name});
    if (is_sampled) added.values.resize(kColumnsForSamples);
    if (flat.has_percentiles) add_percentile_cells(row.percentiles, added.values);
    if (flat.has_unknown) added.values.push_back(to_double(row.unknown));
    for (size_t index = 0; index < row.amounts.size(); ++index) {
      for (const int64_t value : {row.amounts[index].inclusive, row.amounts[index].self}) {
        added.values.push_back(to_double(value));
        if (has_options) added.values.push_back(share_of(value, flat.totals[index + 1]));
      }
    }
    if (row.track) added.note = set_row_thread(added, snapshot, *snapshot.tracks[*row.track]);
    if (is_sampled) mark_kernel_code(added, dictionary);
    if (row.unfinished != 0) add_note(added, format_count(row.unfinished) + " unfinished");
    if (row.unmeasured != 0) add_note(added, format_count(row.unmeasured) + " not fully observed");
    if (is_idle) add_note(added, count_of(flat.idle_threads, "thread") + " that hardly ran");
    added.stays_last = is_idle;
    added.member = row.member;
  }
  return table;
}

Table table_of(const Callers& callers, std::span<const CallerRow> caller_rows, const Dictionary& dictionary) {
  Table table;
  // The Samples column already has the number of samples, so that metric gets no columns.
  const bool is_sampled = callers.metrics[0].event != 0;
  const auto is_shown = [&](size_t metric) { return !is_sampled || metric != 1; };
  for (const Metric& metric : callers.metrics) {
    if (!is_shown(static_cast<size_t>(&metric - callers.metrics.data()))) continue;
    const size_t first = table.columns.size();
    table.columns.insert(
        table.columns.end(),
        {metric_column(dictionary, metric, Part::attributed, "Attributed",
                       "The part of the function's inclusive value that came from this caller, stayed in the function, "
                       "or went to this callee"),
         {"%", "Of the function's inclusive value", Form::share, 1, "", metric.name, Part::attributed},
         metric_column(dictionary, metric, Part::exclusive, "Exclusive",
                       "This name's own, while it is on top of a stack", 2),
         share_column(metric, Part::exclusive, 4),
         metric_column(dictionary, metric, Part::inclusive, "Inclusive", "This name's own, while it is on a stack", 2),
         share_column(metric, Part::inclusive, 3)});
    // Time's own columns matter more than other metrics', and waits more than the rest.
    const std::string& name = dictionary.text(metric.name);
    const int later = first == 0 ? 0 : name == kWaitTimeMetric || name == kWaitsMetric ? 2 : 4;
    // Callers, the function and callees are three tables, which show the same columns.
    const bool is_empty =
        first != 0 && callers.function.own[static_cast<size_t>(&metric - callers.metrics.data())].inclusive == 0;
    for (Column& column : std::span(table.columns).subspan(first)) {
      column.spare += later;
      column.is_empty = is_empty;
    }
  }
  table.columns.push_back({is_sampled ? "Samples" : "Calls", "Between the two; of the function, all", Form::count});
  table.columns.back().is_empty = false;
  if (callers.has_unknown) table.columns.push_back(unknown_column(callers.function.unknown));
  for (const CallerRow& caller_row : caller_rows) {
    const bool is_root = caller_row.name == CallerRow::kRoot;
    TableRow& row = table.rows.emplace_back(TableRow{is_root ? "(root)" : printable(dictionary.text(caller_row.name)),
                                                     {},
                                                     is_root ? std::nullopt : std::optional(caller_row.name)});
    for (size_t metric = 0; metric < callers.metrics.size(); ++metric) {
      if (!is_shown(metric)) continue;
      row.values.insert(row.values.end(),
                        {to_double(caller_row.attributed[metric]),
                         share_of(caller_row.attributed[metric], callers.function.own[metric].inclusive)});
      for (const auto value : {&MetricValues::self, &MetricValues::inclusive}) {
        row.values.push_back(caller_row.own.empty() ? NAN : to_double(caller_row.own[metric].*value));
        row.values.push_back(caller_row.own.empty() ? NAN
                                                    : share_of(caller_row.own[metric].*value, callers.totals[metric]));
      }
    }
    row.values.push_back(to_double(caller_row.count));
    if (callers.has_unknown) row.values.push_back(to_double(caller_row.unknown));
    if (is_sampled) mark_kernel_code(row, dictionary);
  }
  return table;
}

Table table_of(const std::vector<Difference>& differences, const char* old_title, const char* new_title, bool judges) {
  Table table{{{old_title, "The time there", Form::time, 1},
               {new_title, "The time there", Form::time, 1},
               {"Change", "From the first to the second", Form::time_change},
               {"%", "The change, as a share of the first", Form::share_change, judges ? 0 : 2},
               {std::string(old_title) + " count", "Zones or samples on the first side", Form::count, 4},
               {std::string(new_title) + " count", "Zones or samples on the second side", Form::count, 4}}};
  if (judges)
    table.columns.insert(table.columns.begin() + 4, {"Spread", "The standard error of the change", Form::share, 3});
  for (const Difference& row : differences) {
    const auto share = [&](double part) {
      return row.is_in_both() && row.before.value != 0 ? part / row.before.value : NAN;
    };
    TableRow& added = table.rows.emplace_back(
        TableRow{printable(row.name),
                 {row.before.count != 0 ? row.before.value : NAN, row.after.count != 0 ? row.after.value : NAN,
                  row.change(), share(row.change()), to_double(row.before.count), to_double(row.after.count)},
                 row.id});
    added.note = row.before.count == 0 ? "new" : row.after.count == 0 ? "gone" : "";
    const bool is_partly_unknown = row.before.is_partly_unknown || row.after.is_partly_unknown;
    if (is_partly_unknown) add_note(added, "partly unknown");
    if (!judges) continue;
    added.values.insert(added.values.begin() + 4, share(std::hypot(row.before.error, row.after.error)));
    if (row.is_in_both() && row.is_clear() && !is_partly_unknown) added.note = row.change() > 0 ? "slower" : "faster";
  }
  return table;
}

Table table_of(const Comparison& comparison, const char* old_title, const char* new_title, bool has_total) {
  std::vector<Difference> rows = comparison.rows;
  if (has_total) rows.push_back(comparison.total);
  Table table = table_of(rows, old_title, new_title, true);
  for (Column& column : table.columns) {
    if (comparison.unit == "ns" || (column.form != Form::time && column.form != Form::time_change)) continue;
    column.form = column.form == Form::time ? Form::amount : Form::amount_change;
    column.unit = comparison.unit;
  }
  const bool is_speed = comparison.metric.empty() || comparison.unit == "ns";
  for (TableRow& row : table.rows) {
    if (!is_speed && row.note == "slower") row.note = "more";
    if (!is_speed && row.note == "faster") row.note = "less";
  }
  return table;
}

Table table_of(const std::vector<Call>& calls, const Snapshot& snapshot) {
  Table table{{{"Duration", "The whole zone"}, {"Start", "From the capture's start"}}};
  for (const Call& call : calls) {
    TableRow& row = table.rows.emplace_back();
    row.title = set_row_thread(row, snapshot, *snapshot.tracks[call.track]);
    row.values = {to_double(call.zone.end - call.zone.begin), to_double(call.zone.begin - snapshot.begin)};
  }
  return table;
}

Table table_of(const FunctionDetails& details, const Snapshot& snapshot) {
  Table table = table_of(details.slowest, snapshot);
  table.columns[1].spare = 2;
  table.columns.push_back({"Frame", "The frame in which it began", Form::count, 1});
  table.columns.push_back({"Attributes", "The texts and numbers that the program attached to it", Form::note});
  for (size_t index = 0; index < table.rows.size(); ++index) {
    TableRow& row = table.rows[index];
    const CallContext& context = details.contexts[index];
    row.values.insert(row.values.end(), {context.frame ? to_double(*context.frame) : NAN, NAN});
    row.note = context.attributes;
    if (context.thread == kNoTrack) continue;
    row.title = set_row_thread(row, snapshot, *snapshot.tracks[context.thread]) + ": " +
                printable(name_of(*snapshot.tracks[details.slowest[index].track]));
  }
  return table;
}

Table table_of(const std::vector<Frame>& frames, const Snapshot& snapshot) {
  Table table{{{"Duration", "The whole frame"}, {"Start", "From the capture's start", Form::time, 1}}};
  for (const Frame& frame : frames)
    table.rows.push_back({"#" + format_count(frame.number),
                          {to_double(*frame.end - frame.begin), to_double(frame.begin - snapshot.begin)}});
  return table;
}

std::vector<Column> tree_columns(const CallTree& tree, const Dictionary& dictionary) {
  std::vector<Column> columns{
      metric_column(dictionary, tree.metric, Part::none, tree.is_bottom_up ? "Self" : "Total",
                    tree.is_bottom_up ? "The outermost entry's self value, as far as it came through these callers"
                                      : "With callees"),
      {"Of parent", "Its share of the entry above it", Form::share, 3},
      {"Of all", "Its share of all that is in the scope's zones", Form::share, 2},
      metric_column(dictionary, tree.metric, Part::none, tree.is_bottom_up ? "Ends here" : "Self",
                    tree.is_bottom_up ? "The part that has no further caller" : "Without callees",
                    tree.is_bottom_up ? 4 : 1),
      {tree.metrics[0].event != 0 ? "Samples" : "Count", "With these callers", Form::count, 1}};
  if (tree.has_unknown) columns.push_back(unknown_column(tree.nodes[0].unknown));
  return columns;
}

TableRow tree_row(const CallTree& tree, uint32_t node, const Snapshot& snapshot, const Dictionary& dictionary) {
  const TreeNode& it = tree.nodes[node];
  const bool is_thread = (it.key & kThreadKey) != 0;
  const bool is_idle = node != 0 && node == tree.idle_node;
  const Nanos unknown = tree.has_unknown && it.total == 0 ? it.unknown : 0;
  const int64_t all = is_idle || unknown != 0 ? 0 : tree.active_total();
  const int64_t parent = it.parent == 0 || all == 0 ? all : tree.nodes[it.parent].total;
  TableRow row{printable(name_of(it.key, snapshot, dictionary)),
               {unless_unknown(it.total, unknown), share_of(it.total, parent), share_of(it.total, all),
                is_thread ? NAN : unless_unknown(it.self, unknown), is_thread ? NAN : to_double(it.count)},
               is_thread ? std::nullopt : std::optional(it.key)};
  if (is_thread) set_row_thread(row, snapshot, *snapshot.tracks[TrackIndex(it.key & ~kThreadKey)]);
  if (tree.has_unknown) row.values.push_back(to_double(it.unknown));
  if (tree.metrics[0].event != 0) mark_kernel_code(row, dictionary);
  if (is_idle) row.note = "threads that hardly ran";
  return row;
}

std::string set_row_thread(TableRow& row, const Snapshot& snapshot, const Track& track) {
  row.thread = ids_of(snapshot, track);
  row.thread->suffix = printable(row.thread->suffix);
  return printable(with_process_detail(name_of(track), snapshot, track.process)) + row.thread->suffix;
}

std::string percentile_title(uint64_t thousandths) {
  return thousandths == 500 ? "Median" : fmt::format("{:g} %", to_double(thousandths) / 10);
}

std::vector<Fact> facts_of(const FunctionDetails& details) {
  std::vector<Fact> facts = facts_of(details.lengths);
  facts.insert(facts.begin(), {"Finished calls", format_count(details.lengths.count)});
  if (const NameRow& periods = details.periods; periods.finished != 0) {
    facts.insert(facts.end(), {{"Mean period", format_time(mean_of(periods))},
                               {"Least period", format_time(periods.min)},
                               {"Greatest period", format_time(periods.max)}});
  }
  return facts;
}

std::vector<Fact> facts_of(const FrameReport& report) {
  std::vector<Fact> facts{{"Frames", format_count(report.lengths.count)}};
  if (report.lengths.count == 0) return facts;
  facts.push_back({"Over " + format_time(report.limit),
                   fmt::format("{} ({:.1f} %)", format_count(report.over_budget),
                               100 * to_double(report.over_budget) / to_double(report.lengths.count))});
  const std::vector<Fact> more = facts_of(report.lengths);
  facts.insert(facts.end(), more.begin(), more.end());
  return facts;
}

}  // namespace kymo::analysis

#include "client/analysis/calls/comparison.hpp"

#include <cmath>
#include <map>
#include <numbers>

#include "client/analysis/calls/flat_table.hpp"
#include "client/analysis/calls/name_matching.hpp"
#include "client/analysis/units.hpp"
#include "client/analysis/zones/frame_report.hpp"
#include "client/analysis/zones/statistics.hpp"
#include "client/capture/model/fractions.hpp"
#include "client/capture/model/text.hpp"

namespace kymo::analysis {
namespace {

constexpr double kErrorsForProof = 3;
constexpr double kLeastWeight = 0.01;
constexpr int kSlices = 8;

Range range_of(const Run& run) {
  const Range range = run.scope.extent();
  return {std::max(range.from, run.snapshot->begin), std::min(range.to, run.snapshot->end + 1)};
}

std::string kind_of(const Run& run) {
  return run.scope.event != 0 ? "samples of " + printable(run.capture->dictionary.text(run.scope.event))
         : run.scope.is_gpu   ? "GPU zones"
                              : "zones";
}

/// What a total is divided by.
Result<double> divisor_of(const Run& run, Per per) {
  if (per == Per::call && run.scope.event != 0) return Error{"samples do not tell how often a function was called"};
  if (per != Per::frame) return 1.0;
  const std::vector<SeriesIndex> series = frame_series(*run.snapshot);
  Reader reader(*run.capture);
  Scope timed = run.scope.without_threads();
  timed.range = range_of(run);
  const uint64_t count = series.empty() ? 0 : frame_report(reader, *run.snapshot, series[0], timed, 0)->lengths.count;
  if (count == 0) return Error{"both sides need frames for a comparison per frame"};
  return static_cast<double>(count);
}

/// Standard errors of zones' lengths, each as a share of its value.
///
/// Calls are not independent: a machine is slower for whole stretches. So the error is also taken from how the means of
/// some slices of the run differ, and the greater of the two counts.
class Spread {
 public:
  bool measure(Reader& reader, const Run& run, const OnProgress& on_progress) {
    const Range range = range_of(run);
    for (int slice = 0; slice < kSlices && !run.scope.call && run.scope.event == 0; ++slice) {
      Scope scope = run.scope;
      const Nanos length = (range.to - range.from) / kSlices + 1;
      scope.range = {range.from + slice * length, std::min(range.from + (slice + 1) * length, range.to)};
      const std::optional<FlatTable> flat =
          flat_table(reader, *run.snapshot, scope, Grouping::name,
                     part_of(on_progress, slice / double{kSlices}, (slice + 1) / double{kSlices}));
      if (!flat) return false;
      auto& rows = slices_.emplace_back();
      for (const FlatRow& row : flat->rows) {
        if (row.finished == 0) continue;
        means_[row.name].add_finished(mean_of(row));
        rows[row.name] = {to_double(row.finished), to_double(row.sum)};
      }
    }
    return true;
  }

  /// The relative standard error of a name's mean length.
  double of(const NameRow& row) { return std::max(error_of(row), error_of(means_[row.name])); }

  /// The relative standard error of the sum of these rows' self times.
  [[nodiscard]] double of_sum(const std::vector<const FlatRow*>& rows) const {
    double sum = 0;
    double variance = 0;
    for (const FlatRow* row : rows) {
      sum += to_double(row->self);
      variance += std::pow(to_double(row->self) * error_of(*row), 2);
    }
    // For each slice, how long its calls took against what their means over the whole run predict, in parts per
    // million.
    constexpr double kMillion = 1e6;
    NameRow paces;
    for (const auto& slice : slices_) {
      double taken = 0;
      double predicted = 0;
      for (const FlatRow* row : rows) {
        const auto calls = slice.find(row->name);
        if (calls == slice.end() || row->inclusive == 0) continue;
        const double self_share = to_double(row->self) / to_double(row->inclusive);
        taken += calls->second.time * self_share;
        predicted += calls->second.count * to_double(mean_of(*row)) * self_share;
      }
      if (predicted > 0) paces.add_finished(std::llround(kMillion * std::clamp(taken / predicted, 0.0, kMillion)));
    }
    return std::max(sum > 0 ? std::sqrt(variance) / sum : 0, error_of(paces));
  }

 private:
  struct Calls {
    double count = 0;
    double time = 0;
  };

  static double error_of(const NameRow& row) {
    if (row.finished < 2 || row.sum == 0) return 0;
    const auto count = static_cast<double>(row.finished);
    return static_cast<double>(deviation_of(row)) / std::sqrt(count - 1) / (static_cast<double>(row.sum) / count);
  }

  NameTable means_;
  std::vector<std::unordered_map<NameId, Calls>> slices_;
};

/// The numbers of one of the two runs, for the metric that is compared.
class Side {
 public:
  Side(const Run& run, const char* title) : run_(run), dictionary_(run.capture->dictionary), title_(title) {}

  Status read(Per per, const OnProgress& on_progress) {
    Result<double> divided_by = divisor_of(run_, per);
    if (!divided_by.ok()) return divided_by.error();
    divisor = *divided_by;
    Reader reader(*run_.capture);
    std::optional<FlatTable> table =
        flat_table(reader, *run_.snapshot, run_.scope, Grouping::name, part_of(on_progress, 0, 0.5));
    if (!table || !spread_.measure(reader, run_, part_of(on_progress, 0.5, 1))) return cancelled();
    flat = std::move(*table);
    coverage = coverage_of(reader, *run_.snapshot, run_.scope, flat);
    if (flat.rows.empty()) return Error{std::string(title_) + " has no " + kind_of(run_)};
    return {};
  }

  /// The default metric for stacks that have no samples, such as those of --memory. Empty if there is a time to
  /// compare.
  [[nodiscard]] std::string usual_metric() const {
    const bool has_only_amounts = run_.scope.event != 0 && flat.totals[0] == 0;
    const std::vector<std::string> names = has_only_amounts ? amount_names() : std::vector<std::string>();
    const auto found = std::ranges::find_if(
        names, [](const std::string& name) { return name == kWaitTimeMetric || name.ends_with(kBytesMetric); });
    return found != names.end() ? *found : "";
  }

  /// An empty name chooses time.
  Status choose_metric(const std::string& name) {
    if (name.empty()) return {};
    is_amount_ = true;
    metric_ = column_of(name);
    // A missing wait metric means that nothing waited, provided that locks were traced.
    const bool is_of_waits = name == kWaitTimeMetric || name == kWaitsMetric;
    if (!metric_ && !(is_of_waits && !names_of(*run_.snapshot, TrackKind::lock).empty())) {
      std::string known;
      for (const std::string& each : amount_names()) known += ", " + printable(each);
      return Error{std::string(title_) + " has no metric named '" + printable(name) + "', only time" + known};
    }
    const std::string pool = name.substr(0, name.rfind(' '));
    events_ = is_of_waits ? column_of(kWaitsMetric) : column_of(pool + std::string(kBlocksMetric));
    varies_by_chance_ = is_of_waits;
    return {};
  }

  [[nodiscard]] bool is_of_zone_times() const { return !is_amount_ && run_.scope.event == 0; }

  /// The compared metric's unit. Empty if this side lacks the metric.
  [[nodiscard]] std::string unit() const {
    if (is_amount_) return metric_ ? dictionary_.text(flat.metrics[*metric_].unit) : "";
    return run_.scope.event != 0 ? dictionary_.text(flat.metrics[0].unit) : "ns";
  }

  /// A count of 0 says that the row has none of the metric.
  Measure measure(const FlatRow& row, Per per) {
    const double value = to_double(values_of(row).inclusive) / (per == Per::call ? calls_of(row) : divisor);
    const uint64_t events = events_ ? static_cast<uint64_t>(row.amounts[*events_ - 1].inclusive) : 0;
    const auto samples = static_cast<uint64_t>(row.samples().inclusive);
    if (is_amount_) {
      const uint64_t count = run_.scope.event == 0 ? row.count() : events_ ? events : samples;
      return {count, value, varies_by_chance_ ? counting_error(value, events) : 0};
    }
    // How many samples fall to a function is a matter of chance, by the square root of their number.
    if (run_.scope.event != 0) return {samples, value, counting_error(value, draws(samples, row.inclusive))};
    // Calls whose CPU time is partly unknown would lower the time per call.
    const bool needs_mean = per == Per::call && row.unmeasured != 0 && row.finished != 0;
    const double time = needs_mean ? to_double(mean_of(row)) : value;
    return {row.count(), time, time * spread_.of(row), row.unknown != 0};
  }

  /// The total over all rows. Its error comes from the `repeated` rows alone: new work is not noise, however much its
  /// calls vary.
  [[nodiscard]] Measure total(const std::vector<const FlatRow*>& repeated) const {
    const double value = (is_amount_ && !metric_ ? 0 : to_double(flat.totals[metric_.value_or(0)])) / divisor;
    double repeated_value = 0;
    uint64_t repeated_events = 0;
    for (const FlatRow* row : repeated) {
      repeated_value += to_double(values_of(*row).self) / divisor;
      if (events_) repeated_events += static_cast<uint64_t>(row->amounts[*events_ - 1].self);
    }
    uint64_t count = 0;
    for (const FlatRow& row : flat.rows) count += row.count();
    if (events_ && run_.scope.event != 0) count = static_cast<uint64_t>(flat.totals[*events_]);
    count = std::max<uint64_t>(count, 1);
    if (is_amount_) return {count, value, varies_by_chance_ ? counting_error(repeated_value, repeated_events) : 0};
    // Chance decides where a sample falls, but a thread's number of samples is right to within one.
    if (run_.scope.event != 0)
      return {count, value,
              value * std::sqrt(to_double(run_.scope.tracks.size())) / to_double(draws(count, flat.totals[0]))};
    return {count, value, repeated_value * spread_.of_sum(repeated), flat.unknown != 0};
  }

  [[nodiscard]] MetricValues values_of(const FlatRow& row) const {
    if (!is_amount_) return {row.self, row.inclusive};
    return metric_ ? row.amounts[*metric_ - 1] : MetricValues();
  }

  /// The metric's value in zones that neither have one of these names nor are inside a zone that has.
  [[nodiscard]] double value_outside(const std::set<NameId>& names) const {
    if (is_amount_ && !metric_) return 0;
    double sum = 0;
    Reader reader(*run_.capture);
    visit_paths(reader, *run_.snapshot, run_.scope, {}, [&](TrackIndex, const PathTable& table) {
      const std::vector<int64_t> self = self_values(dictionary_, table, flat.metrics[metric_.value_or(0)].name);
      std::vector<bool> is_inside(table.rows.size());
      for (size_t index = 1; index < table.rows.size(); ++index) {
        const PathRow& row = table.rows[index];
        is_inside[index] = is_inside[row.parent] || names.contains(dictionary_.label(row.label).name);
        if (!is_inside[index]) sum += to_double(self[index]);
      }
    });
    return sum / divisor;
  }

  static double calls_of(const FlatRow& row) { return to_double(std::max<uint64_t>(row.count(), 1)); }

  FlatTable flat;
  Coverage coverage;
  double divisor = 1;

 private:
  static double counting_error(double value, uint64_t count) {
    return count != 0 ? value / std::sqrt(to_double(count)) : 0;
  }

  /// How many samples were really taken. In folded stacks a line counts as one, and its weight is that number.
  [[nodiscard]] uint64_t draws(uint64_t samples, int64_t weight) const {
    if (dictionary_.text(run_.scope.event) != kSamplesMetric) return samples;
    return std::max(samples, static_cast<uint64_t>(std::max<int64_t>(weight, 0) / parts_in(unit())));
  }

  [[nodiscard]] std::vector<std::string> amount_names() const {
    std::vector<std::string> names;
    for (const Metric& metric : std::span(flat.metrics).subspan(1)) names.push_back(dictionary_.text(metric.name));
    return names;
  }

  /// The index in `flat.metrics` of the amount with this name.
  [[nodiscard]] std::optional<size_t> column_of(std::string_view name) const {
    const std::vector<std::string> names = amount_names();
    const auto found = std::ranges::find(names, name);
    return found != names.end() ? std::optional<size_t>(found - names.begin() + 1) : std::nullopt;
  }

  const Run& run_;
  const Dictionary& dictionary_;
  const char* title_;
  Spread spread_;
  bool is_amount_ = false;
  bool varies_by_chance_ = false;  // as waits do, unlike allocations
  std::optional<size_t> metric_;   // the amount's column
  std::optional<size_t> events_;   // the column that counts the waits or allocations behind the amount
};

/// One name's rows on the two sides. Either may be null.
struct RowPair {
  const FlatRow* before = nullptr;
  const FlatRow* after = nullptr;
};

/// How much the new side spends outside all shared names, beyond what renamed zones of the old side explain. `scale`
/// converts the new side's values to the old side's amount of work.
double new_work_of(const Side& before, const Side& after, const std::map<std::string_view, RowPair>& pairs,
                   double scale) {
  std::set<NameId> old_shared;
  std::set<NameId> new_shared;
  std::vector<const FlatRow*> gone;
  for (const auto& [name, pair] : pairs) {
    if (pair.after == nullptr) gone.push_back(pair.before);
    if (pair.before == nullptr || pair.after == nullptr) continue;
    old_shared.insert(pair.before->name);
    new_shared.insert(pair.after->name);
  }
  if (new_shared.size() == after.flat.rows.size()) return 0;
  const double added = after.value_outside(new_shared) * scale;
  if (gone.empty()) return added;
  // A renamed zone varies on both sides.
  return added - before.value_outside(old_shared) - kErrorsForProof * std::numbers::sqrt2 * before.total(gone).error;
}

/// New hitches widen the new side's spread by about as much as they add, and so would excuse themselves. The new side
/// is therefore allowed twice the old side's spread, or what a busy machine may add to a steady program.
void limit_new_spread(Difference& times) {
  constexpr double kMachineNoise = 0.1;
  const double fewer_calls = std::max(to_double(times.before.count) / to_double(times.after.count), 1.0);
  const double allowed = std::max(2 * times.before.error * std::sqrt(fewer_calls), kMachineNoise * times.before.value);
  times.after.error = std::min(times.after.error, allowed);
}

Difference total_of(const Side& before, const Side& after, const std::map<std::string_view, RowPair>& pairs, Per per) {
  std::vector<const FlatRow*> old_rows;
  std::vector<const FlatRow*> repeated_rows;
  // What the shared names cost on the old side, and what the new side's calls of them would have cost there.
  double old_cost = 0;
  double new_cost = 0;
  for (const auto& [name, pair] : pairs) {
    if (pair.before != nullptr) old_rows.push_back(pair.before);
    if (pair.before == nullptr || pair.after == nullptr) continue;
    repeated_rows.push_back(pair.after);
    old_cost += to_double(pair.before->self);
    new_cost += to_double(pair.before->self) / Side::calls_of(*pair.before) * Side::calls_of(*pair.after);
  }
  Difference total{std::string(kTotalName), {}, before.total(old_rows), after.total(repeated_rows)};
  const double scale = per == Per::call && new_cost > 0 ? old_cost / new_cost : 1;
  total.after.value *= scale;
  total.after.error *= scale;
  if (after.is_of_zone_times()) limit_new_spread(total);

  // However much the old names vary, chance explains no more of a rise than the part that is not new work.
  if (const double added = total.change() > 0 ? new_work_of(before, after, pairs, scale) : 0; added > 0) {
    const double most_error = std::max(total.change() - added, 0.0) / kErrorsForProof;
    if (std::hypot(total.before.error, total.after.error) > most_error) {
      total.before.error = 0;
      total.after.error = most_error;
    }
  }
  total.weight = total.change() / std::max(total.before.value, 1.0);
  return total;
}

}  // namespace

bool Difference::is_slower_by(double share) const {
  const double excess = after.value - before.value * (1 + share);
  return is_in_both() && weight >= kLeastWeight &&
         excess > kErrorsForProof * std::hypot(after.error, before.error * (1 + share));
}

Result<Comparison> compare(const Run& before, const Run& after, Per per, const OnProgress& on_progress,
                           std::string metric) {
  if (kind_of(before) != kind_of(after))
    return Error{"the old side has " + kind_of(before) + ", and the new one " + kind_of(after)};
  Side old_side(before, "the old side");
  Side new_side(after, "the new side");
  Status status = old_side.read(per, part_of(on_progress, 0, 0.5));
  if (status.ok()) status = new_side.read(per, part_of(on_progress, 0.5, 1));
  if (status.ok() && metric.empty()) metric = old_side.usual_metric();
  if (status.ok()) status = old_side.choose_metric(metric);
  if (status.ok()) status = new_side.choose_metric(metric);
  if (!status.ok()) return status.error();

  // Weights with fractions are counted in a finer unit, which only one side may have.
  const std::string unit = std::max(old_side.unit(), new_side.unit(), [](const auto& left, const auto& right) {
    return std::pair(parts_in(left), left.size()) < std::pair(parts_in(right), right.size());
  });
  for (Side* side : {&old_side, &new_side})
    side->divisor *= to_double(parts_in(side->unit())) / to_double(parts_in(unit));

  const NameMatching names(before.capture->dictionary, after.capture->dictionary, after.scope.event != 0);
  std::map<std::string_view, RowPair> pairs;
  for (const FlatRow& row : old_side.flat.rows) pairs[names.old_name(row.name)].before = &row;
  for (const FlatRow& row : new_side.flat.rows) pairs[names.new_name(row.name)].after = &row;
  if (std::ranges::none_of(pairs, [](const auto& each) { return each.second.before && each.second.after; }))
    return Error{"the two have no zone name in common, so there is nothing to compare"};

  Comparison comparison{.total = total_of(old_side, new_side, pairs, per), .metric = std::move(metric), .unit = unit};
  // An amount is recorded by the program, whether or not its thread is observed.
  if (comparison.metric.empty())
    std::tie(comparison.old_coverage, comparison.new_coverage) = std::tie(old_side.coverage, new_side.coverage);
  for (const auto& [name, pair] : pairs) {
    Difference row{std::string(name)};
    if (pair.before != nullptr) row.before = old_side.measure(*pair.before, per);
    if (pair.after != nullptr) row.after = new_side.measure(*pair.after, per);
    if (pair.after != nullptr) row.id = pair.after->name;
    if (row.is_in_both() && new_side.is_of_zone_times()) limit_new_spread(row);
    const uint64_t calls = row.before.count != 0 ? row.before.count : row.after.count;
    row.weight =
        row.change() * (per == Per::call ? to_double(calls) : 1) / std::max(comparison.total.before.value, 1.0);
    if (calls != 0) comparison.rows.push_back(std::move(row));
  }
  std::ranges::stable_sort(comparison.rows, std::greater(), [](const Difference& row) { return std::abs(row.weight); });
  return comparison;
}

std::string caution_about(const Run& before, const Run& after, Per per) {
  const auto length_of = [](const Run& run) {
    return run.scope.call ? run.scope.call->end - run.scope.call->begin
                          : run.scope.range.overlap(run.snapshot->begin, run.snapshot->end);
  };
  const Nanos old_length = length_of(before);
  const Nanos new_length = length_of(after);
  if (per != Per::total || std::max(old_length, new_length) / 2 <= std::min(old_length, new_length)) return {};
  return "the two sides last " + format_time(old_length) + " and " + format_time(new_length) +
         "; if they did different amounts of work, compare per call or per frame";
}

Result<TreeDifference> compare_trees(const Run& before, const Run& after, Per per, bool is_bottom_up,
                                     const OnProgress& on_progress) {
  std::array<CallTree, 2> trees;
  std::array<double, 2> divisors{};
  for (size_t side = 0; side < trees.size(); ++side) {
    const Run& run = side == 0 ? before : after;
    Result<double> divisor = divisor_of(run, per);
    if (!divisor.ok()) return divisor.error();
    Reader reader(*run.capture);
    std::optional<CallTree> tree = call_tree(reader, *run.snapshot, run.scope, {is_bottom_up},
                                             part_of(on_progress, side == 0 ? 0 : 0.5, side == 0 ? 0.5 : 1));
    if (!tree) return cancelled();
    trees[side] = std::move(*tree);
    divisors[side] = *divisor;
  }
  const auto value_of = [&](size_t side, uint32_t index) {
    const TreeNode& node = trees[side].nodes[index];
    return static_cast<double>(node.total) /
           (per == Per::call ? static_cast<double>(std::max<uint64_t>(node.count, 1)) : divisors[side]);
  };

  const NameMatching names(before.capture->dictionary, after.capture->dictionary, after.scope.event != 0);
  std::map<std::pair<uint32_t, std::string_view>, uint32_t> old_indices;
  for (uint32_t index = 1; index < trees[0].nodes.size(); ++index)
    old_indices[{trees[0].nodes[index].parent, names.old_name(trees[0].nodes[index].key)}] = index;
  std::vector<std::optional<uint32_t>> twins{0};
  std::vector<std::pair<double, double>> values{{value_of(0, 0), value_of(1, 0)}};
  for (uint32_t index = 1; index < trees[1].nodes.size(); ++index) {
    const TreeNode& node = trees[1].nodes[index];
    const std::optional<uint32_t> parent = twins[node.parent];
    const auto twin = parent ? old_indices.find({*parent, names.new_name(node.key)}) : old_indices.end();
    const bool is_unknown = parent ? trees[0].nodes[*parent].is_cut : std::isnan(values[node.parent].first);
    twins.push_back(twin != old_indices.end() ? std::optional(twin->second) : std::nullopt);
    values.emplace_back(twins.back() ? value_of(0, twin->second) : is_unknown ? NAN : 0, value_of(1, index));
  }
  return TreeDifference{std::move(trees[1]), std::move(values)};
}

}  // namespace kymo::analysis

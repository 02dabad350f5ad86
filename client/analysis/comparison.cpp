#include "client/analysis/comparison.hpp"

#include <cmath>
#include <map>

#include "client/analysis/flat_table.hpp"
#include "client/analysis/frame_report.hpp"
#include "client/analysis/statistics.hpp"
#include "client/analysis/units.hpp"
#include "client/capture/text.hpp"

namespace kymo {
namespace {

constexpr double kErrorsForProof = 3;
constexpr double kLeastWeight = 0.01;
constexpr int kSlices = 8;

Range range_of(const Run& run) {
  const Range range = run.scope.extent();
  return {std::max(range.from, run.snapshot->begin), std::min(range.to, run.snapshot->end + 1)};
}

/// What a total is divided by.
Result<double> divisor_of(const Run& run, Per per) {
  if (per == Per::call && run.scope.event != 0) return Error{"samples do not tell how often a function was called"};
  if (per != Per::frame) return 1.0;
  const std::vector<uint32_t> series = frame_series(*run.snapshot);
  Reader reader(*run.capture);
  const Scope timed{.range = range_of(run), .area = run.scope.area};
  const uint64_t count = series.empty() ? 0 : frame_report(reader, *run.snapshot, series[0], timed, 0)->lengths.count;
  if (count == 0) return Error{"both sides need frames for a comparison per frame"};
  return static_cast<double>(count);
}

/// The standard error of a name's mean length, as a share of it.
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
      for (const FlatRow& row : flat->rows) {
        if (row.finished != 0) means_[row.name].add_finished(mean_of(row));
      }
    }
    return true;
  }

  double of(const NameRow& row) { return std::max(error_of(row), error_of(means_[row.name])); }

 private:
  static double error_of(const NameRow& row) {
    if (row.finished < 2 || row.sum == 0) return 0;
    const auto count = static_cast<double>(row.finished);
    return static_cast<double>(deviation_of(row)) / std::sqrt(count - 1) / (static_cast<double>(row.sum) / count);
  }

  NameTable means_;
};

}  // namespace

bool Difference::is_slower_by(double share) const {
  const double excess = after.value - before.value * (1 + share);
  return is_in_both() && weight >= kLeastWeight &&
         excess > kErrorsForProof * std::hypot(after.error, before.error * (1 + share));
}

bool Difference::may_be_slower_by(double share) const {
  return is_in_both() && weight >= kLeastWeight && after.value > before.value * (1 + share) && !is_slower_by(share);
}

Result<std::vector<Difference>> compare(const Run& before, const Run& after, Per per, const OnProgress& on_progress) {
  const auto kind_of = [](const Run& run) {
    return run.scope.event != 0 ? "samples of " + printable(run.capture->dictionary.text(run.scope.event)) : "zones";
  };
  if (kind_of(before) != kind_of(after))
    return Error{"the old side has " + kind_of(before) + ", and the new one " + kind_of(after)};
  std::map<std::string, Difference> by_name;
  double old_time = 0;  // divided as the values are, but not by calls
  for (const bool is_new : {false, true}) {
    const Run& run = is_new ? after : before;
    const OnProgress on_side = part_of(on_progress, is_new ? 0.5 : 0, is_new ? 1 : 0.5);
    Result<double> divisor = divisor_of(run, per);
    if (!divisor.ok()) return divisor.error();
    Reader reader(*run.capture);
    const std::optional<FlatTable> flat =
        flat_table(reader, *run.snapshot, run.scope, Grouping::name, part_of(on_side, 0, 0.5));
    Spread spread;
    if (!flat || !spread.measure(reader, run, part_of(on_side, 0.5, 1))) return cancelled();
    if (flat->rows.empty()) return Error{std::string(is_new ? "the new" : "the old") + " side has no " + kind_of(run)};
    if (!is_new) old_time = static_cast<double>(flat->totals[0]) / *divisor;
    for (const FlatRow& row : flat->rows) {
      Difference& difference = by_name[reader.dictionary().text(row.name)];
      const double value = static_cast<double>(row.inclusive) /
                           (per == Per::call ? static_cast<double>(std::max<uint64_t>(row.count(), 1)) : *divisor);
      // How many samples fall to a function is a matter of chance, by the square root of their number.
      const auto samples = static_cast<uint64_t>(row.samples().inclusive);
      (is_new ? difference.after : difference.before) =
          run.scope.event != 0 ? Measure{samples, value, value / std::sqrt(static_cast<double>(samples))}
                               : Measure{row.count(), value, value * spread.of(row)};
      if (is_new) difference.id = row.name;
    }
  }

  std::vector<Difference> rows;
  rows.reserve(by_name.size());
  for (auto& [name, difference] : by_name) {
    const uint64_t calls = difference.before.count != 0 ? difference.before.count : difference.after.count;
    difference.name = name;
    difference.weight =
        difference.change() * (per == Per::call ? static_cast<double>(calls) : 1) / std::max(old_time, 1.0);
    rows.push_back(std::move(difference));
  }
  if (std::none_of(rows.begin(), rows.end(), [](const Difference& row) { return row.is_in_both(); }))
    return Error{"the two have no zone name in common, so there is nothing to compare"};
  std::stable_sort(rows.begin(), rows.end(), [](const Difference& left, const Difference& right) {
    return std::abs(left.weight) > std::abs(right.weight);
  });
  return rows;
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
  const auto value_of = [&](size_t side, uint32_t place) {
    const TreeNode& node = trees[side].nodes[place];
    return static_cast<double>(node.total) /
           (per == Per::call ? static_cast<double>(std::max<uint64_t>(node.count, 1)) : divisors[side]);
  };

  std::map<std::pair<uint32_t, std::string_view>, uint32_t> old_places;
  for (uint32_t place = 1; place < trees[0].nodes.size(); ++place)
    old_places[{trees[0].nodes[place].parent, before.capture->dictionary.text(trees[0].nodes[place].key)}] = place;
  std::vector<std::optional<uint32_t>> twins{0};
  std::vector<std::pair<double, double>> values{{value_of(0, 0), value_of(1, 0)}};
  for (uint32_t place = 1; place < trees[1].nodes.size(); ++place) {
    const TreeNode& node = trees[1].nodes[place];
    const std::optional<uint32_t> parent = twins[node.parent];
    const auto twin = parent ? old_places.find({*parent, after.capture->dictionary.text(node.key)}) : old_places.end();
    const bool is_unknown = parent ? trees[0].nodes[*parent].is_cut : std::isnan(values[node.parent].first);
    twins.push_back(twin != old_places.end() ? std::optional(twin->second) : std::nullopt);
    values.emplace_back(twins.back() ? value_of(0, twin->second) : is_unknown ? NAN : 0, value_of(1, place));
  }
  return TreeDifference{std::move(trees[1]), std::move(values)};
}

}  // namespace kymo

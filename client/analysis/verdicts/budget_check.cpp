// Holds a capture to a budget.
#include "client/analysis/reports/memory.hpp"
#include "client/analysis/scan/zone_scan.hpp"
#include "client/analysis/search/nearest_names.hpp"
#include "client/analysis/units.hpp"
#include "client/analysis/verdicts/budget.hpp"
#include "client/analysis/verdicts/lengths.hpp"
#include "client/capture/model/text.hpp"

namespace kymo::analysis {
namespace {

class BudgetLineCheck {
 public:
  BudgetLineCheck(const BudgetLine& line, const Run& run, OnProgress on_progress)
      : line_(line), run_(run), snapshot_(*run.snapshot), reader_(*run.capture), on_progress_(std::move(on_progress)) {}

  /// Sets the verdict's value, or its reason if there is none.
  Status measure(Verdict& verdict) {
    switch (line_.subject) {
      case BudgetLine::Subject::memory: return measure_memory(verdict);
      case BudgetLine::Subject::counter: return measure_counter(verdict);
      case BudgetLine::Subject::frames: return measure_frames(verdict);
      default: return measure_zones(verdict);
    }
  }

 private:
  using enum BudgetLine::Statistic;

  [[nodiscard]] Error no_such(const char* noun, const std::vector<std::string>& names) const {
    if (!line_.name || names.empty()) return {std::string("the capture has no ") + noun + "s"};
    return {std::string("no ") + noun + " is named '" + printable(*line_.name) + "'" +
            nearest_names(*line_.name, names)};
  }

  Status add_where(Scope& scope) {
    if (line_.where.empty()) return {};
    scope.where.push_back({.conditions = line_.where});
    return check_keys(reader_, snapshot_, line_.where, line_.subject == BudgetLine::Subject::span);
  }

  void take_lengths(const NamedLengths& lengths, uint64_t longer, Verdict& verdict) const {
    const NameRow& totals = lengths.totals;
    if (line_.statistic == count || line_.statistic == total) {
      verdict.after = line_.statistic == count ? to_double(totals.count()) : to_double(totals.inclusive);
    } else if (totals.finished == 0 && longer == 0) {
      verdict.reason = totals.count() == 0 ? "none is in that part of the capture" : "none has ended";
    } else if (line_.statistic == over) {
      verdict.after = to_double(longer) * (line_.unit == "%" ? 100 / to_double(totals.count()) : 1);
    } else if (totals.finished != 0) {
      verdict.after = line_.statistic == max    ? to_double(totals.max)
                      : line_.statistic == mean ? lengths.mean.value
                                                : lengths.percentiles[0].value;
    }
  }

  Status measure_zones(Verdict& verdict) {
    const bool is_of_spans = line_.subject == BudgetLine::Subject::span;
    Scope scope = is_of_spans ? scope_for(TrackKind::spans, snapshot_, run_.scope) : run_.scope;
    if (line_.subject == BudgetLine::Subject::gpu) {
      scope.tracks = Scope::on_gpu(snapshot_).tracks;
      if (scope.processes) narrow_to_processes(snapshot_, *scope.processes, scope);
    }
    const std::vector<std::string> spans = names_of(snapshot_, TrackKind::spans);
    if (is_of_spans && std::ranges::count(spans, *line_.name) == 0) return no_such("span", spans);
    const Result<NameId> name =
        is_of_spans ? run_.capture->dictionary.add_name(*line_.name)
                    : find_function(reader_, snapshot_, *line_.name, 0, {}, line_.subject == BudgetLine::Subject::gpu);
    if (!name.ok()) return name.error();
    if (Status status = add_where(scope); !status.ok()) return status;
    const auto all = lengths_by_name(reader_, snapshot_, scope, percents(), on_progress_, *name);
    if (!all) return cancelled();
    const NamedLengths lengths = all->empty() ? NamedLengths() : (*all)[0];

    // An unfinished zone is over a limit as soon as it has lasted longer.
    uint64_t longer = 0;
    Nanos longest = 0;
    const auto note = [&](TrackIndex, const FoundZone& zone, bool) {
      longer += zone.end - zone.begin > line_.threshold ? 1 : 0;
      longest = std::max(longest, zone.end - zone.begin);
    };
    const bool needs_calls = line_.statistic == over || (line_.statistic == max && lengths.totals.unfinished != 0);
    if (needs_calls && !visit_calls(reader_, snapshot_, scope, *name, on_progress_, note)) return cancelled();
    take_lengths(lengths, line_.statistic == over ? longer : 0, verdict);
    if (line_.statistic == max && to_double(longest) > line_.limit)
      std::tie(verdict.after, verdict.reason) = std::pair(to_double(longest), "");
    return {};
  }

  Status measure_frames(Verdict& verdict) {
    std::vector<std::string> names;
    std::optional<NameId> name;
    for (const SeriesIndex series : frame_series(snapshot_)) {
      const NameId own = snapshot_.series[series]->name;
      names.push_back(reader_.dictionary().text(own));
      if (names.back() == line_.name.value_or(names[0])) name = own;
    }
    if (!name) return no_such("frame", names);
    if (!line_.name && std::ranges::count(names, names[0]) != std::ssize(names))
      return Error{"the capture has frames of several names, so the line must name one" + nearest_names("", names)};
    Scope scope = run_.scope;
    if (Status status = add_where(scope); !status.ok()) return status;
    const auto all = lengths_of_frames(reader_, snapshot_, scope, percents(), on_progress_);
    if (!all) return cancelled();
    uint64_t longer = 0;
    for (const SeriesIndex series : frame_series(snapshot_)) {
      if (snapshot_.series[series]->name == *name && scope.has_process(snapshot_.series[series]->process) &&
          line_.statistic == over)
        visit_frames(reader_, snapshot_, series, scope, {},
                     [&](Nanos begin, Nanos end) { longer += end - begin > line_.threshold ? 1 : 0; });
    }
    const auto own = std::ranges::find(*all, *name, [](const NamedLengths& each) { return each.totals.name; });
    take_lengths(own != all->end() ? *own : NamedLengths(), longer, verdict);
    return {};
  }

  /// Without a name, leaks are those of all pools, and the peak is that of the greatest.
  Status measure_memory(Verdict& verdict) {
    if (const char* advice = advice_on_memory(snapshot_)) return Error{advice};
    const std::optional<MemoryReport> report = memory_report(reader_, snapshot_, run_.scope, {}, on_progress_);
    if (!report) return cancelled();
    const Report& pools = report->pools;
    const auto column =
        std::ranges::find(pools.keys, std::string_view(line_.statistic == peak ? "peak_bytes" : "live_bytes")) -
        pools.keys.begin();
    std::vector<std::string> names;
    for (size_t row = 0; row < pools.rows.size(); ++row) {
      names.push_back(pools.rows[row].texts[0].second);
      if (line_.name && names.back() != *line_.name) continue;
      const double bytes = pools.table.rows[row].values[static_cast<size_t>(column)];
      verdict.after =
          line_.statistic == peak ? std::max(verdict.after.value_or(0), bytes) : verdict.after.value_or(0) + bytes;
    }
    if (!verdict.after) return no_such("pool", names);
    const auto has_exited = [](const Stream& stream) {
      return stream.process == kNoProcess || stream.ending == Ending::exited;
    };
    if (line_.statistic == leaks && *verdict.after > line_.limit && !std::ranges::all_of(snapshot_.streams, has_exited))
      verdict.reason = "the program did not exit in the capture, so it may yet free them";
    return {};
  }

  Status measure_counter(Verdict& verdict) {
    std::vector<std::string> names;
    for (const auto& series : snapshot_.series) {
      if (series->kind != SeriesKind::counter && series->kind != SeriesKind::chart) continue;
      if (names.emplace_back(reader_.dictionary().text(series->name)) != *line_.name ||
          !run_.scope.has_process(series->process))
        continue;
      verdict.unit = reader_.dictionary().text(series->unit);
      const Range range = run_.scope.range;
      for (const std::optional<Point>& point :
           {point_at(reader_, *series, range.from), greatest_point(reader_, *series, range)}) {
        if (point) verdict.after = std::max(verdict.after.value_or(point->value()), point->value());
      }
    }
    if (std::ranges::count(names, *line_.name) == 0) return no_such("counter", names);
    if (!verdict.after) verdict.reason = "it has no value in that part of the capture";
    return {};
  }

  [[nodiscard]] std::span<const double> percents() const {
    return {&line_.percent, line_.statistic == percentile ? 1U : 0U};
  }

  const BudgetLine& line_;
  const Run& run_;
  const Snapshot& snapshot_;
  Reader reader_;
  OnProgress on_progress_;
};

}  // namespace

Result<Verdicts> check_budget(std::span<const BudgetLine> budget, const Run& run, const OnProgress& on_progress) {
  const Summary summary = summarize(*run.capture, *run.snapshot);
  Verdicts verdicts{.is_budget = true};
  for (const BudgetLine& line : budget) {
    const double done = to_double(verdicts.rows.size()) / to_double(budget.size());
    const std::string conditions =
        line.where.empty() ? "" : (line.name ? " where " : "where ") + spelling_of(line.where);
    Verdict verdict{.kind = std::string(kBudgetSubjects[static_cast<size_t>(line.subject)]),
                    .name = line.name.value_or("") + conditions,
                    .statistic = line.statistic == BudgetLine::Statistic::over
                                     ? (line.unit == "%" ? "share " : "count ") + line.statistic_text
                                     : line.statistic_text,
                    .unit = line.unit,
                    .limit = line.limit};
    const Status status =
        BudgetLineCheck(line, run, part_of(on_progress, done, done + 1 / to_double(budget.size()))).measure(verdict);
    if (!status.ok())
      return status.error().is_cancellation ? status.error() : Error{line.place + ": " + status.error().message};
    const bool is_over = verdict.after > verdict.limit;
    // What is missing cannot bring a greatest value or a sum back under its limit, but may take anything over it.
    if (!is_over && verdict.reason.empty() && (!summary.complete || summary.lost_events != 0))
      verdict.reason = summary.complete ? "the capture has lost events" : "the capture is cut short";
    verdict.outcome = !verdict.reason.empty() ? Outcome::unclear : is_over ? Outcome::failed : Outcome::passed;
    verdicts.rows.push_back(std::move(verdict));
  }
  return verdicts;
}

}  // namespace kymo::analysis

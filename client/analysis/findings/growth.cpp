// The check for zones that grow. The index's totals by call path give the suspects. Some of each suspect's early and
// late calls are then read, to compare their median CPU times, which a busy machine does not inflate.
#include <fmt/core.h>

#include <cmath>
#include <map>

#include "client/analysis/findings/slices.hpp"
#include "client/analysis/gate.hpp"
#include "client/analysis/search/function_scan.hpp"
#include "client/analysis/units.hpp"
#include "client/analysis/waits/scheduling.hpp"

namespace kymo::analysis::checks {
namespace {

constexpr uint64_t kLeastCallsInSlice = 3;
constexpr size_t kLeastTrendSlices = 6;
constexpr double kLeastRisingPairs = 0.85;  // of all pairs of slices
constexpr double kLeastGrowth = 1.5;
constexpr double kLeastSharedGrowth = 2;     // where nearly all zones slow down, as they do on a hot or shared core
constexpr double kLeastGrowthShare = 0.001;  // of the time, that the late calls' added length takes
constexpr size_t kMostGrowthSuspects = 32;

using CallsNode = SlicedPaths<SliceCalls>::Node;

/// How a statistic of one path's calls changes from its first two slices to its last two.
struct Trend {
  double early = 0;
  double late = 0;
  bool is_steady = false;
};

/// A path that has enough calls in enough slices.
struct TrendPath {
  uint32_t node = 0;
  Range early;
  Range late;
  double late_calls = 0;
  Trend shortest;
  Trend mean;
  std::optional<double> added_per_call;  // once its own calls have been read, unless it is its suspect's first path
};

Trend trend_of(const std::vector<double>& values) {
  const size_t count = values.size();
  double rising = 0;
  for (size_t later = 1; later < count; ++later) {
    for (size_t earlier = 0; earlier < later; ++earlier) rising += values[later] > values[earlier] ? 1 : 0;
  }
  return {std::max((values[0] + values[1]) / 2, 1.0), (values[count - 2] + values[count - 1]) / 2,
          rising >= kLeastRisingPairs * to_double(count * (count - 1)) / 2};
}

std::optional<TrendPath> trend_path(Range range, uint32_t index, const CallsNode& node) {
  std::vector<size_t> used;
  std::vector<double> shortest;
  std::vector<double> means;
  for (size_t slice = 0; slice < kSlices; ++slice) {
    const SliceCalls& calls = node.slices[slice];
    if (calls.count < kLeastCallsInSlice) continue;
    used.push_back(slice);
    shortest.push_back(to_double(calls.min));
    means.push_back(calls.sum / to_double(calls.count));
  }
  if (used.size() < kLeastTrendSlices) return std::nullopt;
  const size_t before_last = used[used.size() - 2];
  return TrendPath{index,
                   slices_of(range, used[0], used[1]),
                   slices_of(range, before_last, used.back()),
                   to_double(node.slices[before_last].count + node.slices[used.back()].count),
                   trend_of(shortest),
                   trend_of(means)};
}

/// Some calls of one path.
struct CallSample {
  std::vector<std::pair<TrackIndex, FoundZone>> calls;
  std::vector<double> lengths;
  std::vector<double> cpu_times;  // of those whose scheduling is known

  [[nodiscard]] bool knows_cpu_time() const { return 2 * cpu_times.size() > lengths.size(); }
};

/// The paths of one name that seem to grow, and what the calls of the first of them show.
struct GrowthSuspect {
  std::vector<TrendPath> paths;
  bool has_more_paths = false;  // which were not read
  double suspected_time = 0;
  CallSample early;
  CallSample late;
  bool is_work = false;  // the CPU time has grown, and the two medians are of that
  double early_median = 0;
  double late_median = 0;

  [[nodiscard]] double added_by(const TrendPath& path) const {
    return path.added_per_call.value_or(late_median - early_median) * path.late_calls;
  }
};

class GrowthCheck {
 public:
  explicit GrowthCheck(Context& context) : context_(context), sliced_(slice_calls(context)) {}

  void run() {
    std::vector<TrendPath> paths;
    std::vector<double> factors;
    for (uint32_t index = 1; index < sliced_.paths.nodes.size(); ++index) {
      if (const std::optional<TrendPath> path = trend_path(context_.range, index, sliced_.paths.nodes[index])) {
        paths.push_back(*path);
        factors.push_back(path->shortest.late / path->shortest.early);
      }
    }
    if (paths.empty()) return context_.skip(FindingKind::growth, "no zone is called often enough to show a trend");
    if (!sliced_.is_whole)
      context_.result.notes.emplace_back("The capture is large, so only a part of its zones was checked for growth.");
    least_factor_ = std::clamp(kLeastGrowth * quantile_of(factors, 0.25), kLeastGrowth, kLeastSharedGrowth);

    std::vector<GrowthSuspect> growing;
    for (GrowthSuspect& suspect : suspects_among(paths)) {
      if (!context_.go_on(0.9)) return;
      if (!confirm(suspect)) continue;
      confirm_other_paths(suspect);
      growing.push_back(std::move(suspect));
    }
    for (const GrowthSuspect& each : growing) {
      const auto explains = [&](const GrowthSuspect& callee) { return is_explained_by(each, callee); };
      if (std::none_of(growing.begin(), growing.end(), explains)) context_.result.list.push_back(describe(each));
    }
  }

 private:
  /// The time that the path's late calls seem to have gained, or 0. The shortest call shows growth through any noise.
  /// The mean shows it where some calls stay short.
  [[nodiscard]] double suspected_time(const TrendPath& path) const {
    for (const Trend& trend : {path.shortest, path.mean}) {
      if (trend.is_steady && trend.late >= least_factor_ * trend.early)
        return (trend.late - trend.early) * path.late_calls;
    }
    return 0;
  }

  [[nodiscard]] std::vector<GrowthSuspect> suspects_among(const std::vector<TrendPath>& paths) const {
    std::map<NameId, GrowthSuspect> by_name;
    for (const TrendPath& path : paths) {
      if (suspected_time(path) == 0) continue;
      GrowthSuspect& suspect = by_name[sliced_.paths.nodes[path.node].name];
      suspect.paths.push_back(path);
      suspect.suspected_time += suspected_time(path);
    }
    std::vector<GrowthSuspect> suspects;
    for (auto& [name, suspect] : by_name) {
      keep_top(suspect.paths, SIZE_MAX,
               [&](const TrendPath& path) { return std::pair(path.shortest.is_steady, suspected_time(path)); });
      suspects.push_back(std::move(suspect));
    }
    keep_top(suspects, kMostGrowthSuspects, [](const GrowthSuspect& each) { return each.suspected_time; });
    return suspects;
  }

  /// The zones of a leaf that end in the window, and are at the end of the path.
  [[nodiscard]] std::vector<FoundZone> calls_in(const ZoneLeaf& leaf, std::span<const NameId> path,
                                                Range window) const {
    std::vector<FoundZone> calls;
    // Under a chosen function, paths start at that function, which may be at any depth.
    const size_t rows = context_.scope.function ? leaf.rows.size() : std::min(leaf.rows.size(), path.size());
    for (auto depth = static_cast<uint32_t>(path.size() - 1); depth < rows; ++depth) {
      for (const Zone& zone : touching(leaf.rows[depth], window)) {
        size_t same = 0;
        for (const Zone* each = &zone; context_.dictionary.label(each->label).name == path[path.size() - 1 - same];) {
          if (++same == path.size()) break;
          each = &leaf.rows[depth - same][each->parent];
        }
        if (same == path.size() && !zone.continues && !zone.unfinished && window.overlaps(zone.end, zone.end))
          calls.push_back({depth, zone.label, zone.begin, zone.end});
      }
    }
    return calls;
  }

  CallSample sample_calls(std::span<const NameId> path, Range window) {
    constexpr size_t kMostLeaves = 80;
    constexpr size_t kLeavesOfPart = 2;
    constexpr size_t kCallsOfLeaf = 16;
    Scope running{.area = context_.scope.area, .where = context_.scope.where};
    running.state = context_.dictionary.find_name(name_of_state(RunState::running));
    const Gates::Tracks gate_tracks(context_.snapshot, context_.dictionary, running);
    const bool has_schedules = running.state && precision_of(context_.snapshot) == Precision::exact;
    if (!has_schedules) running.state.reset();

    CallSample sample;
    size_t leaves = 0;
    for (size_t index = 0; index < sliced_.tracks.size() && leaves < kMostLeaves; ++index) {
      const Track& track = context_.track(sliced_.tracks[index]);
      Gates gates(context_.reader, context_.snapshot, track, running, gate_tracks);
      uint64_t last_leaf = 0;
      // The calls come from all over the window, since they grow within it too.
      for (size_t slice = 0; slice < kSlices; ++slice) {
        const Range part = slices_of(window, slice, slice);
        size_t tried = 0;
        visit_leaves_in(context_.reader, track.roots, part, path, [&](const NodeRef& ref, const ZoneLeaf& leaf) {
          if (std::exchange(last_leaf, ref.extent.offset) != ref.extent.offset) ++leaves;
          const std::vector<FoundZone> calls = calls_in(leaf, path, part);
          for (size_t each = 0; each < calls.size(); each += calls.size() / kCallsOfLeaf + 1) {
            const FoundZone& call = calls[each];
            if (!gates.counts(call.begin, call.end, window)) continue;
            sample.calls.emplace_back(sliced_.tracks[index], call);
            sample.lengths.push_back(to_double(call.end - call.begin));
            if (has_schedules && gates.unknown_in(call.begin, call.end) == 0)
              sample.cpu_times.push_back(to_double(gates.time_in(call.begin, call.end)));
          }
          return ++tried < kLeavesOfPart;
        });
      }
    }
    return sample;
  }

  /// How long the busiest threads waited for a core, as a share of the window.
  double starved_share(Range window) {
    constexpr size_t kMostThreads = 128;
    std::vector<TrackIndex> threads = context_.threads;
    std::erase_if(threads, [&](TrackIndex each) { return !context_.has_exact_schedule(each); });
    keep_top(threads, kMostThreads,
             [&](TrackIndex each) { return context_.track(context_.track(each).schedule).zones; });
    double time = 0;
    for (const TrackIndex each : threads)
      time += to_double(states_of(context_.reader, context_.snapshot, each, window).runnable);
    return time / to_double(window.to - window.from);
  }

  [[nodiscard]] static double added_share(const GrowthSuspect& suspect) {
    double share = 0;
    for (const TrendPath& path : suspect.paths)
      share += suspect.added_by(path) / to_double(path.late.to - path.late.from);
    return share;
  }

  /// Noise makes suspects of a name's other paths too. Keeps those whose own median call has grown, by the clock by
  /// which the first path's has, and as many as can be read quickly.
  void confirm_other_paths(GrowthSuspect& suspect) {
    constexpr size_t kMostPaths = 12;
    suspect.has_more_paths = suspect.paths.size() > kMostPaths;
    suspect.paths.resize(std::min(suspect.paths.size(), kMostPaths));
    const auto median_in = [&](const TrendPath& path, Range window) {
      const CallSample sample = sample_calls(sliced_.paths.path_of(path.node), window);
      const std::vector<double>& times = suspect.is_work ? sample.cpu_times : sample.lengths;
      return times.size() >= kLeastCallsInSlice ? median_of(times) : NAN;
    };
    std::vector<TrendPath> confirmed{suspect.paths[0]};
    for (TrendPath path : std::span(suspect.paths).subspan(1)) {
      const double early = median_in(path, path.early);
      const double late = median_in(path, path.late);
      path.added_per_call = late - early;
      if (late >= least_factor_ * early) confirmed.push_back(path);
    }
    suspect.paths = std::move(confirmed);
  }

  bool confirm(GrowthSuspect& suspect) {
    const TrendPath& first = suspect.paths[0];
    const std::vector<NameId> path = sliced_.paths.path_of(first.node);
    suspect.early = sample_calls(path, first.early);
    suspect.late = sample_calls(path, first.late);
    if (std::min(suspect.early.calls.size(), suspect.late.calls.size()) < kLeastCallsInSlice) return false;
    const auto grows = [&](const std::vector<double>& early, const std::vector<double>& late) {
      suspect.early_median = std::max(median_of(early), 1.0);
      suspect.late_median = median_of(late);
      // Where only a part of the calls was counted, their share of the time is unknown.
      return suspect.late_median >= least_factor_ * suspect.early_median &&
             (added_share(suspect) >= kLeastGrowthShare || !sliced_.is_whole);
    };
    suspect.is_work = suspect.early.knows_cpu_time() && suspect.late.knows_cpu_time() &&
                      grows(suspect.early.cpu_times, suspect.late.cpu_times);
    return suspect.is_work || (grows(suspect.early.lengths, suspect.late.lengths) &&
                               starved_share(first.late) - starved_share(first.early) < added_share(suspect) / 2);
  }

  /// Whether the growth of `callee` is at least half that of `caller`, so that only the callee need be listed.
  [[nodiscard]] bool is_explained_by(const GrowthSuspect& caller, const GrowthSuspect& callee) const {
    if (&caller == &callee) return false;
    double added = 0;
    for (const TrendPath& path : callee.paths) {
      uint32_t above = path.node;
      while (above > caller.paths[0].node) above = sliced_.paths.nodes[above].parent;
      if (above == caller.paths[0].node) added += callee.added_by(path);
    }
    return 2 * added >= caller.added_by(caller.paths[0]);
  }

  FindingPlace typical_call(const char* label, const CallSample& sample) {
    const auto index = std::find(sample.lengths.begin(), sample.lengths.end(), median_of(sample.lengths));
    const auto& [track, zone] = sample.calls[static_cast<size_t>(index - sample.lengths.begin())];
    return context_.place_of(label, track, zone);
  }

  Finding describe(const GrowthSuspect& suspect) {
    const TrendPath& first = suspect.paths[0];
    const double share = added_share(suspect);
    Finding finding{.kind = FindingKind::growth, .is_severe = share >= kSevereShare, .weight = share};
    finding.stack = sliced_.paths.stack_of(context_.dictionary, first.node);
    finding.name = finding.stack.back();
    const std::string early = format_time(rounded(suspect.early_median));
    const std::string late = format_time(rounded(suspect.late_median));
    const bool has_caller = finding.stack.size() > 1 && suspect.paths.size() == 1;
    finding.title =
        fmt::format("{}{} grows from {} to {}", in_quotes(finding.name),
                    has_caller ? " under " + in_quotes(finding.stack[finding.stack.size() - 2]) : "", early, late);

    finding.evidence.push_back(fmt::format("Its median {} is {} before {}, and {} after {}: {:.1f} times as much.",
                                           suspect.is_work ? "CPU time" : "length", early,
                                           context_.moment(first.early.to), late, context_.moment(first.late.from),
                                           suspect.late_median / suspect.early_median));
    finding.evidence.push_back(fmt::format(
        "By then the growth takes {}{} of one thread's time.",
        sliced_.is_whole && !(suspect.has_more_paths && suspect.paths.size() > 1) ? "" : "at least ", percent(share)));
    if (finding.stack.size() > 1) finding.evidence.push_back("The call path is " + short_stack(finding.stack) + ".");
    if (suspect.paths.size() > 1)
      finding.evidence.push_back((suspect.has_more_paths ? "It also rises on at least " : "It also rises on ") +
                                 count_of(suspect.paths.size() - 1, "other call path") + ".");
    if (!suspect.is_work)
      finding.evidence.emplace_back(suspect.early.knows_cpu_time() && suspect.late.knows_cpu_time()
                                        ? "Its CPU time does not grow as much, so it waits longer and longer."
                                        : "Its CPU time is unknown, so a machine that got busier cannot be ruled out.");
    finding.places = {typical_call("A late call", suspect.late), typical_call("An early call", suspect.early)};
    finding.numbers = {{"early_ns", rounded(suspect.early_median)},
                       {"late_ns", rounded(suspect.late_median)},
                       {"paths", std::ssize(suspect.paths)}};
    finding.texts = {{"clock", suspect.is_work ? "cpu" : "wall"}};
    return finding;
  }

  Context& context_;
  SlicedCalls sliced_;
  double least_factor_ = kLeastGrowth;
};

}  // namespace

void check_growth(Context& context) {
  const std::vector<TrackIndex>& tracks = context.scope.tracks;
  if (std::none_of(tracks.begin(), tracks.end(), [&](TrackIndex each) { return context.track(each).zones != 0; }))
    return context.skip(FindingKind::growth, "there are no zones; KYMO_ZONE(\"name\") marks one");
  GrowthCheck(context).run();
}

}  // namespace kymo::analysis::checks

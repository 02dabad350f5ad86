// The check for hitches: frames that are much longer than the median. They are grouped by their causes.
#include <fmt/core.h>

#include <cmath>
#include <set>

#include "client/analysis/calls/function_details.hpp"
#include "client/analysis/findings/frame_causes.hpp"
#include "client/analysis/gate.hpp"
#include "client/analysis/gpu/gpu_frame_report.hpp"
#include "client/analysis/units.hpp"
#include "client/analysis/zones/frame_report.hpp"

namespace kymo::analysis::checks {
namespace {

constexpr size_t kLeastFrames = 20;
constexpr double kHitchFactor = 1.5;    // of the median
constexpr double kHitchDeviations = 8;  // median absolute deviations above the median
constexpr Nanos kLeastHitchExcess = kMillisecond;
constexpr uint64_t kStartUpFrames = 3;
constexpr size_t kHitchesExplained = 48;
constexpr size_t kTypicalFrames = 5;
constexpr size_t kMostFrameSeries = 8;

struct Hitch {
  Range range;
  uint64_t number = 0;
  FrameCause cause;

  [[nodiscard]] Nanos length() const { return range.to - range.from; }
};

class HitchCheck {
 public:
  HitchCheck(Context& context, SeriesIndex series, double done)
      : context_(context),
        index_(series),
        series_(*context.snapshot.series[series]),
        threads_(context.scope.tracks.begin(), context.scope.tracks.end()),
        done_(done) {}

  /// Returns false if the series has too few frames in the scope.
  bool run() {
    if (!find_limit()) return false;
    std::vector<Hitch> hitches;
    visit_frames([&](Range frame) {
      if (to_double(frame.to - frame.from) <= limit_) return;
      ++hitches_;
      keep_greatest(hitches, Hitch{frame}, kHitchesExplained, [](const Hitch& each) { return each.length(); });
    });
    if (hitches.empty()) return true;

    FrameCauses causes(context_, series_.process, typical_, median_);
    std::map<std::tuple<FrameCause::Kind, std::string, SiteId>, std::vector<Hitch>> groups;
    for (Hitch& hitch : hitches) {
      if (!context_.go_on(done_)) return true;
      hitch.number = count_points(context_.reader, series_, {kStartOfTime, hitch.range.from + 1});
      hitch.cause = causes.cause_of(hitch.range);
      groups[key_of(hitch.cause)].push_back(hitch);
    }

    size_t of_machine = groups[key_of({.kind = FrameCause::Kind::machine})].size();
    const bool is_machine_busy = of_machine != 0;
    size_t of_start_up = 0;
    for (const auto& [key, group] : groups) {
      if (std::get<0>(key) == FrameCause::Kind::machine) continue;
      const FrameCause& cause = group[0].cause;
      // A late wake-up can look like a wait. Where the machine is known to be busy, one such wait proves nothing.
      const bool is_lone_wait = group.size() == 1 && !cause.is_work && cause.kind != FrameCause::Kind::lock;
      if (std::ranges::all_of(group, [](const Hitch& each) { return each.number <= kStartUpFrames; })) {
        of_start_up += group.size();
      } else if (is_lone_wait && is_machine_busy && to_double(group[0].length()) <= 2 * longest_of_machine(hitches)) {
        ++of_machine;
      } else {
        context_.result.list.push_back(describe(group, causes));
      }
    }
    add_note(of_machine, "in which the machine kept threads waiting for a core");
    add_note(of_start_up, "at start-up");
    if (hitches_ > hitches.size())
      context_.result.notes.push_back(fmt::format("Of {} frames over {}, only the longest {} were examined.",
                                                  format_count(hitches_), format_time(rounded(limit_)),
                                                  hitches.size()));
    return true;
  }

 private:
  /// Visits the frames that lie wholly in the scope.
  void visit_frames(const std::function<void(Range)>& visit) {
    const Scope timed{.area = context_.scope.area, .where = context_.scope.where};
    Gates gates(context_.reader, context_.snapshot, Gates::track_for(series_.process), timed,
                {context_.snapshot, context_.dictionary, timed});
    visit_points(context_.reader, series_, context_.range, [&](std::span<const Point> points) {
      for (const Point& point : points) {
        const Range frame{point.time - point.number, point.time};
        if (point.number > 0 && frame.from >= context_.range.from &&
            (context_.has_all_threads || threads_.contains(point.track)) && gates.counts(frame.from, frame.to, frame))
          visit(frame);
      }
      return context_.go_on(done_);
    });
  }

  bool find_limit() {
    constexpr uint64_t kMostKept = 100'000;
    const uint64_t stride = count_points(context_.reader, series_, context_.range) / kMostKept + 1;
    std::vector<Range> frames;
    std::vector<double> lengths;
    visit_frames([&](Range frame) {
      if (frames_++ % stride != 0) return;
      frames.push_back(frame);
      lengths.push_back(to_double(frame.to - frame.from));
    });
    if (frames_ < kLeastFrames) return false;
    median_ = median_of(lengths);
    for (double& length : lengths) length = std::abs(length - median_);
    const double deviation = median_of(lengths);
    limit_ =
        median_ + std::max({(kHitchFactor - 1) * median_, kHitchDeviations * deviation, to_double(kLeastHitchExcess)});

    std::erase_if(frames,
                  [&](Range frame) { return std::abs(to_double(frame.to - frame.from) - median_) > deviation; });
    for (size_t index = 0; index < kTypicalFrames; ++index)
      typical_.push_back(frames[frames.size() * (2 * index + 1) / (2 * kTypicalFrames)]);
    return true;
  }

  /// Zones that are named at run time by one line of code are one cause.
  [[nodiscard]] std::tuple<FrameCause::Kind, std::string, SiteId> key_of(const FrameCause& cause) const {
    if (cause.kind != FrameCause::Kind::zone) return {cause.kind, cause.lock, 0};
    return {cause.kind, "", context_.dictionary.first_site_of(cause.differences[0].name)};
  }

  static double longest_of_machine(const std::vector<Hitch>& hitches) {
    return to_double(std::find_if(hitches.begin(), hitches.end(), [](const Hitch& each) {
                       return each.cause.kind == FrameCause::Kind::machine;
                     })->length());
  }

  void add_note(size_t count, const char* why) {
    if (count == 0) return;
    context_.result.notes.push_back(
        fmt::format("Not listed: {} of over {}, {}.", count_of(count, "frame"), format_time(rounded(limit_)), why));
  }

  void add_differences(const Hitch& worst, Finding& finding) const {
    std::string words;
    for (const FrameDifference& each : worst.cause.differences) {
      words +=
          fmt::format("{}{} {} (usually {})", words.empty() ? "" : ", ", in_quotes(context_.text(each.name)),
                      format_time(rounded(each.time)), each.usual != 0 ? format_time(rounded(each.usual)) : "none");
    }
    if (!words.empty())
      finding.evidence.push_back(fmt::format("Self {} in frame #{}: {}.", worst.cause.is_work ? "CPU time" : "time",
                                             format_count(worst.number), words));
  }

  void add_gpu_cause(const Hitch& worst, Finding& finding) const {
    const Snapshot& snapshot = context_.snapshot;
    if (!has_gpu_work(snapshot, context_.dictionary, series_)) return;
    const std::optional<FrameReport> report = frame_report(context_.reader, snapshot, index_, context_.scope, 0, {});
    const std::optional<Frame> frame = frame_at(context_.reader, series_, worst.range.from);
    if (!report || !report->median || !frame || !frame->end) return;
    if (std::string cause = gpu_cause_of(context_.reader, snapshot, index_, *report->median, *frame); !cause.empty())
      finding.evidence.push_back("The GPU bounds it. " + cause);
  }

  Finding describe(const std::vector<Hitch>& group, FrameCauses& causes) {
    constexpr size_t kMostFramePlaces = 3;
    const Hitch& worst = group[0];
    const FrameCause& cause = worst.cause;
    double excess = 0;
    for (const Hitch& each : group) excess += to_double(each.length()) - median_;
    // The hitches that were not examined are taken to have the same causes as those that were.
    const double weight = context_.share_of(excess) * std::max(to_double(hitches_) / kHitchesExplained, 1.0);
    Finding finding{.kind = FindingKind::hitch, .is_severe = weight >= kSevereShare, .weight = weight};

    const std::string longest = format_time(worst.length());
    finding.title = group.size() == 1
                        ? "A frame of " + longest
                        : fmt::format("{}{} frames of up to {}", hitches_ > kHitchesExplained ? "At least " : "",
                                      group.size(), longest);
    if (cause.kind == FrameCause::Kind::lock) {
      finding.name = cause.lock;
      finding.title += ", from waits for " + in_quotes(finding.name);
    } else if (cause.kind == FrameCause::Kind::zone) {
      finding.name = context_.text(cause.differences[0].name);
      finding.title += (cause.is_work ? ", from work in " : ", from time in ") + in_quotes(finding.name);
    } else {
      finding.title += ", which no zone accounts for";
    }
    finding.evidence.push_back(fmt::format("Frame #{} at {} took {}. The median of {} frames of {} is {}.",
                                           format_count(worst.number), context_.moment(worst.range.from), longest,
                                           format_count(frames_), in_quotes(context_.text(series_.name)),
                                           format_time(rounded(median_))));
    add_gpu_cause(worst, finding);
    add_differences(worst, finding);
    finding.numbers = {{"count", std::ssize(group)},
                       {"frame", static_cast<int64_t>(worst.number)},
                       {"max_ns", worst.length()},
                       {"median_ns", rounded(median_)},
                       {"limit_ns", rounded(limit_)}};
    constexpr const char* kCauses[] = {"lock", "zone", "unknown"};
    finding.texts = {{"cause", kCauses[static_cast<size_t>(cause.kind)]}, {"series", context_.text(series_.name)}};

    for (const Hitch& each : std::span(group).first(std::min(group.size(), kMostFramePlaces)))
      finding.places.push_back({.label = "Frame #" + format_count(each.number), .range = each.range, .series = index_});
    if (cause.kind == FrameCause::Kind::lock) {
      finding.places.push_back(explain_wait(context_, cause.wait, cause.wait_cause, finding)[0]);
      return finding;
    }
    if (cause.kind == FrameCause::Kind::zone) {
      if (std::optional<FindingPlace> zone = causes.longest_zone("The zone", cause.differences[0].name, worst.range)) {
        add_callers(*zone, finding);
        finding.places.push_back(std::move(*zone));
      }
    }
    if (!cause.knows_scheduling)
      finding.evidence.emplace_back("The threads' scheduling is unknown, so a busy machine cannot be ruled out.");
    return finding;
  }

  void add_callers(const FindingPlace& place, Finding& finding) {
    const Nanos middle = place.range.from + (place.range.to - place.range.from) / 2;
    for (const FoundZone& zone : stack_at(context_.reader, context_.track(place.track), middle, kMaxDrawnDepth).zones) {
      if (zone.depth <= place.zone->depth) finding.stack.push_back(context_.text(context_.name_of_zone(zone)));
    }
    if (finding.stack.size() > 1) finding.evidence.push_back("The call path is " + short_stack(finding.stack) + ".");
    if (place.thread == kNoTrack) return;
    if (const std::string stack = context_.sampled_stack_at(place.thread, middle); !stack.empty())
      finding.evidence.push_back("A sampled stack in it: " + stack + ".");
  }

  Context& context_;
  SeriesIndex index_;
  const Series& series_;
  std::set<TrackIndex> threads_;
  double done_;
  uint64_t frames_ = 0;
  uint64_t hitches_ = 0;
  double median_ = 0;
  double limit_ = 0;
  std::vector<Range> typical_;
};

}  // namespace

void check_hitches(Context& context) {
  std::vector<SeriesIndex> all = frame_series(context.snapshot);
  std::erase_if(all,
                [&](SeriesIndex each) { return !context.scope.has_process(context.snapshot.series[each]->process); });
  if (all.empty()) return context.skip(FindingKind::hitch, "there are no frames; KYMO_FRAME(\"name\") marks them");
  if (context.scope.function || context.scope.task)
    return context.skip(FindingKind::hitch, "a frame belongs to no zone or task");
  if (all.size() > kMostFrameSeries)
    context.result.notes.push_back(fmt::format("Of {} series of frames, only the longest {} were checked for hitches.",
                                               format_count(all.size()), kMostFrameSeries));
  keep_top(all, kMostFrameSeries, [&](SeriesIndex each) { return context.snapshot.series[each]->frames; });
  bool has_enough = false;
  for (size_t index = 0; index < all.size() && !context.is_cancelled; ++index)
    has_enough |= HitchCheck(context, all[index], to_double(index) / to_double(all.size())).run();
  if (!has_enough) context.skip(FindingKind::hitch, fmt::format("there are fewer than {} frames", kLeastFrames));
}

}  // namespace kymo::analysis::checks

#include "client/analysis/attributes/outliers.hpp"

#include <cmath>

#include "client/analysis/attributes/value_counts.hpp"
#include "client/analysis/scan/zone_scan.hpp"
#include "client/analysis/search/zone_search.hpp"
#include "client/analysis/thread_title.hpp"
#include "client/analysis/units.hpp"
#include "client/analysis/zones/percentiles.hpp"
#include "client/analysis/zones/statistics.hpp"

namespace kymo::analysis {
namespace {

constexpr std::string_view kUnobservedTitle = "[not observed]";

/// Measures the waits of one track's calls: the states in which its thread or task did not run, and its locks.
class CallWaits {
 public:
  CallWaits(ScanContext& context, TrackIndex track_index) : context_(context) {
    const Track& track = context.track(track_index);
    if (track.schedule != kNoTrack && context.track(track.schedule).precision != Precision::edges) {
      observed_.emplace(context.reader(), context.snapshot, track.schedule, Gate::kAnyZone);
      add_gates(track.schedule, [](const Name& name) { return is_runnable(name.state) || is_blocked(name.state); });
    }
    if (track.kind != TrackKind::zones) return;
    for (const TrackIndex locks : scope_for(TrackKind::lock_user, context.snapshot, {.tracks = {track_index}}).tracks)
      add_gates(locks,
                [](const Name& name) { return name.text.starts_with(kWaitingFor) || name.text.starts_with(kIdleOn); });
  }

  void measure(const FoundZone& call, size_t side, std::map<std::string_view, BySide<double>>& times) {
    for (auto& [name, gate] : gates_) times[name][side] += to_double(gate.time_in(call.begin, call.end));
    if (observed_)
      times[kUnobservedTitle][side] += to_double(call.end - call.begin - observed_->time_in(call.begin, call.end));
  }

 private:
  void add_gates(TrackIndex track_index, bool (*is_wait)(const Name&)) {
    for (const NameRow& row : zone_totals(context_.reader(), context_.track(track_index), {})) {
      const Name& name = context_.dictionary().name(row.name);
      if (is_wait(name))
        gates_.emplace_back(name.text, Gate(context_.reader(), context_.snapshot, track_index, row.name));
    }
  }

  ScanContext& context_;
  std::deque<std::pair<std::string_view, Gate>> gates_;
  std::optional<Gate> observed_;
};

class OutlierSearch {
 public:
  OutlierSearch(ScanContext& context, const OutlierRequest& request)
      : context_(context), request_(request), scan_(context), first_tracks_(context.snapshot) {
    if (request.chosen) search_ = std::make_shared<ZoneSearch>(context.reader().capture(), *request.chosen);
  }

  /// Finds the least length of the slowest calls. Returns false if cancelled.
  bool find_shortest(const OnProgress& on_progress) {
    constexpr size_t kMostKept = 4'000'000;
    Percentiles percentiles;
    for (int pass = 0; !percentiles.is_done(); ++pass) {
      uint64_t count = 0;
      for (start(part_of(on_progress, 1 - std::pow(0.5, pass), 1 - std::pow(0.5, pass + 1))); scan_.next();) {
        if (!is_call(scan_.zone)) continue;
        percentiles.add(static_cast<uint64_t>(scan_.zone.whole().end - scan_.zone.whole().begin));
        if (++count == kMostKept) percentiles.stop_keeping();
      }
      if (context_.is_cancelled()) return false;
      percentiles.finish_pass(std::array{count + 1 - rank_of_percentile(100 * request_.slowest_share, count)});
    }
    shortest_ = static_cast<Nanos>(percentiles.value(0));
    return true;
  }

  std::optional<Outliers> run(const OnProgress& on_progress) {
    constexpr uint32_t kNoCall = UINT32_MAX;
    uint32_t call_depth = kNoCall;
    for (start(on_progress); scan_.next_part();) {
      const ScannedZone zone = scan_.zone;
      if (call_depth >= zone.at.depth) call_depth = kNoCall;
      if (call_depth == kNoCall && is_call(zone) && context_.has(zone)) {
        call_depth = zone.at.depth;
        if (scan_.is_new()) begin_call(zone);
      }
      if (call_depth == kNoCall || !scan_.is_new()) continue;
      callees_[context_.dictionary().label(zone.part().label).name][side_] += to_double(zone.zones->self_time(zone.at));
      count_attributes(zone);
    }
    return context_.is_cancelled() ? std::nullopt : std::optional(finish());
  }

 private:
  void start(const OnProgress& on_progress) {
    context_.restart(on_progress);
    scan_.start({context_.scope.tracks, {}, [this](const NodeRef&, const ZoneNode& node) {
                   return may_have(node, request_.function);
                 }});
  }

  /// A call that crosses the range's edge would be seen without some of its callees.
  bool is_call(ScannedZone zone) const {
    if (zone.part().recursive || context_.dictionary().label(zone.part().label).name != request_.function) return false;
    const FoundZone whole = zone.whole();
    return !whole.unfinished && whole.begin >= context_.range().from && whole.end <= context_.range().to;
  }

  bool is_chosen(ScannedZone zone) {
    if (search_ == nullptr) return zone.whole().end - zone.whole().begin >= shortest_;
    const LeafZones& leaf = *zone.zones;
    if (std::exchange(matched_leaf_, leaf.ref.extent.offset) != leaf.ref.extent.offset)
      matches_ = search_->matches_in(context_.reader(), context_.track(leaf.track), leaf.ref, *leaf.leaf);
    return matches_[zone.at.depth][zone.at.index];
  }

  void count_attributes(ScannedZone zone) {
    zone.visit_attributes([&](const Attribute& attribute) {
      // Such a text comes again, as the attribute that it names.
      if (attribute.key != kTextKey || !attribute_in_text(attribute.value.text)) values_.add(attribute);
    });
  }

  void begin_call(ScannedZone zone) {
    const FoundZone whole = zone.whole();
    side_ = is_chosen(zone) ? 1 : 0;
    ++calls_[side_];
    lengths_[side_] += to_double(whole.end - whole.begin);
    values_.begin_call(side_ != 0);
    for (ScannedZone around = zone.parent(); around; around = around.parent()) count_attributes(around);
    if (std::exchange(track_, zone.zones->track) != zone.zones->track) {
      waits_.emplace(context_, track_);
      thread_calls_ = &threads_[first_tracks_.first_track_of(track_)];
    }
    ++(*thread_calls_)[side_];
    waits_->measure(whole, side_, wait_times_);
  }

  Outliers finish() const {
    constexpr double kLeastTimeScore = 0.02;
    const auto mean_of = [&](const BySide<double>& sums, size_t side) {
      return sums[side] / to_double(std::max<uint64_t>(calls_[side], 1));
    };
    Outliers outliers{{calls_[1], mean_of(lengths_, 1)}, {calls_[0], mean_of(lengths_, 0)}, shortest_};
    if (calls_[0] == 0 || calls_[1] == 0) return outliers;
    values_.finish(calls_, outliers);
    for (const auto& [track, calls] : threads_) {
      std::optional<Distinction> found = distinction_by_share(calls, calls_);
      if (!found || context_.track(track).kind == TrackKind::spans) continue;
      found->kind = Distinction::Kind::thread;
      found->title = thread_title(context_.snapshot, context_.track(track));
      outliers.distinctions.push_back(*found);
    }
    const auto add_time = [&](Distinction::Kind kind, std::string title, std::optional<NameId> name,
                              const BySide<double>& sums) {
      const double score = (mean_of(sums, 1) - mean_of(sums, 0)) / std::max(outliers.chosen.mean, outliers.others.mean);
      if (score >= kLeastTimeScore)
        outliers.distinctions.push_back({kind, std::move(title), name, mean_of(sums, 1), mean_of(sums, 0), score});
    };
    for (const auto& [name, sums] : callees_) {
      // All of a call's time is its own if it calls nothing, which tells nothing.
      if (callees_.size() > 1) add_time(Distinction::Kind::callee, context_.dictionary().text(name), name, sums);
    }
    for (const auto& [name, sums] : wait_times_)
      add_time(Distinction::Kind::wait, std::string(name), std::nullopt, sums);
    std::ranges::stable_sort(outliers.distinctions, std::greater(), &Distinction::score);
    return outliers;
  }

  ScanContext& context_;
  const OutlierRequest& request_;
  ZoneScan scan_;
  std::optional<Nanos> shortest_;
  std::shared_ptr<ZoneSearch> search_;
  uint64_t matched_leaf_ = 0;
  ForZones<bool> matches_;

  // Of the current call.
  size_t side_ = 0;
  TrackIndex track_ = kNoTrack;
  std::optional<CallWaits> waits_;
  BySide<uint64_t>* thread_calls_ = nullptr;

  FirstTracks first_tracks_;
  BySide<uint64_t> calls_{};
  BySide<double> lengths_{};
  ValueCounts values_;
  std::map<TrackIndex, BySide<uint64_t>> threads_;
  std::map<NameId, BySide<double>> callees_;  // their self times
  std::map<std::string_view, BySide<double>> wait_times_;
};

}  // namespace

std::optional<Outliers> find_outliers(Reader& reader, const Snapshot& snapshot, const Scope& scope,
                                      const OutlierRequest& request, const OnProgress& on_progress) {
  ScanContext context(reader.capture(), snapshot, scope);
  OutlierSearch search(context, request);
  if (!request.chosen && !search.find_shortest(part_of(on_progress, 0, 0.5))) return std::nullopt;
  return search.run(part_of(on_progress, request.chosen ? 0 : 0.5, 1));
}

}  // namespace kymo::analysis

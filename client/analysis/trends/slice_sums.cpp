#include "client/analysis/trends/slice_sums.hpp"

#include "client/analysis/cut_window.hpp"
#include "client/analysis/trends/gated_calls.hpp"
#include "client/analysis/trends/plot_source.hpp"

namespace kymo::analysis {
namespace {

class SliceSummer {
 public:
  SliceSummer(Reader& reader, const Snapshot& snapshot, const Scope& scope, NameId name,
              std::span<const TimeSlice> slices)
      : sums(slices.size()),
        reader_(reader),
        snapshot_(snapshot),
        scope_(scope),
        name_(name),
        slices_(slices),
        range_{slices.front().span.from, slices.back().span.to} {}

  bool add_calls(const OnProgress& on_progress) {
    TrackIndex last_track = kNoTrack;
    Nanos covered_until = kStartOfTime;
    bool may_overlap = false;
    const auto add_call = [&](TrackIndex track_index, const FoundZone& zone, Gates& gates) {
      if (std::exchange(last_track, track_index) != track_index) {
        covered_until = kStartOfTime;
        may_overlap = has_late_zones(reader_.dictionary(), *snapshot_.tracks[track_index]);
      }
      // A call within a call of the same name adds nothing.
      const Range fresh{may_overlap ? zone.begin : std::max(zone.begin, covered_until), zone.end};
      covered_until = std::max(covered_until, zone.end);
      for_parts(fresh, [&](Range part) {
        return gates.unknown_in(part.from, part.to) != 0 ? PlotPoint::kUnknown : gates.time_in(part.from, part.to);
      });
    };
    return visit_gated_calls(reader_, snapshot_, scope_, name_, range_, on_progress, add_call);
  }

  bool add_samples(const OnProgress& on_progress) {
    const Gates::Tracks gate_tracks(snapshot_, reader_.dictionary(), scope_);
    for (size_t index = 0; index < scope_.tracks.size(); ++index) {
      const Track& track = *snapshot_.tracks[scope_.tracks[index]];
      const double done = static_cast<double>(index) / static_cast<double>(scope_.tracks.size());
      Gates gates(reader_, snapshot_, track, scope_, gate_tracks);
      if (!add_sample_nodes(track.roots, gates, part_of(on_progress, done, done))) return false;
    }
    return true;
  }

  void mark_gaps() {
    for (const SeriesIndex gaps : gap_series_of(snapshot_, scope_.tracks)) {
      visit_gaps(reader_, *snapshot_.series[gaps], range_,
                 [&](Range gap) { for_parts(gap, [](Range) { return PlotPoint::kUnknown; }); });
    }
  }

  std::vector<int64_t> sums;

 private:
  /// Adds `value_of(part)` to each slice that has a part of `range`.
  void for_parts(Range range, const auto& value_of) {
    if (range.from >= range.to) return;
    auto slice = std::partition_point(slices_.begin(), slices_.end(),
                                      [&](const TimeSlice& each) { return each.span.to <= range.from; });
    for (; slice != slices_.end() && slice->span.from < range.to; ++slice) {
      int64_t& sum = sums[static_cast<size_t>(slice - slices_.begin())];
      const int64_t value = sum != PlotPoint::kUnknown ? value_of(clipped(range, slice->span)) : PlotPoint::kUnknown;
      if (value == PlotPoint::kUnknown) sum = value;
      if (value != PlotPoint::kUnknown) add_to(sum, value);
    }
  }

  bool add_sample_nodes(const std::vector<NodeRef>& refs, Gates& gates, const OnProgress& on_progress) {
    for (const NodeRef& ref : refs) {
      if (ref.end < range_.from || ref.begin >= range_.to) continue;
      if (!on_progress(0)) return false;
      const auto node = reader_.zone_node(ref);
      if (!may_have(*node, name_)) continue;
      if (ref.level == 0) add_sample_leaf(reader_.zones_once(ref), gates);
      if (!add_sample_nodes(node->children, gates, on_progress)) return false;
    }
    return true;
  }

  void add_sample_leaf(const ZoneLeaf& leaf, Gates& gates) {
    const Dictionary& dictionary = reader_.dictionary();
    const bool weighs_time = unit_of_sums(snapshot_, dictionary, scope_) == "ns";
    for (const ZoneAmount& amount : leaf.amounts) {
      if (dictionary.text(dictionary.site(amount.metric).name) != kWeightMetric || !is_under_function(leaf, amount))
        continue;
      for_parts({amount.time, amount.time + 1}, [&](Range part) {
        if (weighs_time && gates.unknown_in(part.from, part.to) != 0) return PlotPoint::kUnknown;
        const bool counts = gates.is_open(part.from) && gates.keeps_sample(leaf.rows[amount.depth][amount.index].label);
        return counts ? amount.value : 0;
      });
    }
  }

  /// Whether the sample's stack has the function, at or under the scope's own function if there is one.
  [[nodiscard]] bool is_under_function(const ZoneLeaf& leaf, const ZoneAmount& amount) const {
    bool has_name = false;
    for (uint32_t depth = amount.depth + 1, index = amount.index; depth-- != 0;
         index = leaf.rows[depth][index].parent) {
      const NameId name = reader_.dictionary().label(leaf.rows[depth][index].label).name;
      has_name |= name == name_;
      if (has_name && (!scope_.function || name == *scope_.function)) return true;
    }
    return false;
  }

  Reader& reader_;
  const Snapshot& snapshot_;
  const Scope& scope_;
  NameId name_;
  std::span<const TimeSlice> slices_;
  Range range_;
};

}  // namespace

std::optional<std::vector<int64_t>> slice_sums(Reader& reader, const Snapshot& snapshot, const Scope& scope,
                                               NameId name, std::span<const TimeSlice> slices,
                                               const OnProgress& on_progress) {
  if (on_progress && !on_progress(0)) return std::nullopt;
  SliceSummer summer(reader, snapshot, scope, name, slices);
  if (!(scope.event != 0 ? summer.add_samples(on_progress) : summer.add_calls(on_progress))) return std::nullopt;
  summer.mark_gaps();
  return std::move(summer.sums);
}

}  // namespace kymo::analysis

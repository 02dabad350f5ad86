#include "client/analysis/trends/plot_source.hpp"

#include "client/analysis/cut_window.hpp"
#include "client/analysis/trends/gated_calls.hpp"
#include "client/analysis/trends/slice_sums.hpp"
#include "client/analysis/zones/statistics.hpp"

namespace kymo::analysis {
namespace {

bool has_zones_named(Reader& reader, const std::vector<NodeRef>& refs, NameId name) {
  return std::any_of(refs.begin(), refs.end(), [&](const NodeRef& ref) {
    const auto node = reader.zone_node(ref);
    return node->has_table || ref.level == 0 ? may_have(*node, name) : has_zones_named(reader, node->children, name);
  });
}

/// The scope, on the kind of track that has the subject's zones.
Scope scope_with_subject(Reader& reader, const Snapshot& snapshot, Scope scope, const PlotSubject& subject) {
  if (scope.event != 0) {
    // Traced stacks have neither lengths nor weights.
    std::erase_if(scope.tracks, [&](TrackIndex each) { return snapshot.tracks[each]->kind != TrackKind::samples; });
    return scope;
  }
  const auto is_in = [&](TrackKind kind) {
    return std::any_of(snapshot.tracks.begin(), snapshot.tracks.end(), [&](const auto& track) {
      return (kind == TrackKind::zones ? track->traits().has_own_zones : track->kind == kind) &&
             has_zones_named(reader, track->roots, subject.name);
    });
  };
  if (!subject.prefers_spans && is_in(TrackKind::zones)) return scope;
  for (const TrackKind kind : {TrackKind::spans, TrackKind::lock_user, TrackKind::state}) {
    if (is_in(kind)) return scope_for(kind, snapshot, scope);
  }
  return scope;
}

int64_t value_of_call(const Stream& stream, const Scope& scope, const FoundZone& zone, Gates& gates) {
  if (zone.unfinished) return PlotPoint::kUnknown;
  if (gates.empty()) return zone.end - zone.begin;
  // Outside this range, a cut capture does not know when the gates were open.
  const Range measurable = scope.within ? window_of(stream) : context_of(stream);
  if (zone.begin < measurable.from || zone.end > measurable.to || gates.unknown_in(zone.begin, zone.end) != 0)
    return PlotPoint::kUnknown;
  return gates.time_in(zone.begin, zone.end);
}

}  // namespace

Range plotted_range(const Snapshot& snapshot, const Scope& scope) {
  Range range = scope.extent();
  if (scope.call) ++range.to;  // zones of length 0 at the call's end are in it
  return clipped(range, {snapshot.begin, snapshot.end + 1});
}

Scope scope_for_slices(Scope scope) {
  scope.range = scope.extent();
  scope.call.reset();
  // Whether a thread is idle would be decided anew for each slice.
  scope.idle_label = kNoLabel;
  return scope;
}

std::string unit_of_sums(const Snapshot& snapshot, const Dictionary& dictionary, const Scope& scope) {
  return scope.event != 0 ? dictionary.text(first_metric(snapshot, scope).unit) : "ns";
}

PlotSource::PlotSource(Reader& reader, const Snapshot& snapshot, const Scope& scope, const PlotSubject& subject)
    : reader_(reader),
      snapshot_(snapshot),
      subject_(subject),
      scope_(scope_with_subject(reader, snapshot, subject.sums ? scope_for_slices(scope) : scope, subject)),
      start_(plotted_range(snapshot, scope).from) {}

bool PlotSource::visit(Range range, const OnProgress& on_progress, const Visit& take) const {
  const Range whole = scope_.call ? Range() : scope_.range;
  range = clipped(range, whole);
  if (range.from == range.to) return true;
  if (!subject_.sums) {
    const auto take_call = [&](TrackIndex track_index, const FoundZone& zone, Gates& gates) {
      if (!gates.counts(zone.begin, zone.end, whole)) return;
      const int64_t value =
          value_of_call(snapshot_.streams[snapshot_.tracks[track_index]->stream], scope_, zone, gates);
      take({std::max(zone.begin, start_), value, {zone.begin, zone.end}, track_index, zone.depth, zone.label});
    };
    return visit_gated_calls(reader_, snapshot_, scope_, subject_.name, range, on_progress, take_call);
  }
  const Range known = clipped(range, {snapshot_.begin, snapshot_.end + 1});
  const auto share_at = [&](Nanos time) {
    return static_cast<double>(known.overlap(known.from, time)) /
           static_cast<double>(std::max<Nanos>(known.to - known.from, 1));
  };
  return visit_slices(reader_, snapshot_, *subject_.sums, range, [&](std::span<const TimeSlice> slices) {
    const std::optional<std::vector<int64_t>> sums =
        slice_sums(reader_, snapshot_, scope_, subject_.name, slices,
                   part_of(on_progress, share_at(slices.front().span.from), share_at(slices.back().span.to)));
    for (size_t index = 0; sums && index < slices.size(); ++index) {
      const TimeSlice& slice = slices[index];
      take({.time = std::max(slice.span.from, start_),
            .value = (*sums)[index],
            .span = slice.span,
            .frame = slice.frame});
    }
    return sums.has_value();
  });
}

bool PlotSource::visit_plotted(Range range, const OnProgress& on_progress, const Visit& take) const {
  return visit(range, on_progress, [&](const PlotPoint& point) {
    if (point.time >= range.from && point.time < range.to) take(point);
  });
}

NameRow PlotSource::calls_by_index(Range range) const {
  NameRow all{subject_.name};
  for (const TrackIndex track_index : scope_.tracks) {
    const Track& track = *snapshot_.tracks[track_index];
    if (has_zones_named(reader_, track.roots, subject_.name))
      all.merge(
          statistics_of(reader_, track, subject_.name, has_late_zones(reader_.dictionary(), track) ? Range() : range));
  }
  return all;
}

std::optional<Bounds> PlotSource::bounds_by_index(Range range) const {
  if (subject_.sums || scope_.has_gates() || scope_.function || scope_.call) return std::nullopt;
  const NameRow calls = calls_by_index(range);
  return Bounds{std::min(calls.min, calls.max), calls.max};
}

std::string PlotSource::unit() const {
  return subject_.sums ? unit_of_sums(snapshot_, reader_.dictionary(), scope_) : "ns";
}

}  // namespace kymo::analysis

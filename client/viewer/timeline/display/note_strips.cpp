// The strips that are drawn over a thread for its gaps, overhead, migrations and problems, and over a GPU's
// track for its unknown time.
#include <cmath>

#include "client/analysis/gpu/gpu_tracks.hpp"
#include "client/analysis/zones/point_lookup.hpp"
#include "client/viewer/timeline/display/palette.hpp"
#include "client/viewer/timeline/display/strips.hpp"

namespace kymo::viewer {
namespace {

/// Marks the columns that a series of notes touches. `covered` stays empty if there are none.
void cover_columns(const ViewContext& view_context, const Series& series, std::vector<bool>& covered) {
  const TimeView& view = view_context.view;
  const auto last_column = [&](Nanos start, double length) {
    return std::floor(view.x_of(start) + (has_lengths(series.kind) ? length / view.scale() : 0));
  };
  const std::vector<PointBucket> cells = point_columns(view_context.reader, series, view);
  const std::optional<Point> before = point_at(view_context.reader, series, view.time_before());
  double reach = before ? last_column(before->time, before->value()) : -1;
  for (int column = 0; column < view.width(); ++column) {
    if (cells[column].count != 0) reach = std::max(reach, last_column(cells[column].last_time, cells[column].last));
    if (column > reach) continue;
    covered.resize(cells.size());
    covered[column] = true;
  }
}

/// Shapes each marked column as a vertical line with a flag at its top.
void shape_flags(std::span<Texel> texels, int height, int flag) {
  const auto width = static_cast<int>(texels.size());
  for (int column = 0; column < width; ++column) {
    if (texels[column].second == 0) continue;
    for (int near = std::max(column - flag + 1, 0); near < std::min(column + flag, width); ++near) {
      const int reach = near == column ? height : flag - std::abs(near - column);
      texels[near].first = std::max(texels[near].first, static_cast<uint32_t>(reach));
    }
  }
}

}  // namespace

std::vector<bool> note_columns(const ViewContext& view_context, const PlacedTrack& placed, SeriesKind kind) {
  std::vector<bool> covered;
  for (const SeriesIndex series_index : placed.notes) {
    if (view_context.snapshot.series[series_index]->kind == kind)
      cover_columns(view_context, *view_context.snapshot.series[series_index], covered);
  }
  return covered;
}

void add_unknown_gpu_time(const ViewContext& view_context, const PlacedTrack& placed, DisplayList& list) {
  const Track& track = *view_context.snapshot.tracks[placed.id.track_index()];
  const Dictionary& dictionary = view_context.reader.dictionary();
  const TimeView& view = view_context.view;
  const Nanos stream_end = view_context.snapshot.streams[track.stream].end;
  const double end = view.x_of(stream_end);
  const double complete = view.x_of(std::min(first_row_of(view_context.snapshot, track).complete_until, stream_end));
  const std::vector<ZoneColumn> cells =
      track.unfinished_zones != 0 ? zone_columns(view_context.reader, track, view, 0, 1) : std::vector<ZoneColumn>();
  std::span<Texel> texels;
  for (int column = 0; column < list.width; ++column) {
    const LabelId label = cells.empty() ? kNoLabel : cells[column].label;
    const bool is_untimed = label != kNoLabel && dictionary.text(dictionary.label(label).name) == kUntimedName;
    if (!is_untimed && (column < complete || column >= end)) continue;
    if (texels.empty())
      texels = list.add_strip({placed.top - view_context.scroll, placed.height - 1, StripKind::notes, kUnknownColor});
    texels[column].second = Texel::kGap;
  }
}

void add_notes(const ViewContext& view_context, const PlacedTrack& placed, DisplayList& list) {
  // A compact thread's flags stay above its labels.
  const int padding = view_context.layout.metrics.padding / (placed.form == Form::compact ? 2 : 1);
  for (const auto& [kind, flag] : {std::pair{SeriesKind::gaps, Texel::kGap},
                                   {SeriesKind::overhead, Texel::kOverhead},
                                   {SeriesKind::migrations, Texel::kAlert},
                                   {SeriesKind::problems, Texel::kAlert}}) {
    const bool is_migration = kind == SeriesKind::migrations;
    if (is_migration && (!view_context.xray || placed.role == ThreadRole::part)) continue;
    const std::vector<bool> covered = note_columns(view_context, placed, kind);
    // Drawing a strip costs its area, so blank strips are left out, and overhead and migrations get only a thin band.
    if (covered.empty()) continue;
    const int height = kind == SeriesKind::overhead ? padding : is_migration ? 2 * padding : placed.height - 1;
    const std::span<Texel> texels = list.add_strip(
        {placed.top - view_context.scroll, height, StripKind::notes, is_migration ? kMigrationColor : 0});
    for (size_t column = 0; column < covered.size(); ++column) texels[column].second = covered[column] ? flag : 0;
    if (flag == Texel::kAlert) shape_flags(texels, height, padding);
  }
}

}  // namespace kymo::viewer

// The strips that are made from zones: a track's rows, a compact thread, and a thread's waits for locks.
#include <bit>

#include "client/analysis/scope.hpp"
#include "client/viewer/timeline/columns/level_cells.hpp"
#include "client/viewer/timeline/columns/scan_columns.hpp"
#include "client/viewer/timeline/display/palette.hpp"
#include "client/viewer/timeline/display/strips.hpp"

namespace kymo::viewer {
namespace {

void fill_texels(const Dictionary& dictionary, std::span<const ZoneColumn> cells, std::span<Texel> texels) {
  LabelId known = kNoLabel;
  Texel style;
  for (size_t column = 0; column < cells.size(); ++column) {
    const ZoneColumn& cell = cells[column];
    if (cell.label == kNoLabel) continue;
    if (cell.label != known) {
      known = cell.label;
      const Label& label = dictionary.label(known);
      const std::optional<uint32_t> color = own_color_of(dictionary, known);
      style.first = color.value_or(palette_index(dictionary.name(label.name)));
      style.second = (label.name & Texel::kNameBits) | Texel::kFilled | (color ? Texel::kOwnColor : 0);
    }
    texels[column] = {style.first | static_cast<uint32_t>(std::clamp(cell.busy, 0.0F, 1.0F) * 255) << 24U,
                      style.second | (cell.begins != 0 ? Texel::kBegins : 0) | (cell.ends != 0 ? Texel::kEnds : 0)};
  }
}

void color_by_core(const Dictionary& dictionary, const ScheduleColumns& columns, std::span<Texel> texels) {
  for (size_t column = 0; column < texels.size(); ++column) {
    Texel& texel = texels[column];
    if ((texel.second & Texel::kFilled) != 0)
      texel = {(texel.first & 0xff000000U) | columns.color_at(dictionary, column), texel.second | Texel::kOwnColor};
  }
}

/// A zone is dimmed where its thread or task was off the core, and grey outside the context.
void fade(const ViewContext& view_context, const ScheduleColumns& columns, std::span<const ZoneColumn> cells, bool dims,
          std::span<Texel> texels) {
  constexpr uint32_t kDimmedBusy = 150;
  const std::optional<uint32_t> wanted = view_context.layout.core;
  const double end = view_context.view.x_of(view_context.layout.context_end);
  Texel plain;
  Texel dimmed;
  for (size_t column = 0; column < texels.size(); ++column) {
    Texel& texel = texels[column];
    if ((texel.second & Texel::kFilled) == 0) continue;
    if (wanted &&
        (columns.core_at(view_context.reader.dictionary(), column) != wanted || static_cast<double>(column) >= end)) {
      texel = {kDormantColor, texel.second | Texel::kOwnColor};
    } else if (dims && columns.is_off_core(column, cells[column].busy)) {
      const Texel own{texel.first & 0xffffffU, texel.second & (Texel::kOwnColor | Texel::kFilled)};
      if (own.first != plain.first || own.second != plain.second) {
        plain = own;
        dimmed.first =
            mix((own.second & Texel::kOwnColor) != 0 ? own.first : palette()[own.first], kNoCoreColor, 0.62F);
      }
      texel = {dimmed.first | std::min(texel.first >> 24U, kDimmedBusy) << 24U, texel.second | Texel::kOwnColor};
    }
  }
}

/// The cells of a track's levels from `first_depth` up to `end_depth`. In a search by name alone, a column's main zone
/// matches at once, before the scan reaches it.
LevelCells level_cells(const ViewContext& view_context, TrackIndex track_index, uint32_t first_depth,
                       uint32_t end_depth) {
  const NodeScan::TrackPointer& track = view_context.snapshot.tracks[track_index];
  LevelCells result{static_cast<size_t>(view_context.view.width()),
                    zone_columns(view_context.reader, *track, view_context.view, first_depth, end_depth)};
  if (view_context.search == nullptr) return result;
  const ZoneSearch& search = view_context.search->for_drawing(*track);
  result.matches = match_columns(view_context.reader, search, track, view_context.view, first_depth, end_depth, false);
  const bool goes_by_name = search.query().goes_by_name() && search.wants_track(*track);
  for (size_t at = 0; goes_by_name && at < result.cells.size(); ++at) {
    const LabelId label = result.cells[at].label;
    if (label != kNoLabel && search.wants_name(view_context.reader.dictionary().label(label).name))
      result.matches[at] = 1;
  }
  return result;
}

/// Finds the runs of columns that are all one zone: it names the wide ones, and marks those that stop without an end.
void read_runs(const ViewContext& view_context, std::span<const ZoneColumn> cells, std::span<Texel> texels, int top,
               int height, std::vector<Text>& texts) {
  const Metrics& metrics = view_context.layout.metrics;
  const Dictionary& dictionary = view_context.reader.dictionary();
  const auto width = static_cast<int>(cells.size());
  for (int left = 0, right = 0; left < width; left = right) {
    right = left + 1;
    if (cells[left].label == kNoLabel) continue;
    while (right < width && cells[right].label != kNoLabel && cells[right].begins == 0 &&
           (cells[right - 1].ends == 0 || right == left + 1)) {
      ++right;
    }
    if (right < width && cells[right - 1].ends == 0 && cells[right].label == kNoLabel) {
      for (int column = std::max(left, right - metrics.line); column < right; ++column)
        texels[column].second |= Texel::kAlert;
    }
    if (right - left < metrics.least_label || height < metrics.thin_row) continue;
    const LabelId label = cells[(left + right) / 2].label;
    const NameId name = dictionary.label(label).name;
    texts.push_back(
        {left + metrics.padding * 2 / 3, right - metrics.padding / 2, top - (metrics.line - height) / 2,
         !view_context.xray && is_dark(color_of(dictionary, label)) ? TextColor::on_dark : TextColor::on_light,
         one_line(dictionary.text(name)), name, (texels[(left + right) / 2].second & Texel::kMatch) != 0});
  }
}

/// Adds one level of `source` as a strip. `track` is what the cells are of.
void add_zone_strip(const ViewContext& view_context, const Track& track, const ScheduleColumns& columns,
                    const LevelCells& source, size_t level, int top, int height, DisplayList& list) {
  const Dictionary& dictionary = view_context.reader.dictionary();
  const size_t start = level * source.width;
  const auto cells = std::span(source.cells).subspan(start, source.width);
  if (std::ranges::all_of(cells, [](const ZoneColumn& cell) { return cell.label == kNoLabel; })) return;
  const std::span<Texel> texels = list.add_strip({top, height, StripKind::zones, 0});
  fill_texels(dictionary, cells, texels);
  if (track.traits().has_call_stacks && !track.traits().is_gpu) {
    // Sampled stacks say themselves where they wait.
    const bool dims = !view_context.xray && track.kind != TrackKind::samples && columns.has_states();
    if (view_context.xray) color_by_core(dictionary, columns, texels);
    if (dims || view_context.layout.core) fade(view_context, columns, cells, dims, texels);
  }
  for (size_t column = 0; !source.matches.empty() && column < texels.size(); ++column) {
    if (source.matches[start + column] != 0 && cells[column].label != kNoLabel) texels[column].second |= Texel::kMatch;
  }
  read_runs(view_context, cells, texels, top, height, list.texts);
  // A variable's last value has no end, but is not marked as unfinished.
  if (track.traits().has_values) {
    for (Texel& texel : texels) texel.second &= ~Texel::kAlert;
  }
}

}  // namespace

void add_zones(const ViewContext& view_context, const PlacedTrack& placed, const ScheduleColumns& columns,
               DisplayList& list) {
  const int row = view_context.layout.metrics.row;
  const int top = view_context.layout.row_top(placed, 0) - view_context.scroll;
  const auto rows = static_cast<int>(placed.rows);
  const int first = std::clamp(-top / row, 0, rows);
  const int end = std::clamp((view_context.height - top + row - 1) / row, first, rows);
  if (first == end) return;

  const Track& track = *view_context.snapshot.tracks[placed.id.track_index()];
  const uint32_t root = placed.levels.root;
  const uint32_t first_depth = first == 0 ? 0 : root + static_cast<uint32_t>(first);
  const LevelCells cells =
      level_cells(view_context, placed.id.track_index(), first_depth, root + static_cast<uint32_t>(end));
  for (int each = first; each < end; ++each) {
    if (each == 0 && root != 0) {
      add_zone_strip(view_context, track, columns, cells.row_at(cells.innermost(root + 1)), 0, top, row - 1, list);
    } else {
      add_zone_strip(view_context, track, columns, cells, root + static_cast<uint32_t>(each) - first_depth,
                     top + each * row, row - 1, list);
    }
  }
}

void add_compact_zones(const ViewContext& view_context, const PlacedTrack& placed, const ScheduleColumns& columns,
                       DisplayList& list) {
  const Snapshot& snapshot = view_context.snapshot;
  const auto cells_of = [&](TrackIndex source) {
    return level_cells(view_context, source, 0, std::max(placed.compact_depth(*snapshot.tracks[source]), 1U));
  };
  LevelCells cells = cells_of(placed.sources.back());
  for (const TrackIndex source : std::span(placed.sources).first(placed.sources.size() - 1))
    cells.overlay(cells_of(source));

  const std::vector<uint32_t> innermost = cells.innermost(cells.levels());
  std::vector<uint32_t> outermost = innermost;
  std::vector<uint32_t> parents = innermost;
  for (uint32_t& level : outermost) level = std::min(level, placed.levels.root);
  for (uint32_t& level : parents) level = std::max(level, 1U) - 1;
  const Metrics& metrics = view_context.layout.metrics;
  const Track& track = *snapshot.tracks[placed.id.track_index()];
  const int top = view_context.layout.row_top(placed, 0) - view_context.scroll;
  const int thin = metrics.thin_strip;
  add_zone_strip(view_context, track, columns, cells.row_at(outermost), 0, top, thin, list);
  add_zone_strip(view_context, track, columns, cells.row_at(parents), 0, top + thin, thin, list);
  add_zone_strip(view_context, track, columns, cells.row_at(innermost), 0, top + 2 * thin, metrics.thin_row, list);
}

int urgency_of_lock_zone(const Dictionary& dictionary, LabelId label) {
  const std::string& name = dictionary.text(dictionary.label(label).name);
  return name.starts_with(kWaitingFor) ? 2 : name.starts_with(kHolding) ? 1 : 0;
}

std::vector<ZoneColumn> lock_columns(const ViewContext& view_context, std::span<const TrackIndex> locks) {
  const Dictionary& dictionary = view_context.reader.dictionary();
  std::vector<ZoneColumn> merged(static_cast<size_t>(view_context.view.width()));
  std::vector<int> urgencies(merged.size(), -1);
  for (const TrackIndex lock : locks) {
    const std::vector<ZoneColumn> cells =
        zone_columns(view_context.reader, *view_context.snapshot.tracks[lock], view_context.view, 0, 1);
    LabelId known = kNoLabel;
    int urgency = 0;
    for (size_t column = 0; column < cells.size(); ++column) {
      const ZoneColumn& cell = cells[column];
      if (cell.label == kNoLabel) continue;
      if (std::exchange(known, cell.label) != cell.label) urgency = urgency_of_lock_zone(dictionary, known);
      // A blink of a wait must not hide what fills the column.
      constexpr float kLeastPart = 0.2F;
      const bool wins = urgency > urgencies[column] ? cell.busy >= kLeastPart * merged[column].busy
                                                    : kLeastPart * cell.busy > merged[column].busy;
      if (!wins) continue;
      merged[column] = cell;
      urgencies[column] = urgency;
    }
  }
  for (size_t column = 1; column < merged.size(); ++column) {
    if (merged[column].label == merged[column - 1].label || merged[column].label == kNoLabel ||
        merged[column - 1].label == kNoLabel)
      continue;
    ++merged[column].begins;
    ++merged[column - 1].ends;
  }
  return merged;
}

void add_lock_waits(const ViewContext& view_context, const PlacedTrack& placed, DisplayList& list) {
  LevelCells cells{static_cast<size_t>(list.width), lock_columns(view_context, placed.sources)};
  // Idling is as faint as a zone can be.
  for (ZoneColumn& cell : cells.cells) {
    if (cell.label != kNoLabel && urgency_of_lock_zone(view_context.reader.dictionary(), cell.label) == 0)
      cell.busy = 0;
  }
  const size_t first_text = list.texts.size();
  add_zone_strip(view_context, *view_context.snapshot.tracks[placed.sources[0]], {}, cells, 0,
                 view_context.layout.row_top(placed, 0) - view_context.scroll, view_context.layout.metrics.thin_row,
                 list);
  for (Text& text : std::span(list.texts).subspan(first_text)) {
    if (text.text.starts_with(kIdleOn)) text.ink = TextColor::normal;
  }
}

}  // namespace kymo::viewer

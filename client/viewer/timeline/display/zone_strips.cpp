// The strips that are made from zones: a track's rows, the heat strip of a collapsed track, and a function's row.
#include <bit>

#include "client/viewer/timeline/display/bins.hpp"
#include "client/viewer/timeline/display/palette.hpp"
#include "client/viewer/timeline/display/scan_columns.hpp"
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

/// A task's zones are lighter where it was suspended, and those outside the context are grey.
void fade(const ViewContext& view_context, const ScheduleColumns& columns, bool is_task, std::span<Texel> texels) {
  constexpr uint32_t kSuspendedBusy = 150;
  const std::optional<uint32_t> wanted = view_context.layout.core;
  const double end = view_context.view.x_of(view_context.layout.context_end);
  for (size_t column = 0; column < texels.size(); ++column) {
    Texel& texel = texels[column];
    if ((texel.second & Texel::kFilled) == 0) continue;
    const std::optional<uint32_t> core = columns.core_at(view_context.reader.dictionary(), column);
    if (wanted && (core != wanted || static_cast<double>(column) >= end)) {
      texel = {kDormantColor, texel.second | Texel::kOwnColor};
    } else if (is_task && !core) {
      const uint32_t own = texel.first & 0xffffffU;
      const uint32_t color = (texel.second & Texel::kOwnColor) != 0 ? own : palette()[own];
      texel = {mix(color, 0xffffff, 0.62F) | std::min(texel.first >> 24U, kSuspendedBusy) << 24U,
               texel.second | Texel::kOwnColor};
    }
  }
}

/// Flags the columns that match. In a search by name alone, a column's main zone is flagged at once, before the scan
/// reaches it.
void flag_matches(const ZoneSearch& search, const Track& track, std::span<const uint8_t> matches,
                  std::span<Texel> texels) {
  const bool goes_by_name = search.query().goes_by_name() && search.wants_track(track);
  for (size_t column = 0; column < texels.size(); ++column) {
    uint32_t& flags = texels[column].second;
    if ((flags & Texel::kFilled) == 0) continue;
    if (matches[column] != 0 || (goes_by_name && search.wants_name(flags & Texel::kNameBits))) flags |= Texel::kMatch;
  }
}

/// Finds the runs of columns that are all one zone: it names the wide ones, and marks those that stop without an end.
void read_runs(const ViewContext& view_context, std::span<const ZoneColumn> cells, std::span<Texel> texels, int top,
               std::vector<Text>& texts) {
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
    if (right - left < metrics.least_label || 4 * metrics.row < 3 * metrics.line) continue;
    const LabelId label = cells[(left + right) / 2].label;
    const NameId name = dictionary.label(label).name;
    texts.push_back(
        {left + metrics.padding * 2 / 3, right - metrics.padding / 2, top + (metrics.row - metrics.line) / 2,
         !view_context.xray && is_dark(color_of(dictionary, label)) ? TextColor::on_dark : TextColor::on_light,
         one_line(dictionary.text(name)), name, (texels[(left + right) / 2].second & Texel::kMatch) != 0});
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

  const NodeScan::TrackPointer& thread = view_context.snapshot.tracks[placed.id.track_index()];
  const auto first_depth = static_cast<uint32_t>(first);
  const auto end_depth = static_cast<uint32_t>(end);
  const std::vector<ZoneColumn> cells =
      zone_columns(view_context.reader, *thread, view_context.view, first_depth, end_depth);
  std::vector<uint8_t> matches;
  if (view_context.search != nullptr)
    matches = match_columns(view_context.reader, *view_context.search, thread, view_context.view, first_depth,
                            end_depth, false);
  const auto width = static_cast<size_t>(list.width);
  for (int depth = first; depth < end; ++depth) {
    const size_t start = static_cast<size_t>(depth - first) * width;
    const auto row_cells = std::span(cells).subspan(start, width);
    if (std::all_of(row_cells.begin(), row_cells.end(), [](const ZoneColumn& cell) { return cell.label == kNoLabel; }))
      continue;
    const std::span<Texel> texels = list.add_strip({top + depth * row, row - 1, StripKind::zones, 0});
    fill_texels(view_context.reader.dictionary(), row_cells, texels);
    const bool runs = thread->traits().has_call_stacks;
    if (view_context.xray && runs) color_by_core(view_context.reader.dictionary(), columns, texels);
    if (runs && (view_context.layout.core || thread->kind == TrackKind::task))
      fade(view_context, columns, thread->kind == TrackKind::task && !view_context.xray, texels);
    if (view_context.search != nullptr)
      flag_matches(*view_context.search, *thread, std::span(matches).subspan(start), texels);
    read_runs(view_context, row_cells, texels, top + depth * row, list.texts);
    // A variable's last value has no end, but is not marked as unfinished.
    if (thread->traits().has_values) {
      for (Texel& texel : texels) texel.second &= ~Texel::kAlert;
    }
  }
}

void add_heat(const ViewContext& view_context, const PlacedTrack& placed, DisplayList& list) {
  const NodeScan::TrackPointer& thread = view_context.snapshot.tracks[placed.id.track_index()];
  const TimeView& view = view_context.view;
  const Track& measured = measure_of(view_context.snapshot, *thread);
  const uint32_t depth = measured.kind == TrackKind::schedule ? 1 : 0;
  if (measured.roots.empty()) return;

  std::vector<float> shares;
  if (view_context.bin != 0) {
    const Bins bins(view, view_context.snapshot.begin, view_context.bin);
    const std::vector<float> by_bin = bins.busy_shares(view_context.reader, measured, depth);
    for (int column = 0; column < list.width; ++column)
      shares.push_back(by_bin[bins.index_of(view.time_at(column + 0.5))]);
  } else {
    for (const ZoneColumn& cell : zone_columns(view_context.reader, measured, view, depth, depth + 1))
      shares.push_back(cell.label != kNoLabel ? cell.busy : -1);
  }
  std::vector<uint8_t> matches(shares.size());
  if (view_context.search != nullptr)
    matches = match_columns(view_context.reader, *view_context.search, thread, view, 0, kMaxDrawnDepth, true);

  const double first = view.x_of(measured.roots.front().begin) - 1;
  const double last = view.x_of(measured.roots.back().end);
  const std::span<Texel> texels = list.add_strip({view_context.layout.row_top(placed, 0) - view_context.scroll,
                                                  view_context.layout.metrics.line, StripKind::heat, 0});
  for (int column = 0; column < list.width; ++column) {
    texels[column] = {
        std::bit_cast<uint32_t>(std::min(shares[column], 1.0F)),
        (column > first && column <= last ? Texel::kFilled : 0) | (matches[column] != 0 ? Texel::kMatch : 0)};
  }
}

void add_function(const ViewContext& view_context, const PlacedTrack& placed, DisplayList& list) {
  const FunctionScan& scan = *view_context.functions->at(placed.id.function_name());
  constexpr size_t kMostThreads = 20'000;
  constexpr size_t kMostLeaves = 200;
  const uint64_t misses = view_context.reader.misses();
  const std::vector<TrackIndex> threads =
      scan.threads_in(view_context.reader, view_context.snapshot, view_context.view.range(), kMostThreads);
  std::vector<uint8_t> columns(static_cast<size_t>(list.width));
  size_t leaves_left = kMostLeaves;
  for (const TrackIndex track_index : threads)
    add_function_columns(view_context.reader, scan, view_context.snapshot.tracks[track_index], view_context.view,
                         columns, leaves_left);

  const Metrics& metrics = view_context.layout.metrics;
  const int top = view_context.layout.row_top(placed, 0) - view_context.scroll;
  const char* remark = view_context.reader.misses() != misses || misses >= NodeScan::kMostMisses ? "still reading…"
                       : threads.size() == kMostThreads ? "only the first 20,000 threads"
                       : leaves_left == 0               ? "coarse: very many threads"
                                                        : nullptr;
  if (remark != nullptr) list.texts.push_back({metrics.padding, list.width, top, TextColor::scale, remark});
  const std::span<Texel> texels = list.add_strip({top, metrics.line, StripKind::states, 0});
  for (size_t column = 0; column < columns.size(); ++column) {
    const uint8_t flags = columns[column];
    const FunctionState state = (flags & NodeMap::kManyStarts) != 0     ? FunctionState::several
                                : (flags & FunctionScan::kRunning) != 0 ? FunctionState::running
                                                                        : FunctionState::suspended;
    if (flags != 0) texels[column] = {static_cast<uint32_t>(state), Texel::kFilled};
  }
  if (placed.has_legend) list.legends.push_back(top + metrics.line + metrics.padding / 2);
}

}  // namespace kymo::viewer

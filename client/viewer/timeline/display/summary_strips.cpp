// The strips that sum up zones: the heat of a collapsed track or a folded pool, and a function's row.
#include <fmt/core.h>

#include <bit>

#include "client/analysis/waits/scheduling.hpp"
#include "client/viewer/timeline/columns/bins.hpp"
#include "client/viewer/timeline/columns/scan_columns.hpp"
#include "client/viewer/timeline/display/strips.hpp"

namespace kymo::viewer {
namespace {

/// For each column, the share of its time or of its bin's in which the track was busy. Negative where it never was.
std::vector<float> busy_shares_of(const ViewContext& view_context, const Track& measured) {
  const TimeView& view = view_context.view;
  const uint32_t depth = measured.kind == TrackKind::schedule ? 1 : 0;
  std::vector<float> shares;
  if (view_context.bin != 0) {
    const Bins bins(view, view_context.snapshot.begin, view_context.bin);
    const std::vector<float> by_bin = bins.busy_shares(view_context.reader, measured, depth);
    for (int column = 0; column < view.width(); ++column)
      shares.push_back(by_bin[bins.index_of(view.time_at(column + 0.5))]);
  } else {
    for (const ZoneColumn& cell : zone_columns(view_context.reader, measured, view, depth, depth + 1))
      shares.push_back(cell.label != kNoLabel ? cell.busy : -1);
  }
  return shares;
}

/// How many threads the strip of a folded heading may read. The folded machines in view share one budget.
size_t most_threads_read(const ViewContext& view_context, const PlacedTrack& placed) {
  constexpr size_t kOfPool = 128;
  constexpr size_t kOfMachines = 72;
  constexpr size_t kLeast = 5;
  if (placed.id.kind != DisplayKind::machine) return kOfPool;
  const auto folded = std::ranges::count_if(view_context.scrolled_tracks(), [](const PlacedTrack& each) {
    return each.id.kind == DisplayKind::machine && each.is_folded;
  });
  return std::max(kOfMachines / std::max(static_cast<size_t>(folded), size_t{1}), kLeast);
}

}  // namespace

void add_pool(const ViewContext& view_context, const PlacedTrack& placed, DisplayList& list) {
  if (!placed.is_folded || placed.sources.empty()) return;
  const Snapshot& snapshot = view_context.snapshot;
  const Range range = view_context.view.range();
  std::vector<const Track*> in_view;
  for (const TrackIndex source : placed.sources) {
    const Track& measured = measure_of(snapshot, *snapshot.tracks[source]);
    if (!measured.roots.empty() && range.overlaps(measured.roots.front().begin, measured.roots.back().end))
      in_view.push_back(&measured);
  }
  const size_t stride = in_view.size() / most_threads_read(view_context, placed) + 1;
  const size_t cores =
      precision_of(snapshot, placed.machine) == Precision::exact ? count_cores(snapshot, placed.machine) : SIZE_MAX;
  const float weight =
      static_cast<float>(stride) / static_cast<float>(std::clamp<size_t>(cores, 1, placed.sources.size()));
  const Metrics& metrics = view_context.layout.metrics;
  const int top = view_context.layout.row_top(placed, 0) - view_context.scroll;
  std::vector<float> sums(static_cast<size_t>(list.width), -1);
  for (size_t index = 0; index < in_view.size(); index += stride) {
    const std::vector<float> shares = busy_shares_of(view_context, *in_view[index]);
    for (size_t column = 0; column < sums.size(); ++column) {
      if (shares[column] >= 0) sums[column] = std::max(sums[column], 0.0F) + shares[column] * weight;
    }
  }
  const std::span<Texel> texels = list.add_strip({top + 1, metrics.line - 2, StripKind::heat, 0});
  for (size_t column = 0; column < sums.size(); ++column)
    texels[column] = {std::bit_cast<uint32_t>(std::min(sums[column], 1.0F)), sums[column] >= 0 ? Texel::kFilled : 0};
  if (stride != 1)
    list.texts.push_back(
        {metrics.padding, list.width, top, TextColor::scale, fmt::format("estimated from one thread in {}", stride)});
}

void add_heat(const ViewContext& view_context, const PlacedTrack& placed, DisplayList& list) {
  const NodeScan::TrackPointer& thread = view_context.snapshot.tracks[placed.id.track_index()];
  const TimeView& view = view_context.view;
  const Track& measured = measure_of(view_context.snapshot, *thread);
  if (measured.roots.empty()) return;

  const std::vector<float> shares = busy_shares_of(view_context, measured);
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

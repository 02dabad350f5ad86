// The check for leaks: call paths whose live memory keeps rising. Memory that is allocated once and kept, or that
// levels off as a cache does, is no leak.
#include <fmt/core.h>

#include <map>

#include "client/analysis/findings/slices.hpp"
#include "client/analysis/reports/memory.hpp"
#include "client/analysis/reports/summary.hpp"
#include "client/analysis/units.hpp"
#include "client/capture/model/runtime_frames.hpp"

namespace kymo::analysis::checks {
namespace {

constexpr int kLeastLeakRises = 4;      // of the nine slices after the first, which is start-up
constexpr double kMostLeakFalls = 0.2;  // of the sum of the rises
constexpr double kLeastLateLeak = 0.1;  // the share of the whole rise that the last three slices have
constexpr double kLeastLeakBytes = 1024;
constexpr double kLeastLeakBlocks = 4;
constexpr double kLeastGrowingBlock = 1 << 20;  // fewer blocks count if they are this large, as one growing array is
constexpr double kSevereLeakRate = 1 << 20;     // bytes a second

using NetBlocks = std::array<SliceBlocks, kSlices>;

struct Rise {
  double bytes = 0;
  double blocks = 0;
  int slices = 0;  // in which the bytes rose
};

Rise rise_in(std::span<const SliceBlocks> slices) {
  Rise rise;
  for (const SliceBlocks& slice : slices) {
    rise.bytes += to_double(slice.bytes);
    rise.blocks += to_double(slice.blocks);
    rise.slices += slice.bytes > 0 ? 1 : 0;
  }
  return rise;
}

bool is_leak(const NetBlocks& net) {
  constexpr size_t kThird = (kSlices - 1) / 3;
  const std::span<const SliceBlocks> later = std::span(net).subspan(1);
  const Rise rise = rise_in(later);
  double falls = 0;
  for (const SliceBlocks& slice : later) falls -= std::min(to_double(slice.bytes), 0.0);
  return rise.slices >= kLeastLeakRises && falls <= kMostLeakFalls * (rise.bytes + falls) &&
         rise_in(later.last(kThird)).bytes >= kLeastLateLeak * rise.bytes &&
         rise.bytes >= (rise.blocks >= kLeastLeakBlocks ? kLeastLeakBytes : kLeastGrowingBlock);
}

SeriesIndex chart_of_pool(const Context& context, uint32_t stream, const std::string& pool) {
  for (const SeriesIndex index : context.snapshot.series.indices()) {
    const Series& series = *context.snapshot.series[index];
    if (series.signal == Signal::memory && series.stream == stream && context.text(series.name) == pool) return index;
  }
  return kNoSeries;
}

Finding describe_leak(const Context& context, const Track& pool, std::vector<std::string> stack, const NetBlocks& net,
                      bool has_callees) {
  const Rise rise = rise_in(net);
  const double rate = context.share_of(rise_in(std::span(net).subspan(1)).bytes) * kSecond * kSlices / (kSlices - 1);
  Finding finding{.kind = FindingKind::leak, .name = pool.name, .is_severe = rate >= kSevereLeakRate, .weight = rate};
  const char* where = has_callees ? "under" : "in";
  const auto caller =
      std::find_if(stack.rbegin(), stack.rend(), [](const auto& name) { return !is_runtime_frame(name); });
  finding.title = fmt::format("{} leaks {}", in_quotes(pool.name), format_value(rate, "bytes/s"));
  if (caller != stack.rend()) finding.title += fmt::format(" {} {}", where, in_quotes(*caller));
  finding.evidence = {
      fmt::format("{} in {} were allocated and not freed. Their sum rose in {} of {} equal slices of time.",
                  format_bytes(rise.bytes),
                  count_of(static_cast<uint64_t>(std::max<int64_t>(rounded(rise.blocks), 0)), "block"), rise.slices,
                  kSlices),
      stack.empty() ? "They come from many call paths, none of which stands out alone."
                    : fmt::format("They were allocated {} {}.", where, short_stack(stack))};
  if (context.snapshot.processes.size() > 1 && pool.process != kNoProcess)
    finding.evidence.push_back("The process is " + in_quotes(title_of(context.snapshot, pool.process)) + ".");
  finding.places = {
      {.label = "The pool's chart", .range = context.range, .series = chart_of_pool(context, pool.stream, pool.name)}};
  finding.numbers = {
      {"bytes", rounded(rise.bytes)}, {"blocks", rounded(rise.blocks)}, {"bytes_per_second", rounded(rate)}};
  finding.stack = std::move(stack);
  return finding;
}

/// Goes from callees to callers. What is too little to be a leak in one path is added to its caller, so a leak that is
/// spread over many run-time names is still found.
void add_leaks(Context& context, const Track& pool, SlicedPaths<SliceBlocks> paths) {
  std::vector<bool> has_callees(paths.nodes.size());
  for (auto index = static_cast<uint32_t>(paths.nodes.size()); index-- != 0;) {
    const auto& node = paths.nodes[index];
    if (is_leak(node.slices)) {
      context.result.list.push_back(
          describe_leak(context, pool, paths.stack_of(context.dictionary, index), node.slices, has_callees[index]));
    } else if (index != 0) {
      if (rise_in(node.slices).bytes > 0) has_callees[node.parent] = true;
      for (size_t slice = 0; slice < kSlices; ++slice) {
        add_to(paths.nodes[node.parent].slices[slice].bytes, node.slices[slice].bytes);
        add_to(paths.nodes[node.parent].slices[slice].blocks, node.slices[slice].blocks);
      }
    }
  }
}

}  // namespace

void check_leaks(Context& context) {
  if (const char* advice = advice_on_memory(context.snapshot)) return context.skip(FindingKind::leak, advice);
  if (context.scope.area) return context.skip(FindingKind::leak, "a block may be freed in another state");
  if (!context.scope.where.empty()) return context.skip(FindingKind::leak, "a block may be freed outside the matches");

  // A block is freed at any time, so a zone or a task can only be chosen by the allocation's stack of zones.
  Scope traced{.function = context.scope.function ? context.scope.function : context.scope.task};
  std::map<TrackIndex, std::vector<TrackIndex>> pools;
  for (const TrackKind kind : {TrackKind::zone_traces, TrackKind::traces}) {
    if (kind == TrackKind::traces && traced.function) continue;
    for (const TrackIndex index : scope_for(kind, context.snapshot, context.scope).tracks) {
      if (context.track(index).parent != kNoTrack) pools[context.track(index).parent].push_back(index);
    }
  }
  if (pools.empty()) return context.skip(FindingKind::leak, "that part of the capture has no allocations");
  double done = 0;
  for (const auto& [pool, tracks] : pools) {
    traced.tracks = tracks;
    add_leaks(context, context.track(pool),
              slice_blocks(context, traced, context.track(pool).name, done++ / to_double(pools.size())));
    if (context.is_cancelled) return;
  }
}

}  // namespace kymo::analysis::checks

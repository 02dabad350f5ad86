#include "client/analysis/findings/slices.hpp"

#include "client/analysis/scope_walk.hpp"
#include "client/analysis/units.hpp"

namespace kymo::analysis::checks {

SlicedCalls slice_calls(Context& context) {
  constexpr size_t kMostTracks = 256;
  // Where the index has tables by path, a slice of one track takes about a hundred nodes at most.
  constexpr size_t kNodesPerSlice = 4096;

  SlicedCalls sliced{.tracks = context.scope.tracks};
  std::erase_if(sliced.tracks, [&](TrackIndex each) { return context.track(each).zones == 0; });
  sliced.is_whole = sliced.tracks.size() <= kMostTracks;
  keep_top(sliced.tracks, kMostTracks, [&](TrackIndex each) { return context.track(each).zones; });

  Scope part = context.scope;
  for (size_t index = 0; index < sliced.tracks.size(); ++index) {
    part.tracks = {sliced.tracks[index]};
    for (size_t slice = 0; slice < kSlices; ++slice) {
      part.range = slices_of(context.range, slice, slice);
      size_t nodes = 0;
      const auto has_budget = [&](double) {
        return context.go_on(0.8 * to_double(index) / to_double(sliced.tracks.size())) &&
               ++nodes <= kNodesPerSlice / sliced.tracks.size();
      };
      const auto add = [&](TrackIndex, const PathTable& table) {
        const auto slots = sliced.paths.slots_for(context.dictionary, table);
        for (size_t row = 1; row < slots.size(); ++row) {
          sliced.is_whole &= slots[row].is_own;
          if (!slots[row].is_own) continue;
          SliceCalls& calls = sliced.paths.nodes[slots[row].node].slices[slice];
          calls.count += table.rows[row].finished;
          calls.sum += to_double(table.rows[row].sum);
          calls.min = std::min(calls.min, table.rows[row].min);
        }
      };
      sliced.is_whole &= visit_paths(context.reader, context.snapshot, part, has_budget, add);
      if (context.is_cancelled) return sliced;
    }
  }
  return sliced;
}

SlicedPaths<SliceBlocks> slice_blocks(Context& context, Scope scope, const std::string& pool, double done) {
  std::vector<NameId> metrics;
  for (const std::string_view end : {kBytesMetric, kBlocksMetric, kFreedBytesMetric, kFreedBlocksMetric})
    metrics.push_back(context.dictionary.find_name(pool + std::string(end)).value_or(kNoName));

  SlicedPaths<SliceBlocks> paths;
  for (size_t slice = 0; slice < kSlices; ++slice) {
    scope.range = slices_of(context.range, slice, slice);
    const auto add = [&](TrackIndex, const PathTable& table) {
      const auto slots = paths.slots_for(context.dictionary, table);
      for (const PathAmount& amount : table.amounts) {
        const auto metric =
            std::find(metrics.begin(), metrics.end(), context.dictionary.site(amount.metric).name) - metrics.begin();
        if (metric == std::ssize(metrics)) continue;
        SliceBlocks& net = paths.nodes[slots[amount.path].node].slices[slice];
        add_to(metric % 2 == 0 ? net.bytes : net.blocks, metric < 2 ? amount.value : -amount.value);
      }
    };
    if (!visit_paths(context.reader, context.snapshot, scope, context.progress_at(done), add)) break;
  }
  return paths;
}

}  // namespace kymo::analysis::checks

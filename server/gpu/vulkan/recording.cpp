#include "server/gpu/vulkan/recording.hpp"

#include <algorithm>

namespace kymo::gpu::vulkan {

uint32_t Recording::add_stamp(uint32_t views) {
  if (views > QueryBlock::kSize) return kNoStamp;
  if (used_in_block + views > QueryBlock::kSize) {
    const std::optional<QueryBlock> block = lacks_queries ? std::nullopt : pools.take();
    lacks_queries = !block;
    if (!block) return kNoStamp;
    blocks.push_back(*block);
    used_in_block = 0;
  }
  const auto [pool, first] = blocks.back();
  const uint32_t query = first + used_in_block;
  used_in_block += views;
  if (runs.empty() || runs.back().pool != pool || runs.back().first + runs.back().stamps != query)
    runs.push_back({pool, query});
  runs.back().queries = runs.back().stamps++ + views;
  return stamps++;
}

void Recording::add_mark(Mark::Kind kind, uint32_t stamp, kymo_site* site, std::string_view name) {
  marks.push_back({kind, stamp, site, static_cast<uint32_t>(names.size()), static_cast<uint32_t>(name.size())});
  if (!name.empty()) names += name;
}

void Recording::append(const std::shared_ptr<Recording>& secondary) {
  is_simultaneous |= secondary->is_simultaneous;
  lacks_queries |= secondary->lacks_queries;
  if (secondary->marks.empty()) return;
  // A second execution overwrites the first's timestamps, so neither has any.
  const bool is_repeated = secondary->is_simultaneous && std::ranges::count(secondaries, secondary) != 0;
  if (is_repeated) {
    uint32_t first = 0;
    for (const QueryRun& run : runs) {
      if (!secondary->runs.empty() && run.pool == secondary->runs[0].pool && run.first == secondary->runs[0].first)
        break;
      first += run.stamps;
    }
    for (Mark& mark : marks) mark.stamp = mark.stamp - first < secondary->stamps ? kNoStamp : mark.stamp;
  }
  for (const Mark& mark : secondary->marks) {
    add_mark(mark.kind, mark.stamp != kNoStamp && !is_repeated ? stamps + mark.stamp : kNoStamp, mark.site,
             secondary->name_of(mark));
  }
  if (is_repeated) return;
  runs.insert(runs.end(), secondary->runs.begin(), secondary->runs.end());
  stamps += secondary->stamps;
  secondaries.push_back(secondary);
}

void Recording::clear() {
  if (!blocks.empty()) {
    pools.give_back(std::span(blocks).subspan(1));
    blocks.resize(1);
    used_in_block = 0;
  }
  runs.clear();
  marks.clear();
  names.clear();
  secondaries.clear();
  stamps = 0;
  end_stamp = kNoStamp;
  ends_suspended = is_simultaneous = lacks_queries = false;
}

}  // namespace kymo::gpu::vulkan

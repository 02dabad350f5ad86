// What the layer has put into one recording of a command buffer: its timestamps, and the zones between them.
#pragma once

#include <memory>
#include <string>

#include "server/gpu/timestamps.hpp"
#include "server/gpu/vulkan/query_pools.hpp"

namespace kymo::gpu::vulkan {

/// Queries that follow each other in a pool.
struct QueryRun {
  VkQueryPool pool = VK_NULL_HANDLE;
  uint32_t first = 0;
  uint32_t stamps = 0;
  uint32_t queries = 0;  // more than `stamps` if the last is in a multiview pass, where it takes a query for each view
};

/// The begin or the end of a zone. An end closes the innermost zone of its own kind.
struct Mark {
  enum class Kind : uint8_t { pass, label, source };

  Kind kind = Kind::pass;
  uint32_t stamp = kNoStamp;
  kymo_site* site = nullptr;  // null for an end
  uint32_t name_start = 0;    // in `Recording::names`
  uint32_t name_size = 0;
};

/// It does not change once the command buffer has ended. Submissions share it, and keep its queries until their results
/// have been read.
struct Recording {
  explicit Recording(QueryPools& query_pools) : pools(query_pools) {}
  ~Recording() { pools.give_back(blocks); }
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  /// Takes the next timestamp's query, which is the last of `runs`. Returns its index, or kNoStamp if none is left.
  uint32_t add_stamp(uint32_t views = 1);
  [[nodiscard]] uint32_t last_query() const { return runs.back().first + runs.back().stamps - 1; }
  void add_mark(Mark::Kind kind, uint32_t stamp, kymo_site* site = nullptr, std::string_view name = {});
  [[nodiscard]] std::string_view name_of(const Mark& mark) const {
    return std::string_view(names).substr(mark.name_start, mark.name_size);
  }
  /// Adds the zones and timestamps of a secondary command buffer that is executed here.
  void append(const std::shared_ptr<Recording>& secondary);
  /// Makes it ready for another recording. It keeps its memory and its first block.
  void clear();

  QueryPools& pools;
  std::vector<QueryBlock> blocks;
  uint32_t used_in_block = QueryBlock::kSize;
  std::vector<QueryRun> runs;  // in the order of execution, with those of secondaries
  uint32_t stamps = 0;
  std::vector<Mark> marks;
  std::string names;
  std::vector<std::shared_ptr<Recording>> secondaries;

  uint32_t end_stamp = kNoStamp;
  bool ends_suspended = false;   // in a render pass that the next command buffer resumes
  bool is_simultaneous = false;  // it, or one of its secondaries, may be pending more than once
  bool lacks_queries = false;

  // The device's mutex guards these. Two queues that run it at once write to the same queries.
  const void* last_queue = nullptr;
  uint32_t pending = 0;
  uint32_t races = 0;
};

}  // namespace kymo::gpu::vulkan

#pragma once

#include "client/derive/memory/spilled_blocks.hpp"
#include "client/derive/samples/traces.hpp"

namespace kymo::derive {

/// Pairs allocations and frees, and charts each memory pool's live bytes.
///
/// Allocations and frees are both written as amounts under the path that allocated, added up over ticks of 0.1 to 1 ms.
/// So what is live at any time is a sum of the index's tables.
class Pools {
 public:
  static constexpr size_t kMostBlocksInMemory = size_t{12} << 20U;

  /// Live blocks beyond `most_in_memory` are spilled to a temporary file.
  Pools(CorrelationContext& context, Traces& traces, size_t most_in_memory = kMostBlocksInMemory)
      : context_(context), traces_(traces), most_in_memory_(most_in_memory) {}

  /// Processes an allocation or a free. `path` is an allocation's path in Traces. Returns false to have the step
  /// retried later, as `policy` may allow.
  bool take(const Step& step, uint32_t path, RepairPolicy policy);
  /// Processes an Extension::resize or Extension::resized.
  bool take_resize(const Step& step, RepairPolicy policy);
  /// Processes an Extension::discard.
  void discard(const Step& step);
  /// Counts the block that the thread is resizing, if there is one, as freed.
  void finish_resize(TrackIndex thread, Nanos time);
  void flush();

  /// After a gap: marks the block of this allocation as still live. Returns false if there is no such block.
  bool set_aside(const Step& allocation);
  /// Counts all other blocks as freed at `time`.
  void free_all_but_set_aside(Nanos time);
  /// Stops counting all blocks as live, with a warning, because any may be freed unseen after `time`.
  void write_off_at_pause(Nanos time);

 private:
  struct Change {
    uint32_t track = 0;
    uint32_t path = 0;
    std::array<int64_t, 4> amounts{};  // bytes and blocks that were allocated, and those that were freed
  };
  struct Pool {
    uint32_t chart = 0;
    uint32_t site = 0;
    std::array<uint32_t, 4> metrics{};
    NameId name = 0;
    BlockTable blocks;
    SpilledBlocks spilled;
    int64_t live = 0;
    int64_t peak = 0;
    bool has_changed = false;
    bool has_written_off = false;

    // The changes within the current tick.
    std::vector<Change> changes;
    Nanos first = 0;
    Nanos last = kStartOfTime;
    int64_t most = 0;
    Nanos most_at = 0;
    size_t changes_to_most = 0;
  };

  /// A block that has left its pool's table, but still counts as live.
  struct Resize {
    TrackIndex thread;
    Pool* pool = nullptr;
    BlockTable::Block block;
  };

  Pool* pool_of(NameId name, Nanos time);
  static uint64_t key_in(const Pool& pool, NameId name, uint64_t address);
  std::optional<BlockTable::Block> remove(Pool& pool, uint64_t key);
  void add(Pool& pool, const BlockTable::Block& block);
  std::optional<Resize> pop_resize(TrackIndex thread);
  void spill();
  void free_all(Pool& pool, Nanos time);
  void change(Pool& pool, const BlockTable::Block& block, bool is_freed, Nanos time);
  void write(const Pool& pool, std::span<Change> changes, Nanos time);
  void flush(Pool& pool);

  CorrelationContext& context_;
  Traces& traces_;
  size_t most_in_memory_;
  std::unordered_map<NameId, Pool> pools_;
  std::pair<const NameId, Pool>* last_pool_ = nullptr;
  std::vector<Pool*> changed_;   // since the last flush of all
  std::vector<Resize> resizes_;  // at most one for each thread
  std::vector<std::pair<Pool*, BlockTable::Block>> set_aside_;
  size_t blocks_in_memory_ = 0;
};

}  // namespace kymo::derive

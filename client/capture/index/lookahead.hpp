// Spreads the cost of indexing over several cores.
//
// Workers decode blocks, and summarize each from the stack that it carries. The indexer's thread takes the results in
// order, and merges each summary into its leaf. So even one busy thread's blocks are indexed in parallel, while the
// file and the checks keep a single writer.
#pragma once

#include "client/capture/executor/ordered_work_pool.hpp"
#include "client/capture/index/leaf_builder.hpp"

namespace kymo::capture {

/// What can be computed from a valid block without the blocks before it, which is most of the cost of indexing it.
struct PreparedBlock {
  Block block;
  std::optional<LeafBuilder> part;
};

/// Prepares blocks on worker threads, and passes every chunk to the indexer's thread in order.
class Lookahead {
 public:
  /// Indexes one chunk. The argument is null for a chunk that has not been prepared.
  using Take = std::function<void(PreparedBlock*)>;

  Lookahead(Dictionary& dictionary, unsigned workers) : dictionary_(dictionary), pool_(workers) {}

  /// Queues a chunk, which must stay valid until `take` has been called. That happens by the end of `finish`.
  void add(uint32_t stream, const Chunk& chunk, Take take);
  void finish() { pool_.finish(); }

 private:
  struct Slot {
    PreparedBlock prepared;
    bool is_valid = false;
  };

  Dictionary& dictionary_;
  std::deque<Slot> slots_;
  std::vector<Slot*> free_slots_;
  OrderedWorkPool pool_;
};

}  // namespace kymo::capture

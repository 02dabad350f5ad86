#pragma once

#include "client/capture/index/leaf_builder.hpp"
#include "client/capture/storage/ordered_work_pool.hpp"

namespace kymo::capture {

/// What can be worked out from a sound block without knowing those before it, which is most of the cost of indexing it.
struct PreparedBlock {
  Block block;
  std::optional<LeafBuilder> part;
};

/// Prepares blocks on other threads, while the indexer's own takes every chunk in its turn.
class Lookahead {
 public:
  /// It gets null for a chunk that has not been prepared.
  using Take = std::function<void(PreparedBlock*)>;

  Lookahead(Dictionary& dictionary, unsigned workers) : dictionary_(dictionary), pool_(workers) {}

  /// The chunk must stay valid until it has been taken, which is by the end of `finish`.
  void add(uint32_t stream, const Chunk& chunk, Take take);
  void finish() { pool_.finish(); }

 private:
  struct Slot {
    PreparedBlock prepared;
    bool is_sound = false;
  };

  Dictionary& dictionary_;
  std::deque<Slot> slots_;
  std::vector<Slot*> free_slots_;
  OrderedWorkPool pool_;
};

}  // namespace kymo::capture

#include "client/capture/index/lookahead.hpp"

#include <algorithm>

namespace kymo::capture {
namespace {

/// Indexing a small block costs less than handing it to a worker, and many huge blocks would take too much memory.
bool is_worth_preparing(const Chunk& chunk) {
  constexpr uint32_t kLeastEvents = 1024;
  constexpr uint64_t kMostBytes = uint64_t{1} << 20U;
  if (chunk.header.kind != ChunkKind::block || chunk.header.flags != 0) return false;
  ByteReader in(chunk.body);
  const BlockHeader header = BlockHeader::read(in);
  in.get_uint();
  return header.events >= kLeastEvents && in.get_uint() <= kMostBytes;
}

/// Near the limit on run-time names, blocks must add their names in order. Otherwise the workers' timing would decide
/// which names get a row.
bool may_pass_name_limit(const Dictionary& dictionary, const Block& block) {
  return dictionary.label_count() >= Dictionary::kMaxRunTimeNames / 2 &&
         std::ranges::any_of(block.palette, [](Symbol symbol) { return kind_of(symbol) == EventKind::begin_named; });
}

}  // namespace

void Lookahead::add(uint32_t stream, const Chunk& chunk, Take take) {
  if (!pool_.has_workers()) return take(nullptr);
  if (!is_worth_preparing(chunk)) {
    pool_.add({}, [take = std::move(take)] { take(nullptr); });
    // Later blocks cannot be summarized until their sites and their clock are in the dictionary.
    if (const ChunkKind kind = chunk.header.kind;
        kind == ChunkKind::sites || kind == ChunkKind::source || kind == ChunkKind::clock)
      finish();
    return;
  }
  if (free_slots_.empty()) free_slots_.push_back(&slots_.emplace_back());
  Slot* const slot = free_slots_.back();
  free_slots_.pop_back();
  pool_.add(
      [this, slot, stream, body = chunk.body] {
        PreparedBlock& prepared = slot->prepared;
        slot->is_valid = dictionary_.clocks.decode(stream, body, prepared.block);
        prepared.part.reset();
        if (slot->is_valid && !may_pass_name_limit(dictionary_, prepared.block))
          prepared.part = LeafBuilder::part_for(dictionary_, stream, prepared.block);
      },
      [this, slot, take = std::move(take)] {
        take(slot->is_valid ? &slot->prepared : nullptr);
        free_slots_.push_back(slot);
      });
}

}  // namespace kymo::capture

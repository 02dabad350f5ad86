// Decodes and validates the body of a `block` chunk, which format.hpp specifies.
#pragma once

#include <vector>

#include "common/format/records.hpp"

namespace kymo {

struct Payload {
  int64_t number = 0;
  std::string_view text;  // repeats of a text within a block have the same address
};

/// A block, decoded and checked: its times ascend, and no event ends or describes a zone that is not open.
/// Texts point into the object itself, which is meant to be used again for the next block.
class Block {
 public:
  /// Returns false when `body` is not a valid block.
  [[nodiscard]] bool decode(Bytes body);

  [[nodiscard]] bool is_checkpoint() const { return (header.flags & kBlockCheckpoint) != 0; }
  /// The decompressed columns, as format.hpp specifies them.
  [[nodiscard]] Bytes columns() const { return unpacked_; }

  BlockHeader header;      // its count of events includes those that were `zone_name`s
  uint32_t max_depth = 0;  // over kMaxDepth in a block that was refused for that
  uint32_t min_depth = 0;
  uint32_t late_names = 0;  // `zone_name` events that have become texts

  // Only in a checkpoint.
  uint32_t system_thread = 0;
  std::string_view thread_name;
  std::vector<StackRecord> stack;

  std::vector<Symbol> palette;
  std::vector<uint16_t> symbols;  // one palette index per event
  std::vector<Nanos> times;       // one per event
  std::vector<Payload> payloads;  // one for each event that `has_payload`

 private:
  template <typename T>
  bool get_planes(ByteReader& in, unsigned planes, uint32_t sparse, std::vector<T>& values);
  bool read_checkpoint(Bytes bytes);
  bool read_symbols(ByteReader& in);
  bool read_times(ByteReader& in);
  bool read_payloads_and_nesting(ByteReader& in);
  void apply_zone_names();
  std::string_view get_repeatable(ByteReader& in);

  std::vector<uint8_t> unpacked_;
  std::vector<uint8_t> plane_;
  std::vector<uint16_t> short_steps_;
  std::vector<uint32_t> steps_;
  std::vector<std::string_view> texts_;  // the texts so far that a later payload may refer to
  // By palette index.
  std::vector<int8_t> depth_steps_;
  std::vector<uint64_t> last_numbers_;
  std::vector<ByteReader> attributes_;  // what is left of each attribute's column
};

}  // namespace kymo

#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "client/analysis/range.hpp"
#include "common/block_reader.hpp"
#include "common/block_writer.hpp"
#include "common/buffer.hpp"

namespace kymo {

/// Writes one track's blocks again, with only their events in a range. It starts as a reader that joins late does: with
/// a checkpoint of the zones that are open.
class BlockCutter {
 public:
  /// All the cutters of a capture share these.
  struct Tools {
    Range range;
    Nanos shift = 0;
    /// May change an event in the range, and returns how many of the program's events it is; none to leave it out.
    std::function<std::optional<uint32_t>(Symbol, Payload&)> edit;
    std::function<void(MutableBytes chunk)> write;
    std::unique_ptr<BlockWriter> writer = std::make_unique<BlockWriter>();
    std::vector<uint8_t> room;
  };

  void take(const Block& block, Tools& tools);
  /// For zones that were open throughout the range, with no later block.
  void finish(Tools& tools);

  /// The last point of each counter before the range, by its symbol.
  std::map<Symbol, LastValueRecord> last_values;

 private:
  struct Open {
    Symbol symbol;
    uint32_t color;
    Nanos begin;
    std::string name;
  };

  void follow(Symbol symbol, Nanos time, const Payload& payload);
  void take_late(const Block& block, size_t first, const Payload* next_payload, Tools& tools);
  void add(Symbol symbol, Nanos time, const Payload& payload, uint32_t program_events, Tools& tools);
  void open_block(Nanos start, Tools& tools);
  void close_block(uint32_t flags, Tools& tools);

  BlockHeader source_;  // of the last that was used
  bool has_source_ = false;
  uint32_t system_thread_ = 0;
  std::string name_;
  std::vector<Open> stack_;
  BlockHeader next_;
  Buffer checkpoint_;
  bool needs_checkpoint_ = true;
  bool is_over_ = false;
};

}  // namespace kymo

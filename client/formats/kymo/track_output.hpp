// Writes the blocks of one track of a cut or merged capture.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "client/formats/kymo/clock_move.hpp"
#include "common/base/buffer.hpp"
#include "common/format/block_reader.hpp"
#include "common/format/block_writer.hpp"

namespace kymo::formats {

/// What the tracks of one capture share. Only one of them can have a block open at a time.
struct BlockTools {
  ClockMove move;  // of every time
  std::unique_ptr<BlockWriter> writer = std::make_unique<BlockWriter>();
  std::vector<uint8_t> room;
};

/// A zone that is open in a track, with the texts and numbers that it has been given so far.
struct CarriedZone {
  struct Detail {
    Symbol symbol = 0;
    int64_t number = 0;
    std::string text;
  };

  Symbol symbol = 0;
  uint32_t color = 0;
  Nanos begin = 0;
  std::string name;  // of a begin_named
  std::vector<Detail> details;
};

class TrackOutput {
 public:
  using Write = std::function<void(MutableBytes chunk)>;

  /// `flags` are set on every block.
  TrackOutput(BlockTools& tools, uint32_t id, uint32_t system_id, std::string_view name, uint32_t flags, Write write)
      : tools_(tools), write_(std::move(write)), system_id_(system_id), name_(name), flags_(flags), next_{id} {}

  /// Starts a block that goes on from the one before it.
  void open(Nanos start);
  /// Starts a checkpoint block, which lists the open zones. After a `gap`, the index counts no time between the two
  /// blocks, and the zones that the stack no longer has are unfinished.
  void open(Nanos start, std::span<const CarriedZone> stack, bool gap);
  /// Adds an event, and starts another block first if the current block is full.
  void add(Symbol symbol, Nanos time, const Payload& payload = {}, uint32_t program_events = 0);
  /// Does nothing unless a block is open.
  void close(uint32_t flags = 0);

  /// Sets the block's count of program events. Use it for a block that is copied whole, whose original count is right.
  void set_program_events(uint32_t count) { next_.program_events = count; }

  [[nodiscard]] bool is_open() const { return is_open_; }
  [[nodiscard]] bool is_full() const { return tools_.writer->room() == 0; }
  [[nodiscard]] uint32_t events() const { return tools_.writer->events(); }
  [[nodiscard]] bool has_blocks() const { return next_.sequence != 0; }
  /// The time of the last event or block. Nothing can be written before that time.
  [[nodiscard]] Nanos time() const { return time_; }

 private:
  BlockTools& tools_;
  Write write_;
  uint32_t system_id_;
  std::string_view name_;
  uint32_t flags_;
  BlockHeader next_;
  Buffer checkpoint_;
  uint32_t depth_ = 0;
  Nanos time_ = kStartOfTime;
  bool is_open_ = false;
};

}  // namespace kymo::formats

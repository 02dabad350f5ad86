// Encodes events as a `block` chunk, which format.hpp specifies. Within a block, each run-time name is stored once and
// a counter's whole numbers are stored as differences. So both take a byte or so per event, and the client looks a name
// up once per block. Each attribute has a column of its own, in which like values lie together.
#pragma once

#include <array>

#include "common/format/chunk.hpp"
#include "common/format/records.hpp"

namespace kymo {

/// Turns one thread's events into the columns of a block. It never allocates, and is too big for a stack.
class BlockWriter {
 public:
  /// A block is full once its payloads pass this size.
  static constexpr size_t kPayloadTarget = size_t{48} << 10U;

  /// Starts an empty block. Events must come in order of time, none before `start`.
  void reset(Nanos start);

  /// How many more events fit. While this is not 0, so does one text of the greatest length.
  [[nodiscard]] uint32_t room() const { return payloads_.size() < kPayloadTarget ? kMaxBlockEvents - events_ : 0; }
  /// Whether fewer than `events` events fit, with ordinary texts.
  [[nodiscard]] bool is_nearly_full(uint32_t events) const {
    constexpr size_t kOrdinaryBytes = 128;
    return room() < events || payloads_.size() + events * kOrdinaryBytes > kPayloadTarget;
  }
  [[nodiscard]] uint32_t events() const { return events_; }
  [[nodiscard]] Nanos time() const { return time_; }

  /// Adds events without payloads. It holds the writer's position in registers until it is destroyed.
  class Run {
   public:
    explicit Run(BlockWriter& writer) : writer_(writer), time_(writer.time_), events_(writer.events_) {}
    ~Run() {
      writer_.time_ = time_;
      writer_.events_ = static_cast<uint32_t>(events_);
    }
    Run(const Run&) = delete;
    Run& operator=(const Run&) = delete;

    void add(Symbol symbol, Nanos time) { put(writer_.palette_index(symbol), time); }
    /// Adds the end of a zone. Half of all events are ends, so their palette index is looked up only once.
    void add_end(Nanos time) {
      if (end_index_ == UINT16_MAX) [[unlikely]] {
        end_index_ = writer_.palette_index(make_symbol(EventKind::end));
      }
      put(end_index_, time);
    }
    [[nodiscard]] Nanos time() const { return time_; }

   private:
    void put(uint16_t palette_index, Nanos time) {
      writer_.symbols_[events_] = palette_index;
      const auto step = static_cast<uint64_t>(time - time_);
      writer_.short_steps_[events_] = static_cast<uint16_t>(step);
      if (step > UINT16_MAX) [[unlikely]] {
        writer_.long_steps_[writer_.long_step_count_++] = (step & ~uint64_t{UINT16_MAX}) | events_;
      }
      ++events_;
      time_ = time;
    }

    BlockWriter& writer_;
    Nanos time_;
    size_t events_;
    uint16_t end_index_ = UINT16_MAX;
  };

  void add(Symbol symbol, Nanos time) { Run(*this).add(symbol, time); }

  /// As `add`, and stores whichever of `number` and `text` the symbol's kind has.
  void add(Symbol symbol, Nanos time, int64_t number, std::string_view text = {});

  /// The latest value of each counter that has an event in this block.
  [[nodiscard]] std::span<const LastValueRecord> last_values() const {
    return std::span(counters_).first(counter_count_);
  }

  /// The size of `scratch` that `finish` needs.
  static size_t scratch_bound(size_t checkpoint_bytes);

  /// The most that `finish` writes.
  static size_t chunk_bound(size_t checkpoint_bytes);

  /// Appends the block as a chunk. The header's times and event count are filled in here.
  void finish(BlockHeader header, Bytes checkpoint, MutableBytes scratch, ByteWriter& out);

 private:
  static constexpr uint32_t kSlotBits = 15;
  static constexpr size_t kPayloadBytes = kPayloadTarget + kMaxTextBytes + 4 * kMaxVarintBytes;

  static constexpr uint32_t kTextSlotBits = 11;

  struct Slot {
    Symbol symbol;  // 0 while free
    uint16_t index;
    uint16_t counter;  // its index in `counters_`, plus 1; 0 for none
  };

  /// A text that is in the payloads, and may come again.
  struct TextSlot {
    uint16_t offset;  // 0 while free
    uint16_t size;
    uint16_t number;
  };

  /// The payloads of one attribute's symbol.
  struct Column {
    int64_t last;    // the latest integer
    uint32_t bytes;  // while the block is being finished, where its next payload goes
  };
  /// Where an attribute's payload is among the payloads.
  struct Cell {
    uint16_t offset;
    uint16_t size;
    uint16_t column;  // a palette index
  };

  uint16_t palette_index(Symbol symbol) {
    const uint32_t slot = (symbol * 0x9E3779B1U) >> (32 - kSlotBits);
    return slots_[slot].symbol == symbol ? slots_[slot].index : probe(symbol, slot);
  }
  uint16_t probe(Symbol symbol, uint32_t slot);
  /// Records a counter's value, and returns its previous value in this block, or 0.
  int64_t set_counter(Symbol symbol, int64_t number);
  void put_repeatable(std::string_view text);
  void add_attribute(Symbol symbol, int64_t number, std::string_view text);
  /// Writes each attribute's column, and then the other payloads.
  void put_payloads(ByteWriter& out);
  // These write a column, and return the block flags that say which of its planes are sparse.
  uint32_t put_symbols(ByteWriter& out, MutableBytes plane) const;
  uint32_t put_times(ByteWriter& out, MutableBytes plane) const;

  Nanos start_ = 0;
  Nanos time_ = 0;
  uint64_t address_ = 0;
  uint32_t events_ = 0;
  uint32_t palette_size_ = 0;
  uint32_t long_step_count_ = 0;
  uint16_t counter_count_ = 0;
  uint16_t text_count_ = 0;
  uint16_t cell_count_ = 0;
  ByteWriter payloads_;
  std::array<LastValueRecord, kMaxBlockEvents> counters_{};
  std::array<TextSlot, size_t{1} << kTextSlotBits> text_slots_{};
  std::array<Slot, size_t{1} << kSlotBits> slots_{};
  std::array<uint16_t, kMaxBlockEvents> palette_slots_{};
  std::array<uint16_t, kMaxBlockEvents> symbols_{};
  std::array<uint16_t, kMaxBlockEvents> short_steps_{};  // the low 16 bits of each time step
  std::array<uint64_t, kMaxBlockEvents> long_steps_{};   // larger steps, with the event's index in bits 0-15
  std::array<uint8_t, kPayloadBytes> payload_bytes_{};
  std::array<Column, kMaxBlockEvents> columns_{};  // by palette index
  std::array<Cell, kMaxBlockEvents> cells_{};
};

}  // namespace kymo

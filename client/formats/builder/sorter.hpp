// The record in which the builder keeps an imported event, and an external merge sort for such records.
#pragma once

#include <tuple>

#include "client/formats/builder/spill_file.hpp"
#include "common/base/time.hpp"

namespace kymo::formats {

/// One event on its way through the builder. In storage, `text_size` bytes of text follow the record.
struct ImportEvent {
  enum class Kind : uint8_t {
    zone,
    end,
    cut,
    span,
    span_end,
    flow,
    instant,
    integer,
    real,
    frame,
    state,
    sample,
    gpu_wait
  };
  static constexpr uint8_t kIsOpen = 1;  // a zone or span that waits for its end, or that has had none
  static constexpr uint8_t kIsPaired = 2;
  static constexpr uint8_t kBindsToNext = 4;
  static constexpr uint8_t kMayBegin = 8;  // a flow's step, which is its begin if the flow is not open

  Nanos time = 0;
  int64_t value = 0;  // a zone's or span's end; a flow's Phase; a weight, a number, a state's value, or the size of
                      // an instant's own text, which its details follow
  // Depends on the kind. Span or flow: its key. Sample: its count and stack. A zone's begin or end: its number among
  // its thread's begins and ends in the file. Once paired: the offset of the end's text plus 1, or 0.
  uint64_t key = 0;
  uint64_t position = 0;
  uint32_t thread = 0;
  uint32_t name = 0;   // for a sample, its index in Catalog::sample_tracks
  uint32_t depth = 0;  // once paired, how many paired zones are around it
  uint16_t text_size = 0;
  Kind kind = Kind::zone;
  uint8_t flags = 0;
};

/// Reads the ImportEvents in a range of a SpillFile, in order.
class ImportEventReader {
 public:
  ImportEventReader(const SpillFile& spill_file, uint64_t begin, uint64_t end, size_t window_bytes = size_t{256} << 10U)
      : reader_(spill_file, window_bytes), next_(begin), end_(end) {}

  /// Returns false at the end.
  bool advance() {
    if (next_ >= end_) return false;
    std::memcpy(&item, reader_.read(next_, sizeof item).data(), sizeof item);
    text = reader_.read(next_ + sizeof item, item.text_size);
    next_ += sizeof item + item.text_size;
    return true;
  }

  ImportEvent item;
  std::string_view text;

 private:
  SpillReader reader_;
  uint64_t next_;
  uint64_t end_;
};

/// Sorts ImportEvents in bounded memory: by time, then by thread, then zones from the longest. Flows go by their phase
/// in place of their thread, and the begins and ends of spans by time alone. The sort is stable.
class Sorter {
 public:
  Sorter(size_t most_bytes, Status& status) : most_bytes_(most_bytes), spill_file_(status) {}

  void add(const ImportEvent& item, std::string_view text);
  [[nodiscard]] uint64_t count() const { return count_; }

  /// The next event in order, or null at the end. Nothing may be added after the first call.
  const ImportEventReader* next();

 private:
  struct Key {
    Nanos time;
    int64_t rank;
    uint32_t group;
    uint32_t source;  // the event's offset in `items_`, or while merging, the index of its run

    bool operator<(const Key& other) const {
      if (time != other.time) return time < other.time;
      return std::tie(group, rank, source) < std::tie(other.group, other.rank, other.source);
    }
  };

  static Key key_of(const ImportEvent& item, size_t source);
  void write_run();
  void start_merging();

  size_t most_bytes_;
  uint64_t count_ = 0;
  std::string items_;
  std::vector<Key> keys_;  // while merging, a heap with the least first
  SpillFile spill_file_;
  std::vector<uint64_t> run_starts_;
  Key last_written_{};
  std::vector<ImportEventReader> runs_;
  bool is_merging_ = false;
};

}  // namespace kymo::formats

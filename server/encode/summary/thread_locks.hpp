// The locks that one thread holds and waits for, as its encoder follows them for the summary.
#pragma once

#include <algorithm>

#include "common/base/plain.hpp"
#include "common/format/summary.hpp"

namespace kymo::server {

/// Locks are mostly released in the reverse order of taking them, so the holds are a stack. All zeros is a thread
/// without locks. The first lock maps one page.
class ThreadLocks {
 public:
  static constexpr uint32_t kMostHolds = 100;
  static constexpr size_t kMostWaitBytes = 1088;  // a wait's fields, and the longest path
  /// The most that `take_change` writes, beside the thread's name.
  static constexpr size_t kMostBytes = (kMostHolds + 3) * SummaryRecord::kMaxBytesBesideText + kMostWaitBytes;

  void acquire(Symbol symbol, Nanos time, int64_t address) {
    if (count_ == room_ && !make_room()) [[unlikely]] {
      left_out_ = symbol;
    } else {
      page_[0].holds[count_++] = {symbol, time, address};
    }
    has_changed_ = true;
  }

  /// Returns false if the thread does not hold that lock.
  bool release(int64_t address) {
    last_released_ = address;
    if (count_ == 0) return false;
    has_changed_ = true;
    Hold* const holds = page_[0].holds.data();
    if (holds[--count_].address == address) [[likely]]
      return true;
    for (uint32_t index = count_++; index-- != 0;) {
      if (holds[index].address != address) continue;
      std::copy(holds + index + 1, holds + count_--, holds + index);
      return true;
    }
    return false;
  }

  /// Stands for an `acquire` and its `release`.
  void note_released(int64_t address) { last_released_ = address; }

  void begin_wait(const SummaryRecord& wait) {
    has_changed_ = true;
    is_waiting_ = room_ != 0 || make_room();
    if (!is_waiting_) return static_cast<void>(left_out_ = wait.symbol);
    Page& page = page_[0];
    page.wait = wait;
    page.wait.text = {page.wait_text.data(), wait.text.copy(page.wait_text.data(), kMostWaitBytes)};
    page.released_before_wait = last_released_;
  }

  void end_wait() { has_changed_ |= std::exchange(is_waiting_, false); }

  void clear() {
    has_changed_ |= !is_empty();
    count_ = 0;
    is_waiting_ = false;
  }

  /// Whether the summary needs a new record of this thread.
  [[nodiscard]] bool has_change() const { return has_changed_ && (!is_empty() || is_reported_ || left_out_ != 0); }

  /// Returns the thread's `rejoin` record, whose text is in `out`. If a lock found no room, the number is its symbol.
  SummaryRecord take_change(Nanos time, uint32_t system_thread, std::string_view name, ByteWriter& out) {
    has_changed_ = false;
    is_reported_ = !is_empty();
    if (is_reported_) write(system_thread, name, out);
    return {make_symbol(EventKind::rejoin), time, std::exchange(left_out_, 0), as_text(out.written())};
  }

  /// Readies this for another thread, and keeps the page.
  void reset() {
    count_ = left_out_ = 0;
    is_waiting_ = has_changed_ = is_reported_ = false;
  }
  void release_memory() {
    page_.release();
    *this = {};
  }

 private:
  struct Hold {
    Symbol symbol;
    Nanos since;
    int64_t address;
  };
  struct Page {
    std::array<Hold, kMostHolds> holds;
    SummaryRecord wait;
    int64_t released_before_wait;
    std::array<char, kMostWaitBytes> wait_text;
  };
  static_assert(sizeof(Page) <= 4096);

  [[nodiscard]] bool is_empty() const { return count_ == 0 && !is_waiting_; }

  /// Maps the page, or drops the older half of the holds.
  bool make_room() {
    if (room_ == 0) return (room_ = page_.reserve(1) ? kMostHolds : 0) != 0;
    auto& holds = page_[0].holds;
    left_out_ = holds[0].symbol;
    count_ =
        static_cast<uint32_t>(std::copy(holds.begin() + kMostHolds / 2, holds.end(), holds.begin()) - holds.begin());
    return true;
  }

  void write(uint32_t system_thread, std::string_view name, ByteWriter& out) const {
    const Page& page = page_[0];
    out.put_uint(system_thread);
    out.put_text(name);
    SummaryRecord previous;
    const auto put = [&](const SummaryRecord& record) { record.write(out, std::exchange(previous, record)); };
    for (const Hold& hold : std::span(page.holds).first(count_)) put({hold.symbol, hold.since, hold.address});
    if (!is_waiting_) return;
    put({make_symbol(EventKind::release), page.wait.time, page.released_before_wait});
    put(page.wait);
  }

  Storage<Page> page_;
  uint32_t count_ = 0;
  uint32_t room_ = 0;
  int64_t last_released_ = 0;
  Symbol left_out_ = 0;
  bool is_waiting_ = false;
  bool has_changed_ = false;
  bool is_reported_ = false;  // the summary has holds or a wait of this thread
};

}  // namespace kymo::server

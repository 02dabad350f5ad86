// Queues of events that wait for their names, and for earlier events. A program can be any amount ahead with one of its
// queues, so what does not fit in memory goes to a temporary file.
#pragma once

#include <list>
#include <vector>

#include "client/capture/storage/file.hpp"
#include "client/namespaces.hpp"
#include "common/base/time.hpp"
#include "common/format/format.hpp"

namespace kymo::record::tracy {

/// The memory and the file that all queues of one connection share.
class QueueStorage {
 public:
  static constexpr size_t kPageBytes = size_t{64} << 10U;
  static constexpr size_t kUsualBytes = size_t{24} << 20U;

  /// Full pages go to the file while more than `most_bytes` are in memory.
  explicit QueueStorage(size_t most_bytes) : most_bytes_(most_bytes) {}

  /// Whether memory is well over the limit, because there are very many queues or the file cannot be written.
  [[nodiscard]] bool is_overfull() const { return bytes_ > most_bytes_ + kUsualBytes; }
  [[nodiscard]] size_t bytes() const { return bytes_; }
  /// The first failure to read the file.
  [[nodiscard]] const Status& status() const { return status_; }

 private:
  friend class EventQueue;

  /// Returns the page's offset in the file, or none if it is to stay in memory.
  std::optional<uint64_t> put_away(Bytes page);
  bool take_back(uint64_t offset, MutableBytes page);

  size_t most_bytes_;
  size_t bytes_ = 0;
  File file_;
  bool has_failed_ = false;
  uint64_t file_size_ = 0;
  std::vector<uint64_t> free_offsets_;
  Status status_;
};

struct QueuedEvent {
  Nanos time = 0;
  int64_t number = 0;
  Symbol symbol = 0;
  uint32_t text_size = 0;
};

/// First in, first out. Times never decrease.
class EventQueue {
 public:
  /// Raises the event's time to that of the last one, if it is earlier. The text has at most kMaxTextBytes.
  void push(QueueStorage& storage, QueuedEvent event, std::string_view text = {}) {
    event.time = last_time_ = std::max(event.time, last_time_);
    event.text_size = static_cast<uint32_t>(text.size());
    const size_t size = sizeof event + text.size();
    if (pages_.empty() || pages_.back().size + size > pages_.back().bytes.size()) [[unlikely]] {
      make_room(storage, size);
    }
    Page& page = pages_.back();
    last_offset_ = page.size;
    store(&page.bytes[page.size], event);
    std::ranges::copy(as_bytes(text), page.bytes.data() + page.size + sizeof event);
    page.size += size;
    page.last_time = event.time;
  }
  /// If the last event is a begin that has not been popped, gives it this name and returns true.
  bool name_last_begin(QueueStorage& storage, std::string_view name);

  [[nodiscard]] bool empty() const { return pages_.empty() || read_ == pages_.front().size; }
  [[nodiscard]] QueuedEvent front() const { return load<QueuedEvent>(&pages_.front().bytes[read_]); }
  /// The text of `front()`, which lasts until `pop`.
  [[nodiscard]] std::string_view text(const QueuedEvent& front) const {
    return as_text({pages_.front().bytes.data() + read_ + sizeof front, front.text_size});
  }
  void pop(QueueStorage& storage, const QueuedEvent& front) {
    read_ += sizeof front + front.text_size;
    if (read_ == pages_.front().size) [[unlikely]] {
      drop_page(storage);
    }
  }

  [[nodiscard]] Nanos last_time() const { return last_time_; }
  /// The time at which the first `pages` pages end, or kEndOfTime if there are no more than that.
  [[nodiscard]] Nanos end_of_pages(size_t pages) const;

 private:
  struct Page {
    std::vector<uint8_t> bytes;  // empty while the page is in the file. The first and the last page never are
    size_t size = 0;
    uint64_t offset = 0;
    Nanos last_time = 0;
  };

  void make_room(QueueStorage& storage, size_t size);
  void drop_page(QueueStorage& storage);

  std::list<Page> pages_;
  size_t read_ = 0;
  size_t last_offset_ = SIZE_MAX;
  Nanos last_time_ = kEarliestTime;
};

}  // namespace kymo::record::tracy

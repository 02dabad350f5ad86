#include "client/record/tracy/event_queue.hpp"

namespace kymo::record::tracy {

std::optional<uint64_t> QueueStorage::put_away(Bytes page) {
  if (bytes_ <= most_bytes_ || has_failed_) return std::nullopt;
  if (!file_.is_open()) {
    Result<File> file = File::create_spool();
    if (file.ok()) file_ = std::move(*file);
  }
  if (free_offsets_.empty()) free_offsets_.push_back(std::exchange(file_size_, file_size_ + kPageBytes));
  const uint64_t offset = free_offsets_.back();
  free_offsets_.pop_back();
  has_failed_ = !file_.is_open() || !file_.write_at(offset, page).ok();
  return has_failed_ ? std::nullopt : std::optional(offset);
}

bool QueueStorage::take_back(uint64_t offset, MutableBytes page) {
  free_offsets_.push_back(offset);
  if (file_.read_at(offset, page)) return true;
  status_ = Error{"the temporary file with its waiting events cannot be read"};
  return false;
}

void EventQueue::make_room(QueueStorage& storage, size_t size) {
  constexpr size_t kFirstBytes = 256;
  if (pages_.empty() || pages_.back().size + size > QueueStorage::kPageBytes) {
    if (pages_.size() > 1) {
      Page& full = pages_.back();
      if (const std::optional<uint64_t> offset = storage.put_away(Bytes(full.bytes).first(full.size))) {
        storage.bytes_ -= std::exchange(full.bytes, {}).size();
        full.offset = *offset;
      }
    }
    pages_.emplace_back();
  }
  Page& page = pages_.back();
  const size_t wanted = pages_.size() > 1 ? QueueStorage::kPageBytes : std::max(2 * (page.size + size), kFirstBytes);
  storage.bytes_ -= page.bytes.size();
  page.bytes.resize(std::min(wanted, QueueStorage::kPageBytes));
  storage.bytes_ += page.bytes.size();
}

void EventQueue::drop_page(QueueStorage& storage) {
  read_ = 0;
  for (bool is_ready = false; !is_ready;) {
    storage.bytes_ -= pages_.front().bytes.size();
    pages_.pop_front();
    if (pages_.empty() || !pages_.front().bytes.empty()) return;
    Page& next = pages_.front();
    next.bytes.resize(next.size);
    storage.bytes_ += next.size;
    is_ready = storage.take_back(next.offset, next.bytes);
  }
}

bool EventQueue::name_last_begin(QueueStorage& storage, std::string_view name) {
  if (pages_.empty()) return false;
  auto last = load<QueuedEvent>(&pages_.back().bytes[last_offset_]);
  if (kind_of(last.symbol) != EventKind::begin && kind_of(last.symbol) != EventKind::begin_named) return false;
  const auto old_page = std::prev(pages_.end());
  old_page->size = last_offset_;
  last.symbol |= kHasText;
  push(storage, last, name);
  // If the longer event has gone to a new page, the reader may have nothing left in the old one.
  if (old_page == pages_.begin() && read_ == old_page->size) drop_page(storage);
  return true;
}

Nanos EventQueue::end_of_pages(size_t pages) const {
  return pages_.size() > pages ? std::next(pages_.begin(), static_cast<ptrdiff_t>(pages - 1))->last_time : kEndOfTime;
}

}  // namespace kymo::record::tracy

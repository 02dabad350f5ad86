#include "client/formats/builder/sorter.hpp"

#include <algorithm>

namespace kymo::formats {

Sorter::Key Sorter::key_of(const ImportEvent& item, size_t source) {
  const bool is_whole_zone = item.kind == ImportEvent::Kind::zone && (item.flags & ImportEvent::kIsPaired) == 0;
  uint32_t group = item.thread;
  if (item.kind == ImportEvent::Kind::flow) group = static_cast<uint32_t>(item.value);
  // A span may end on another thread than it began on.
  if ((item.kind == ImportEvent::Kind::span || item.kind == ImportEvent::Kind::span_end) &&
      (item.flags & ImportEvent::kIsPaired) != 0)
    group = UINT32_MAX;
  return {item.time, is_whole_zone ? -item.value : 0, group, static_cast<uint32_t>(source)};
}

void Sorter::add(const ImportEvent& item, std::string_view text) {
  if (items_.size() + keys_.size() * sizeof(Key) >= most_bytes_) write_run();
  // What is reserved costs nothing until it is used, and growing would need room for two copies.
  if (count_++ == 0) {
    items_.reserve(most_bytes_ + sizeof item + UINT16_MAX);
    keys_.reserve(most_bytes_ / (sizeof item + sizeof(Key)) + 1);
  }
  keys_.push_back(key_of(item, items_.size()));
  items_.append(as_text(bytes_of(item))).append(text);
}

void Sorter::write_run() {
  if (keys_.empty()) return;
  if (!std::is_sorted(keys_.begin(), keys_.end())) std::sort(keys_.begin(), keys_.end());
  // Input that is in order makes one long run.
  last_written_.source = 0;
  if (run_starts_.empty() || keys_.front() < last_written_) run_starts_.push_back(spill_file_.size());
  last_written_ = keys_.back();
  for (const Key& key : keys_) {
    const char* bytes = &items_[key.source];
    spill_file_.append(
        {bytes, sizeof(ImportEvent) + load<ImportEvent>(reinterpret_cast<const uint8_t*>(bytes)).text_size});
  }
  keys_.clear();
  items_.clear();
}

void Sorter::start_merging() {
  write_run();
  std::string().swap(items_);
  std::vector<Key>().swap(keys_);
  run_starts_.push_back(spill_file_.size());
  const size_t window_bytes = std::clamp<size_t>(most_bytes_ / run_starts_.size(), 4 << 10U, 256 << 10U);
  runs_.reserve(run_starts_.size());
  for (size_t run = 0; run + 1 < run_starts_.size(); ++run) {
    runs_.emplace_back(spill_file_, run_starts_[run], run_starts_[run + 1], window_bytes).advance();
    keys_.push_back(key_of(runs_.back().item, run));
  }
  std::sort(keys_.begin(), keys_.end());
}

const ImportEventReader* Sorter::next() {
  if (!std::exchange(is_merging_, true)) {
    start_merging();
  } else if (!keys_.empty()) {
    if (const uint32_t run = keys_[0].source; runs_[run].advance()) {
      keys_[0] = key_of(runs_[run].item, run);
    } else {
      keys_[0] = keys_.back();
      keys_.pop_back();
    }
    // Sift down by hand: the standard heap cannot replace its top, and the new top mostly stays where it is.
    for (size_t index = 0, child = 1; child < keys_.size(); index = child, child = 2 * child + 1) {
      if (child + 1 < keys_.size() && keys_[child + 1] < keys_[child]) ++child;
      if (!(keys_[child] < keys_[index])) break;
      std::swap(keys_[child], keys_[index]);
    }
  }
  return keys_.empty() ? nullptr : &runs_[keys_[0].source];
}

}  // namespace kymo::formats

#include "client/capture/storage/cache.hpp"

namespace kymo::capture {

Cache::Value Cache::find(Key key) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_by_key_.find(key);
  if (found == entries_by_key_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, found->second);
  return found->second->value;
}

void Cache::insert(Key key, Value value, size_t bytes, const Value& owner) {
  constexpr size_t kBookkeepingBytes = 160;
  const std::lock_guard lock(mutex_);
  if (owner != nullptr) {
    std::erase_if(owned_, [&](const auto& each) {
      if (!each.second.expired()) return false;
      erase(each.first);
      return true;
    });
    owned_.emplace_back(key, owner);
  }
  erase(key);
  entries_.push_front({key, std::move(value), bytes + kBookkeepingBytes});
  entries_by_key_[key] = entries_.begin();
  bytes_ += entries_.front().bytes;
  // The newest entry always stays. Otherwise an entry larger than the budget would be requested for ever.
  while (bytes_ > budget_ && entries_.size() > 1) erase(entries_.back().key);
}

void Cache::erase(Key key) {
  const auto found = entries_by_key_.find(key);
  if (found == entries_by_key_.end()) return;
  bytes_ -= found->second->bytes;
  entries_.erase(found->second);
  entries_by_key_.erase(found);
}

void Cache::clear() {
  const std::lock_guard lock(mutex_);
  while (!entries_.empty()) erase(entries_.back().key);
}

size_t Cache::bytes() {
  const std::lock_guard lock(mutex_);
  return bytes_;
}

}  // namespace kymo::capture

#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

namespace kymo::capture {

/// Decoded parts of a capture, within a byte budget: what was used longest ago goes first. Any thread may call
/// anything.
class Cache {
 public:
  using Key = uint64_t;
  using Value = std::shared_ptr<const void>;

  explicit Cache(size_t budget) : budget_(budget) {}

  Value find(Key key);

  /// A value with an `owner` is dropped soon after that has gone, without waiting for its turn.
  void insert(Key key, Value value, size_t bytes, const Value& owner = nullptr);

  void clear();
  size_t bytes();

 private:
  struct Entry {
    Key key;
    Value value;
    size_t bytes;
  };

  void erase(Key key);

  std::mutex mutex_;
  size_t budget_;
  size_t bytes_ = 0;
  std::list<Entry> entries_;  // most recently used first
  std::unordered_map<Key, std::list<Entry>::iterator> places_;
  std::vector<std::pair<Key, std::weak_ptr<const void>>> owned_;
};

}  // namespace kymo::capture

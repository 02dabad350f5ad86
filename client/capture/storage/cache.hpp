#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

namespace kymo::capture {

/// A thread-safe LRU cache for the decoded parts of a capture. Each capture has one, and its byte budget bounds the
/// memory that the parts take, however large the file is.
class Cache {
 public:
  using Key = uint64_t;
  using Value = std::shared_ptr<const void>;

  explicit Cache(size_t budget) : budget_(budget) {}

  Value find(Key key);

  /// A value with an `owner` is evicted soon after the owner is destroyed, however recently it was used.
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
  std::unordered_map<Key, std::list<Entry>::iterator> entries_by_key_;
  std::vector<std::pair<Key, std::weak_ptr<const void>>> owned_;
};

}  // namespace kymo::capture

// Stand-ins for parts of the standard library, for code that must do without the C++ runtime.
#pragma once

#include <cstring>
#include <span>
#include <type_traits>
#include <utility>

#include "common/base/mapping.hpp"

namespace kymo {

/// Growable storage for plain data. Nothing frees it but `release`. It stays clear of malloc, which a program may have
/// replaced, put zones in, or be inside of.
template <typename T>
class Storage {
 public:
  [[nodiscard]] bool reserve(size_t count) {
    constexpr size_t kPageBytes = 4096;
    if (count <= capacity_) return true;
    const size_t wanted = data_ != nullptr ? count + count / 2 : count;
    const size_t capacity = (wanted * sizeof(T) + kPageBytes - 1) / kPageBytes * kPageBytes / sizeof(T);
    void* grown = map_memory(capacity * sizeof(T));
    if (grown == nullptr) return false;
    if (data_ != nullptr) std::memcpy(grown, data_, capacity_ * sizeof(T));
    release();
    data_ = static_cast<T*>(grown);
    capacity_ = capacity;
    return true;
  }

  void release() {
    if (data_ != nullptr) unmap_memory(data_, capacity_ * sizeof(T));
    *this = {};
  }

  T& operator[](size_t index) const { return data_[index]; }
  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] size_t capacity() const { return capacity_; }
  [[nodiscard]] std::span<T> all() const { return {data_, capacity_}; }

 private:
  T* data_ = nullptr;
  size_t capacity_ = 0;
};

/// A growing list of plain data.
template <typename T>
class List {
 public:
  List() = default;
  ~List() { storage_.release(); }
  List(const List&) = delete;
  List& operator=(const List&) = delete;

  /// Returns false when there is no memory for it.
  bool push(const T& value) {
    if (!storage_.reserve(size_ + 1)) return false;
    storage_[size_++] = value;
    return true;
  }
  void shorten(size_t size) { size_ = size; }
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  T& operator[](size_t index) const { return storage_[index]; }
  [[nodiscard]] T* begin() const { return storage_.data(); }
  [[nodiscard]] T* end() const { return storage_.data() + size_; }

 private:
  Storage<T> storage_;
  size_t size_ = 0;
};

/// A non-owning reference to any callable, for use as a parameter. The callable must outlive the Callback.
template <typename... Arguments>
class Callback {
 public:
  template <typename Function, typename = std::enable_if_t<!std::is_same_v<Function, Callback>>>
  Callback(const Function& function)
      : function_(&function),
        call_([](const void* self, Arguments... arguments) { (*static_cast<const Function*>(self))(arguments...); }) {}

  void operator()(Arguments... arguments) const { call_(function_, arguments...); }

 private:
  const void* function_;
  void (*call_)(const void*, Arguments...);
};

}  // namespace kymo

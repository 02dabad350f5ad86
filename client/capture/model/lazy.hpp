// A value that is computed from an immutable object when it is first needed.
#pragma once

#include <memory>
#include <mutex>

namespace kymo::capture {

/// Thread-safe. A copy starts without the value, since its owner is copied in order to be changed.
template <typename Value>
class Lazy {
 public:
  Lazy() = default;
  ~Lazy() = default;
  Lazy(const Lazy& /*other*/) {}
  Lazy& operator=(const Lazy& other) {
    if (this != &other) value_.reset();
    return *this;
  }

  const Value& get(const auto& compute) const {
    const std::lock_guard lock(mutex_);
    if (value_ == nullptr) value_ = std::make_shared<const Value>(compute());
    return *value_;
  }

 private:
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const Value> value_;
};

}  // namespace kymo::capture

// Return types for operations that can fail: `Status` for those without a value, and `Result<T>` for those with one.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "common/base/check.hpp"

namespace kymo {

/// A failed operation. The message is one line that names the cause, fit to show as it is.
struct Error {
  std::string message;
  bool is_cancellation = false;  // the user has stopped the work, and needs no message
};

/// The error "`what`: " followed by the system's words for `code`.
Error system_error(const std::string& what, int code);

class [[nodiscard]] Status {
 public:
  Status() = default;
  Status(Error error) : error_(std::move(error)), ok_(false) {}

  [[nodiscard]] bool ok() const { return ok_; }
  [[nodiscard]] const Error& error() const { return error_; }

 private:
  Error error_;
  bool ok_ = true;
};

template <typename T>
class [[nodiscard]] Result {
 public:
  Result(T value) : value_(std::move(value)) {}
  Result(Error error) : error_(std::move(error)) {}

  [[nodiscard]] bool ok() const { return value_.has_value(); }
  [[nodiscard]] const Error& error() const { return error_; }

  T& operator*() {
    KYMO_CHECK(ok());
    return *value_;
  }
  T* operator->() { return &**this; }
  const T& operator*() const {
    KYMO_CHECK(ok());
    return *value_;
  }
  const T* operator->() const { return &**this; }

 private:
  std::optional<T> value_;
  Error error_;
};

}  // namespace kymo

// What the window tells the user: an error in the banner, and a passing notice in the status bar.
#pragma once

#include <string>
#include "client/capture/storage/open.hpp"

namespace kymo::viewer {

class Notices {
 public:
  /// Shows the error, and writes it to the standard error stream too.
  void fail(const Error& failure);
  /// Shows `notice` for a few seconds.
  void announce(std::string notice);
  /// The same, for something that has gone wrong but needs no answer.
  void warn(std::string notice);
  /// Returns true when the notice has just expired.
  bool update(Nanos time);

  [[nodiscard]] const std::string& notice() const { return notice_; }
  [[nodiscard]] bool is_warning() const { return is_warning_; }

  std::string error;  // safe to print; shown until it is dismissed or something else is tried

 private:
  std::string notice_;
  Nanos notice_until_ = 0;
  bool is_warning_ = false;
};

}  // namespace kymo::viewer

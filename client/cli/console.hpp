// Progress and error messages on standard error.
#pragma once

#include <string>

#include "client/namespaces.hpp"
#include "common/base/result.hpp"

namespace kymo::cli {

/// Prints the message as one line, after "kymo: ".
void print_error(const std::string& message);

/// Prints the error, and returns the exit status of a failure.
int fail(const Error& error);

/// A line that is written over and over, and wiped at the end. It shows only on a terminal, in the foreground.
class ProgressLine {
 public:
  ProgressLine() = default;
  ~ProgressLine() { clear(); }
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  void show(const std::string& text);
  void clear();

 private:
  bool shown_ = false;
};

}  // namespace kymo::cli

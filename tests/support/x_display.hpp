#pragma once

#include "tests/support/child.hpp"
#include "tests/support/pixels.hpp"

namespace kymo::test {

/// An X server of its own, and what a desktop would do to the one window on it.
class XDisplay {
 public:
  /// `dots_per_inch` is announced as a desktop does it; 0 announces nothing.
  explicit XDisplay(int dots_per_inch = 0);
  ~XDisplay();

  /// DISPLAY=...
  [[nodiscard]] std::string variable() const { return "DISPLAY=" + name_; }

  void xdotool(Words arguments) const;
  [[nodiscard]] Pixels screenshot() const;
  /// As a file manager does, by the XDND protocol.
  void drop_file(const std::string& path) const;
  /// As the window's close button does.
  void ask_to_close() const;

 private:
  Child server_;
  std::string name_;
  void* connection_ = nullptr;
};

}  // namespace kymo::test

// A private X server for the tests of the viewer's window.
#pragma once

#include "tests/support/child.hpp"
#include "tests/support/pixels.hpp"

namespace kymo::test {

/// An X server, and the actions that a desktop would take on its one window.
class XDisplay {
 public:
  /// `dots_per_inch` is announced as a desktop does it; 0 announces nothing.
  explicit XDisplay(int dots_per_inch = 0);
  ~XDisplay();

  /// The environment variable that selects this display.
  [[nodiscard]] std::string variable() const { return "DISPLAY=" + name_; }

  void xdotool(Words arguments) const;
  [[nodiscard]] Pixels screenshot() const;
  /// Drops a file on the window as a file manager does, by the XDND protocol.
  void drop_file(const std::string& path) const;
  /// Asks the window to close, as its close button does.
  void ask_to_close() const;

 private:
  Child server_;
  std::string name_;
  void* connection_ = nullptr;
};

}  // namespace kymo::test

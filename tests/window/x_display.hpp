#pragma once

#include "tests/support/child.hpp"

namespace kymo::test {

/// Pixels as 0xRRGGBB, row after row.
struct Pixels {
  int width = 0;
  std::vector<uint32_t> colors;

  [[nodiscard]] uint32_t at(int x, int y) const { return colors.at(static_cast<size_t>(y) * width + x); }
};

/// An X server of its own, and what a desktop would do to the one window on it.
class XDisplay {
 public:
  XDisplay();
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

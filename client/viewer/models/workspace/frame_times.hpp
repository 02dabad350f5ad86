// Measures the viewer's own frames.
#pragma once

#include <deque>
#include <string>

#include "client/namespaces.hpp"
#include "common/base/time.hpp"

namespace kymo::viewer {

/// What the viewer's own last frames have cost: from the start of their work until the pixels were there.
class FrameTimes {
 public:
  static constexpr size_t kKept = 120;

  void add(Nanos time);

  /// Oldest first.
  [[nodiscard]] const std::deque<Nanos>& times() const { return times_; }
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::deque<Nanos> times_;
  std::string text_;
};

}  // namespace kymo::viewer

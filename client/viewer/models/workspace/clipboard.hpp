// Holds copied text until the window puts it on the desktop's clipboard.
#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include "client/analysis/units.hpp"
#include "client/viewer/models/workspace/notices.hpp"

namespace kymo::viewer {

class Clipboard {
 public:
  explicit Clipboard(Notices& notices) : notices_(notices) {}

  void copy(std::string text) {
    notices_.announce("Copied " +
                      count_of(static_cast<uint64_t>(std::max<ptrdiff_t>(std::ranges::count(text, '\n'), 1)), "line"));
    text_ = std::move(text);
  }
  /// Gives each copied text once.
  std::optional<std::string> take() { return std::exchange(text_, std::nullopt); }

 private:
  Notices& notices_;
  std::optional<std::string> text_;
};

}  // namespace kymo::viewer

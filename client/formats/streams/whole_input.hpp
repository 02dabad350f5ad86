// For formats whose parts refer to each other in any order.
#pragma once

#include "client/formats/streams/input.hpp"

namespace kymo::formats {

/// All of an input at once. It is copied to a working file, which is mapped: the pages are the file cache's, so the
/// system takes them back when it needs them.
class WholeInput {
 public:
  explicit WholeInput(Input& input);
  ~WholeInput();
  WholeInput(const WholeInput&) = delete;
  WholeInput& operator=(const WholeInput&) = delete;

  [[nodiscard]] const Status& status() const { return status_; }
  /// As after `Input::peek`, 16 zero bytes follow. Empty after an error.
  [[nodiscard]] std::string_view text() const { return text_; }
  /// Gives back the pages that have been read so far. They come again when they are needed.
  void release() const;

 private:
  static constexpr size_t kPadding = 16;

  Status status_;
  std::string_view text_;
};

}  // namespace kymo::formats

// What the window tells the user: an error in the banner, and good news in the status bar.
#pragma once

#include <string>
#include "client/capture/storage/open.hpp"

namespace kymo::viewer {

class Notices {
 public:
  /// Shows the error, and writes it to the standard error stream too.
  void fail(const Error& failure);
  /// Shows `news` for a few seconds.
  void announce(std::string news);
  /// Returns true when the news has just expired.
  bool update(Nanos time);

  [[nodiscard]] const std::string& news() const { return news_; }

  std::string error;  // safe to print; shown until it is dismissed or something else is tried

 private:
  std::string news_;
  Nanos news_until_ = 0;
};

}  // namespace kymo::viewer

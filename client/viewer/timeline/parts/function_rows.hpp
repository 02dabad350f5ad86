// The scans behind the timeline's rows for functions and source lines.
#pragma once

#include "client/viewer/timeline/display/display_list.hpp"

namespace kymo::viewer {

/// Keeps one scan for each row. A scan caches its results, so it is kept while its row is chosen, even if filtered out.
class FunctionRows {
 public:
  explicit FunctionRows(Dictionary& dictionary) : dictionary_(dictionary) {}

  [[nodiscard]] const FunctionScans& scans() const { return scans_; }
  /// Creates the scans that the function rows of `layout` lack.
  void add_missing(const Layout& layout);
  /// Drops the scans of the functions that `choices` no longer has.
  void drop_unchosen(const TrackChoices& choices);

 private:
  Dictionary& dictionary_;
  FunctionScans scans_;
};

}  // namespace kymo::viewer

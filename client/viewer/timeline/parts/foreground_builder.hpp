// Builds what is drawn over a timeline's picture: the hovered and selected items, marks, arrows, the caret and the
// values at the caret. These change more often than the picture, and are cheaper to rebuild.
#pragma once

#include "client/viewer/timeline/marks.hpp"
#include "client/viewer/timeline/parts/selector.hpp"

namespace kymo::viewer {

class ForegroundBuilder {
 public:
  ForegroundBuilder(Scene& scene, StaleParts& stale, const Marks& marks, const Cursor& cursor, const Selector& selector,
                    const ContextFactory& contexts)
      : scene_(scene), stale_(stale), marks_(marks), cursor_(cursor), selector_(selector), contexts_(contexts) {}

  /// Sets a critical path, which is drawn in place of all other arrows. Empty for none.
  void show_path(std::vector<PathStep> path);

  [[nodiscard]] bool is_stale() const { return stale_.foreground || stale_.readout || marks_.now() != shown_marks_; }
  /// Rebuilds whatever is stale.
  void update();

 private:
  void rebuild_overlays();
  void rebuild_readout();

  Scene& scene_;
  StaleParts& stale_;
  const Marks& marks_;
  const Cursor& cursor_;
  const Selector& selector_;
  const ContextFactory& contexts_;
  Annotations shown_marks_;
  std::vector<PathStep> path_;
};

}  // namespace kymo::viewer

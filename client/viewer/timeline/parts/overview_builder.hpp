// Builds the overview of a timeline's scene: the strip above the plot that shows the whole capture.
#pragma once

#include "client/viewer/timeline/parts/context_factory.hpp"

namespace kymo::viewer {

class OverviewBuilder {
 public:
  OverviewBuilder(Scene& scene, StaleParts& stale, const Viewport& viewport, const ContextFactory& contexts)
      : scene_(scene), stale_(stale), viewport_(viewport), contexts_(contexts) {}

  /// In pixels; 0 while the overview is hidden. Its width is the plot's.
  [[nodiscard]] int height() const { return height_; }
  void resize(int height) { height_ = height; }
  /// Rebuilds the overview if that is due. The old overview stays until the new one has no cache misses.
  void update();

 private:
  Scene& scene_;
  StaleParts& stale_;
  const Viewport& viewport_;
  const ContextFactory& contexts_;
  int height_ = 0;
  std::shared_ptr<const Snapshot> loading_;  // the snapshot whose parts are being loaded
};

}  // namespace kymo::viewer

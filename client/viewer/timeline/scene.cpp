#include "client/viewer/timeline/scene.hpp"

namespace kymo::viewer {

const TrackHeader* Scene::header_at(int y) const {
  for (const TrackHeader& header : (y < kept.bottom ? kept : list).headers) {
    if (y < header.top + header.height) return &header;
  }
  return nullptr;
}

}  // namespace kymo::viewer

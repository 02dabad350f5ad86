// Looks up the small pictures that a program has recorded of its frames.
#pragma once

#include "client/analysis/zones/point_lookup.hpp"

namespace kymo::analysis {

struct FrameImage {
  uint32_t width = 0;
  uint32_t height = 0;
  std::vector<uint8_t> rgba;  // from the top row down
};

/// The first picture that was taken during a frame of that series, or null.
std::shared_ptr<const FrameImage> image_of_frame(Reader& reader, const Snapshot& snapshot, const Series& frames,
                                                 const Frame& frame);

/// The picture of the frame at `time`, in the first process that has one. In a process without frames, that is the
/// latest picture. Null if there is none.
std::shared_ptr<const FrameImage> image_at(Reader& reader, const Snapshot& snapshot, Nanos time);

}  // namespace kymo::analysis

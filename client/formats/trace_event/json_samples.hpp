#pragma once

#include "client/formats/builder/weights.hpp"
#include "client/formats/trace_event/frame_tree.hpp"
#include "client/formats/trace_event/trace_event.hpp"

namespace kymo::formats {

/// The "samples" and "stackFrames" of Trace Event JSON. Either may come first, so samples wait until `finish`.
class JsonSamples {
 public:
  explicit JsonSamples(Builder& builder) : builder_(builder), samples_(builder) {}

  void take_sample(const TraceEvent& sample);
  void take_frame(const std::string& id, const JsonValue& frame);
  Status finish();

 private:
  Builder& builder_;
  FrameTree frames_;
  PendingSamples samples_;
};

}  // namespace kymo::formats

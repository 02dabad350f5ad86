#pragma once

#include <unordered_map>

#include "client/formats/builder/builder.hpp"

namespace kymo::formats {

/// The call tree of a sampled profile in JSON. Frames refer to their parents or children by id, and come in any order.
class FrameTree {
 public:
  /// The frame with that id, which need not be defined yet.
  uint32_t index_of(std::string_view id);
  /// Name::none makes the frame no part of the stacks under it.
  void define(uint32_t frame, Builder::Name name) { frames_[frame].name = name; }
  void adopt(uint32_t child, uint32_t parent) { frames_[child].parent = parent; }
  Builder::Stack stack_of(uint32_t frame, Builder& builder);

  /// Past the limit, the importer must stop adding frames, and fail with `limit_error`.
  [[nodiscard]] bool is_past_limit() const { return frames_.size() > 2'000'000; }
  static Error limit_error() { return {"a sampled profile goes past the limit of 2,000,000 frames"}; }

 private:
  static constexpr uint32_t kNoFrame = UINT32_MAX;

  struct Frame {
    std::optional<Builder::Name> name;
    uint32_t parent = kNoFrame;
    std::optional<Builder::Stack> stack;
  };

  std::unordered_map<std::string, uint32_t> indices_;
  std::vector<Frame> frames_;
};

}  // namespace kymo::formats

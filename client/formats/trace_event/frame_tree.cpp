#include "client/formats/trace_event/frame_tree.hpp"

#include <algorithm>

namespace kymo::formats {

uint32_t FrameTree::index_of(std::string_view id) {
  constexpr size_t kLongestId = 64;
  std::string key(id.substr(0, kLongestId));
  if (id.size() > kLongestId) key += std::to_string(std::hash<std::string_view>()(id));
  const auto [entry, is_new] = indices_.try_emplace(std::move(key), frames_.size());
  if (is_new) frames_.emplace_back();
  return entry->second;
}

Builder::Stack FrameTree::stack_of(uint32_t frame, Builder& builder) {
  std::vector<uint32_t> path;
  for (; frame != kNoFrame && !frames_[frame].stack; frame = frames_[frame].parent) {
    frames_[frame].stack = Builder::Stack::empty;  // a placeholder, which ends the loop on a cycle
    path.push_back(frame);
  }
  if (std::find(path.begin(), path.end(), frame) != path.end())
    builder.report("a frame that is its own caller was made outermost");
  Builder::Stack stack = frame != kNoFrame ? *frames_[frame].stack : Builder::Stack::empty;
  for (; !path.empty(); path.pop_back()) {
    Frame& each = frames_[path.back()];
    if (!each.name) builder.report("a frame that is not defined is shown as [unknown]");
    if (each.name != Builder::Name::none) stack = builder.stack(stack, each.name.value_or(builder.name("[unknown]")));
    each.stack = stack;
  }
  return stack;
}

}  // namespace kymo::formats

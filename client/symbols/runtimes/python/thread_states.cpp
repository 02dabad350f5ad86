#include "client/symbols/runtimes/python/thread_states.hpp"

#include <algorithm>

namespace kymo::symbols::python {

std::vector<uint64_t> ThreadStates::interpreters() {
  constexpr size_t kMost = 256;
  std::vector<uint64_t> all;
  for (uint64_t each = memory_.word(runtime_ + layout_.first_interpreter); each != 0 && all.size() < kMost;
       each = memory_.word(each + layout_.next_interpreter))
    all.push_back(each);
  return all;
}

std::vector<uint64_t> ThreadStates::list() {
  constexpr size_t kMost = 8192;
  std::vector<uint64_t> all;
  for (const uint64_t interpreter : interpreters()) {
    for (uint64_t each = memory_.word(interpreter + layout_.first_thread); each != 0 && all.size() < kMost;
         each = memory_.word(each + layout_.next_thread))
      all.push_back(each);
  }
  return all;
}

std::vector<Segment> ThreadStates::walk(uint64_t state, size_t most) {
  constexpr size_t kMostFrames = 20'000;
  constexpr uint8_t kOwnedByNativeStack = 3;
  constexpr uint64_t kStateBytes = 512;
  constexpr uint64_t kStackTop = 64;
  const uint32_t minor = layout_.minor;
  uint64_t c_frame = layout_.c_frame != 0 ? memory_.word(state + layout_.c_frame) : 0;
  uint64_t frame = memory_.word((minor == 11 || minor == 12 ? c_frame : state) + layout_.current_frame);
  std::vector<Segment> segments;
  std::vector<Frame> frames;
  for (size_t count = 0; frame != 0 && segments.size() < most; frame = memory_.word(frame + layout_.outer_frame)) {
    if (++count == kMostFrames) return {};
    const auto owner = memory_.get<uint8_t>(frame + layout_.owner);
    if (minor >= 12 && owner >= kOwnedByNativeStack) {
      if (!frames.empty()) segments.push_back({frame, std::exchange(frames, {})});
      continue;
    }
    // From 3.14 on, the lowest bits of a reference are a tag.
    frames.push_back(
        {frame, memory_.word(frame + layout_.frame_code) & ~uint64_t{3},
         minor == 10 ? memory_.get<uint32_t>(frame + layout_.instruction) : memory_.word(frame + layout_.instruction),
         minor >= 11 && memory_.get<uint8_t>(frame + layout_.owner + (minor == 11 ? 1 : 0)) == 0,
         minor >= 11 && minor <= 13 && memory_.get<int32_t>(frame + kStackTop) == -1});
    if (minor == 10 || (minor == 11 && owner != 0)) {
      segments.push_back({c_frame, std::exchange(frames, {})});
      c_frame = memory_.word(c_frame + layout_.outer_c_frame);
    }
  }
  // The outermost C frame is a part of the thread's state, and has no frames. If the two lists end apart, they were
  // read at different depths, and every anchor is wrong.
  const bool is_out_of_step = minor <= 11 && frame == 0 && c_frame - state >= kStateBytes;
  if (is_out_of_step || !frames.empty()) segments.clear();
  return segments;
}

uint64_t ThreadStates::innermost_anchor(uint64_t state) {
  const std::vector<Segment> segments = walk(state, 1);
  return segments.empty() ? 0 : segments[0].anchor;
}

std::vector<Segment> ThreadStates::stack_of(uint64_t state) {
  constexpr int kTries = 3;
  std::vector<Segment> segments;
  for (int tries = 0; tries < kTries && segments.empty(); ++tries) {
    memory_.refresh();
    segments = walk(state, SIZE_MAX);
  }
  std::ranges::reverse(segments);
  for (Segment& segment : segments) std::ranges::reverse(segment.frames);
  return segments;
}

bool ThreadStates::is_in_gil(uint64_t address) {
  constexpr uint64_t kGilBytes = 208;
  if (layout_.minor <= 11) return address - (runtime_ + layout_.gil) < kGilBytes;
  return std::ranges::any_of(interpreters(), [&](uint64_t interpreter) {
    return address - memory_.word(interpreter + layout_.gil) < kGilBytes;
  });
}

}  // namespace kymo::symbols::python

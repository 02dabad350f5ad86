#include "client/derive/samples/stack_text.hpp"

#include <fmt/core.h>

#include "client/capture/model/runtime_frames.hpp"
#include "client/capture/model/sample_frames.hpp"
#include "client/capture/model/text.hpp"

namespace kymo::derive {

std::string text_of_stack(std::span<const CodeFrame> frames) {
  constexpr size_t kEnoughBytes = 3000;
  constexpr size_t kLongestPart = 200;
  const auto starts_thread = [](const CodeFrame& frame) {
    return is_runtime_frame(frame.name, frame.file) || frame.name.starts_with("libc.so") ||
           frame.name.starts_with("__clone");
  };
  while (frames.size() > 1 && starts_thread(frames[0])) frames = frames.subspan(1);
  std::string text;
  while (!frames.empty()) {
    if (!text.empty()) text += kFrameSeparator;
    if (text.size() > kEnoughBytes) return text + "…";
    const CodeFrame& frame = frames.back();
    size_t count = 0;
    for (; !frames.empty() && frames.back().name == frame.name && frames.back().line == frame.line; ++count)
      frames = frames.first(frames.size() - 1);
    text += frame.name.substr(0, kLongestPart);
    if (frame.line != 0)
      text += fmt::format(" ({}:{})", frame.file.substr(frame.file.rfind('/') + 1, kLongestPart), frame.line);
    if (count > 1) text += fmt::format(" × {}", count);
  }
  return text;
}

Remark remark_on_crash(std::string_view thread, int64_t signal, const std::string& stack) {
  return {fmt::format("thread '{}' crashed with {} in {}", thread, name_of_signal(signal), stack), true};
}

}  // namespace kymo::derive

#include "client/analysis/inspectors/plot_definition.hpp"

#include <fmt/core.h>

#include <charconv>

#include "client/capture/model/text.hpp"

namespace kymo::analysis {
namespace {

std::string as_plot_word(std::string_view text) {
  const bool is_text = is_utf8(text);
  std::string word = "\"";
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte < ' ' || letter == '\\' || (byte >= 0x7f && !is_text)) {
      word += fmt::format("\\x{:02x}", byte);
    } else {
      word.append(letter == '"' ? "\\" : "").push_back(letter);
    }
  }
  return word + '"';
}

/// "100ms", in the greatest unit that keeps it exact.
std::string exact_time(Nanos time, const char* space) {
  if (time % kSecond == 0) return fmt::format("{}{}s", time / kSecond, space);
  if (time % kMillisecond == 0) return fmt::format("{}{}ms", time / kMillisecond, space);
  if (time % kMicrosecond == 0) return fmt::format("{}{}us", time / kMicrosecond, space);
  return fmt::format("{}{}ns", time, space);
}

}  // namespace

std::string PlotDefinition::title() const {
  std::string text =
      name + " · " + (!is_sum ? "length" : "per " + (interval != 0 ? exact_time(interval, " ") : frames));
  if (is_cpu_time) text += " · CPU";
  if (!source.empty()) text += " · " + source;
  for (const std::string& thread : threads) text += (&thread == threads.data() ? " · " : ", ") + thread;
  return text;
}

std::string PlotDefinition::line() const {
  std::string text = is_sum ? "plot sum per " : "plot length";
  if (is_sum) text += interval != 0 ? exact_time(interval, "") : frames == kFirstFrames ? frames : as_plot_word(frames);
  if (is_cpu_time) text += " cpu";
  if (!source.empty()) text += " in " + as_plot_word(source);
  for (const std::string& thread : threads) text += " on " + as_plot_word(thread);
  return text + " of " + as_plot_word(name);
}

std::string unescape_plot_word(std::string_view word) {
  constexpr size_t kEscapeSize = 4;
  std::string text;
  while (!word.empty()) {
    uint8_t byte = 0;
    const bool is_escape =
        word.size() >= kEscapeSize && word.starts_with("\\x") &&
        std::from_chars(word.data() + 2, word.data() + kEscapeSize, byte, 16).ptr == word.data() + kEscapeSize;
    text += is_escape ? static_cast<char>(byte) : word[0];
    word.remove_prefix(is_escape ? kEscapeSize : 1);
  }
  return text;
}

}  // namespace kymo::analysis

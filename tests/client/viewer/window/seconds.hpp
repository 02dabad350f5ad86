#pragma once

#include "tests/client/viewer/window/viewer.hpp"
#include "tests/support/examples.hpp"
#include "tests/support/queries.hpp"

namespace kymo::test {

/// Ten frames of a second. In each, "outer" takes the first half, with "inner" in it, which has the second's number.
/// Further threads have one zone, and a message comes at the end of each "outer" if there are any.
inline std::string write_seconds(const Folder& folder, uint32_t threads = 1) {
  StreamBuilder builder(threads);
  for (Nanos time = 0; time < 10 * kSecond; time += kSecond) {
    builder.frame(0, time);
    builder.counter(0, "second", time / kSecond, time);
    builder.begin(0, "outer", time);
    builder.begin(0, "inner", time + kSecond / 10);
    builder.number(0, time / kSecond, time + kSecond / 10);
    builder.end(0, time + kSecond / 5);
    builder.end(0, time + kSecond / 2);
    if (threads > 1) builder.message(0, "done " + std::to_string(time / kSecond), time + kSecond / 2);
  }
  for (uint32_t thread = 1; thread < threads; ++thread) {
    builder.begin(thread, "物理", 0);
    builder.end(thread, 2 * kSecond);
  }
  builder.frame(0, 10 * kSecond);
  builder.finish(10 * kSecond);
  return save(std::move(builder), folder / ("seconds-" + std::to_string(threads) + ".kymo"));
}

struct SecondsViewer : Viewer {
  explicit SecondsViewer(const std::string& path, const std::string& config = {}, int dpi = 0)
      : Viewer({path}, config, dpi) {
    wait_for("the tracks", [&] { return !get("tracks").empty() && get("settled") == "true"; });
  }
  /// While all of the capture is in view, and always in the overview.
  [[nodiscard]] int x_of(double seconds) const { return x_at(0.01 + 0.098 * seconds); }
  void expect_about(const std::string& key, double seconds) const {
    wait_for(key, [&] {
      return !get(key).empty() && std::abs(static_cast<double>(number(key)) / kSecond - seconds) < 0.06;
    });
  }
  void expect_part(const std::string& key, const std::string& part) const {
    wait_for(key + " with " + part, [&] { return contains(get(key), part); });
  }
  void answer(const std::string& dialog, const std::string& text) const {
    expect("dialog", dialog);
    type_in(text);
  }
  /// Replaces a field's text.
  void fill_in(const std::string& field, const std::string& text) const {
    click(field);
    expect("typing", "true");
    key("ctrl+a");
    key("BackSpace");
    display.xdotool({"type", "--delay", "5", "--", text});
  }
  void open_menu_of(const std::string& track) const {
    expect("menu", "false");
    move(60, y_of(track));
    display.xdotool({"click", "3"});
    expect("menu", "true");
  }
  void command(const std::string& words) const {
    key("ctrl+p");
    answer("palette", words);
  }
  void expect_color(int x, int y, uint32_t color) const {
    wait_for("a colour", [&] { return display.screenshot().at(x, y) == color; });
  }
};

}  // namespace kymo::test

// A viewer on a capture file, with shorthands for its dialogs, fields and menus.
#pragma once

#include "tests/client/viewer/seconds_capture.hpp"
#include "tests/client/viewer/window/viewer.hpp"

namespace kymo::test {

struct SecondsViewer : Viewer {
  explicit SecondsViewer(const std::string& path, const std::string& config = {}, int dpi = 0)
      : Viewer({path}, config, dpi) {
    wait_for("the tracks", [&] { return !get("tracks").empty() && get("settled") == "true"; });
  }
  /// The x of a time in a ten-second capture. It holds while the whole capture is in view, and always in the overview.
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

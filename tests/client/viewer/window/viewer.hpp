// Drives the real viewer under Xvfb with xdotool, and reads the report that it writes after each frame.
#pragma once

#include <doctest/doctest.h>

#include <filesystem>

#include "tests/support/x_display.hpp"

namespace kymo::test {

/// The real viewer on a display of its own.
class Viewer {
 public:
  /// The viewer keeps its settings and its cache in the folder `config`, or by default in a temporary folder. That has
  /// one group of panels for every capture, with the details beside it, so that a selection does not resize the plot.
  explicit Viewer(const Words& arguments = {}, const std::string& config = {}, int dpi = 0)
      : display(dpi),
        process(command_line(arguments),
                {display.variable(), "XDG_STATE_HOME=" + folder.path(),
                 "XDG_CACHE_HOME=" + (config.empty() ? folder.path() + "/cache" : config + "/cache"),
                 "XDG_CONFIG_HOME=" + (config.empty() ? write_fixed_layout() : config)}) {
    wait_for("a first frame", [&] { return !get("page").empty(); });
    move(640, 20);
  }

  /// The value of `key` in the report of the viewer's last frame, or an empty string.
  [[nodiscard]] std::string get(const std::string& key) const {
    const std::string report = "\n" + read_file(folder / "report");
    const size_t line = report.find("\n" + key + "=");
    if (line == std::string::npos) return {};
    const size_t value = line + key.size() + 2;
    return report.substr(value, report.find('\n', value) - value);
  }
  [[nodiscard]] int64_t number(const std::string& key) const { return std::stoll(get(key)); }
  [[nodiscard]] Nanos span() const { return number("span_ns"); }
  [[nodiscard]] int x_at(double share) const {
    return static_cast<int>(static_cast<double>(number("plot_left")) +
                            share * static_cast<double>(number("plot_width")));
  }
  [[nodiscard]] int y_of(const std::string& track) const { return static_cast<int>(number("first_row:" + track)); }

  void wait_for(const std::string& what, const std::function<bool()>& is_done) const {
    const auto report = [&] { return read_file(folder / "report"); };
    INFO(what, "\n", report());
    REQUIRE_NOTHROW(wait_until(what, is_done, 30 * kSecond));
  }
  void expect(const std::string& key, const std::string& value) const {
    wait_for(key + "=" + value, [&] { return get(key) == value; });
  }

  void move(int x, int y) const { display.xdotool({"mousemove", std::to_string(x), std::to_string(y)}); }
  void click(int x, int y) const {
    move(x, y);
    display.xdotool({"click", "1"});
  }
  /// Clicks a control that the report names.
  void click(const std::string& control) const {
    point_at(control);
    display.xdotool({"click", "1"});
  }
  /// Presses the button on a control, and moves to (`x`, `y`) without releasing it.
  void pick_up(const std::string& control, int x, int y) const {
    point_at(control);
    display.xdotool({"mousedown", "1", "mousemove", std::to_string(x), std::to_string(y)});
  }
  /// It first waits for the control to stop moving, as a menu moves on opening.
  void point_at(const std::string& control) const {
    std::string position;
    wait_for(control, [&] {
      return !(position = get("at:" + control)).empty() && get("resting") == "true" && position == get("at:" + control);
    });
    move(std::stoi(position), std::stoi(position.substr(position.find(' '))));
  }
  void drag(int from, int to, int y) const {
    move(from, y);
    display.xdotool({"mousedown", "1", "mousemove", std::to_string(to), std::to_string(y), "mouseup", "1"});
  }
  void key(const std::string& name) const { display.xdotool({"key", name}); }
  void type_in(const std::string& text) const {
    display.xdotool({"type", "--delay", "1", text});
    key("Return");
  }
  void choose(const std::string& path) const {
    expect("dialog", "file");
    type_in(path);
  }

  Folder folder;
  XDisplay display;
  Child process;

 private:
  /// Returns the folder of the settings.
  [[nodiscard]] std::string write_fixed_layout() const {
    std::filesystem::create_directory(folder / "kymo");
    write_file(folder / "kymo/viewer.json", R"({"workspace": {"mode": "own", "own": [{"panels": {"kind": "column",
        "parts": [{"kind": "timeline"}, {"kind": "row", "size": 270, "parts": [
            {"size": 980, "tabs": ["statistics", "tree", "flame", "events"]},
            {"size": 300, "tabs": ["details"]}]}]}}]}})");
    return folder.path();
  }

  [[nodiscard]] Words command_line(Words arguments) const {
    arguments.insert(arguments.begin(), {built("kymo"), "view", "--report", folder / "report"});
    return arguments;
  }
};

}  // namespace kymo::test

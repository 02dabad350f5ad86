// Arranging panels, windows of their own, presets and the side panel, in the real window.
#include "tests/client/viewer/window/seconds.hpp"
#include "tests/support/observation_builder.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("window");

TEST_CASE("tabs are dragged into splits, and that arrangement outlasts the viewer and the presets") {
  const Folder folder;
  const std::string samples = save_walk(folder / "walk.kymo");
  std::string own;
  {
    SecondsViewer viewer(write_seconds(folder), folder.path());
    viewer.expect_part("layout", "[*frames ");
    viewer.key("ctrl+o");
    viewer.choose(samples);
    viewer.expect_part("layout", "[*source]");
    viewer.expect_part("tree", "a 3.600 s;");
    viewer.expect_part("flame", "all;a;");

    const std::string preset = viewer.get("layout");
    viewer.pick_up("Statistics", 1100, 300);
    viewer.key("Escape");
    viewer.display.xdotool({"mouseup", "1"});
    viewer.click("Flame graph: More panels");
    CHECK(viewer.get("layout") == preset);
    viewer.click("add Locks");
    viewer.expect("active", "locks");
    viewer.key("ctrl+F4");
    viewer.wait_for("the tab to go", [&] { return !contains(viewer.get("layout"), "locks"); });

    viewer.pick_up("Statistics", 1100, 300);
    viewer.display.xdotool({"mouseup", "1"});
    viewer.expect_part("layout", "row(timeline [*statistics] [*details])");
    viewer.expect("statistics", "a 3.600 s;b 1.800 s;");
    const int64_t width = viewer.number("plot_width");
    viewer.pick_up("divider 0", 900, 300);
    viewer.display.xdotool({"mouseup", "1"});
    viewer.wait_for("a wider timeline", [&] { return viewer.number("plot_width") > width + 100; });
    viewer.click("Callers");
    viewer.key("ctrl+k");
    viewer.expect_part("layout", "] [*callers] [*source]");
    own = viewer.get("layout");

    viewer.command("save the arrangement");
    viewer.answer("prompt", "mine");
    viewer.expect_part("notice", "Saved the arrangement");
    viewer.command("preset for memory");
    viewer.expect_part("layout", "[*memory ");
    viewer.command("use a saved arrangement");
    viewer.answer("prompt", "mine");
    viewer.expect("layout", own);
    viewer.key("ctrl+q");
    CHECK(viewer.process.wait().status == 0);
  }
  const SecondsViewer viewer(write_seconds(folder), folder.path());
  viewer.expect("statistics", "outer 5.000 s;inner 1.000 s;");
  CHECK(viewer.get("layout") == own);
}

TEST_CASE("a panel works in a window of its own, is remembered there, and comes back when that is closed") {
  const Folder folder;
  const std::string path = write_seconds(folder);
  {
    SecondsViewer viewer(path, folder.path());
    viewer.expect_part("layout", "[*frames ");
    viewer.key("F5");
    viewer.key("ctrl+shift+n");
    viewer.expect("windows", "2");
    viewer.click("statistics inner");
    viewer.expect("function", "inner");
    viewer.expect("input_window", "1");
    viewer.key("ctrl+g");
    viewer.answer("prompt", "2s");
    viewer.expect("caret_ns", "2000000000");
    viewer.key("ctrl+f");
    viewer.expect("find", "typing");
    viewer.display.xdotool({"type", "outer"});
    viewer.expect("matches", "10");
    viewer.key("Escape");
    viewer.expect("find", "closed");
    viewer.display.xdotool({"search", "--name", "^Statistics", "windowmove", "30", "60"});
    viewer.expect("origin_1", "30 60");
    viewer.key("ctrl+s");
    viewer.expect_part("notice", "Saved");
    viewer.key("ctrl+q");
    CHECK(viewer.process.wait().status == 0);
  }
  const SecondsViewer viewer(path, folder.path());
  viewer.expect("origin_1", "30 60");
  viewer.expect("caret_ns", "2000000000");
  viewer.display.ask_to_close();
  viewer.expect("windows", "1");
  viewer.expect("active", "statistics");
  CHECK_FALSE(contains(viewer.get("layout"), "+"));
}

TEST_CASE("the side panel takes room only for a selection, and moves no zone from under the pointer") {
  const Folder folder;
  const SecondsViewer viewer(write_seconds(folder), folder.path());
  viewer.expect("side_panel", "false");
  const int64_t wide = viewer.number("plot_width");
  const int row = viewer.y_of("thread 0");
  // The button is held for longer than a double click takes, and the frames go on.
  viewer.move(viewer.x_of(6.3), static_cast<int>(viewer.number("ruler_y")));
  viewer.display.xdotool({"mousedown", "1", "sleep", "0.6", "mousemove_relative", "40", "0"});
  viewer.wait_for("the drag",
                  [&] { return !viewer.get("caret_ns").empty() && viewer.number("caret_ns") > 6'500 * kMillisecond; });
  CHECK(viewer.number("plot_width") == wide);
  viewer.display.xdotool({"mouseup", "1"});
  viewer.expect("side_panel", "true");
  CHECK(viewer.number("plot_width") == wide - 305);
  viewer.key("Escape");
  viewer.expect("plot_width", std::to_string(wide));

  viewer.move(viewer.x_of(8.3), row);
  viewer.display.xdotool({"click", "--repeat", "2", "--delay", "1", "1"});
  viewer.expect("side_panel", "true");
  CHECK(viewer.get("selected_ns") == "8000000000");
  viewer.wait_for("the zoom", [&] { return viewer.span() < kSecond; });

  viewer.key("Escape");
  viewer.expect("side_panel", "false");
  viewer.click("scale_field");
  viewer.type_in("3s");
  viewer.expect_about("span_ns", 3);
  const int64_t from = viewer.number("from_ns");
  viewer.click(viewer.x_at(static_cast<double>(7'300 * kMillisecond - from) / 3e9), row);
  viewer.expect("side_panel", "true");
  CHECK(viewer.get("selected_ns") == "7000000000");
  CHECK(std::abs(viewer.number("from_ns") - from) < 5);
  viewer.expect_about("span_ns", 3.0 * static_cast<double>(wide - 305) / static_cast<double>(wide));
  viewer.key("Escape");
  viewer.expect_about("span_ns", 3);
}

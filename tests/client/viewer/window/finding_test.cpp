// Find, the Events panel, function rows, bins and printing, in the real window.
#include "client/viewer/paint/style.hpp"
#include "client/viewer/timeline/display/palette.hpp"
#include "tests/client/viewer/window/seconds.hpp"
#include "tests/support/observation_builder.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("window");

TEST_CASE("zones are found, narrowed, highlighted and stepped through") {
  const Folder folder;
  const SecondsViewer viewer(write_seconds(folder, 2));
  viewer.key("ctrl+f");
  viewer.expect("find", "typing");
  viewer.display.xdotool({"type", "ER"});
  viewer.expect("matches", "20");
  viewer.fill_in("duration", "<200");
  viewer.expect_part("find_error", "has a unit");
  CHECK(viewer.get("matches") == "20");
  viewer.display.xdotool({"type", "ms"});
  viewer.expect("matches", "10");
  viewer.fill_in("value", "3..4");
  viewer.expect("matches", "2");
  const int row = viewer.y_of("thread 0") + 20;
  viewer.expect_color(viewer.x_of(3.15), row, kMatchColor);
  CHECK(viewer.display.screenshot().at(viewer.x_of(2.15), row) != kMatchColor);

  viewer.key("Return");
  viewer.expect("selected_ns", "3100000000");
  viewer.key("F3");
  viewer.expect("selected_ns", "4100000000");
  viewer.expect("selected_match", "2");
  CHECK(viewer.get("find") == "typing");
  viewer.click("scale_field");
  viewer.type_in("500ms");
  viewer.expect_about("span_ns", 0.5);
  viewer.key("shift+F3");
  viewer.expect_about("from_ns", 2.9);
  viewer.click("Snap matches into view");
  viewer.click("Next match");
  viewer.expect("selected_ns", "4100000000");
  viewer.expect_about("from_ns", 2.9);
  viewer.fill_in("thread", "1");
  viewer.expect("matches", "0");
  viewer.key("Escape");
  viewer.expect("find", "closed");
}

TEST_CASE("the Events panel follows the caret both ways, and searches messages") {
  const Folder folder;
  const SecondsViewer viewer(write_seconds(folder, 2));
  viewer.click("Events");
  viewer.expect_part("events", "100.000 000 ms inner;500.000 000 ms done 0;");
  viewer.click(viewer.x_of(6.3), static_cast<int>(viewer.number("ruler_y")));
  viewer.expect_part("events", "6.100 000 000 s inner;6.500 000 000 s done 6;");
  viewer.click("list Zones");
  viewer.expect_part("events", "6.500 000 000 s done 6;7.000 000 000 s");
  viewer.key("ctrl+m");
  viewer.expect("typing", "true");
  viewer.display.xdotool({"type", "ne 8"});
  viewer.expect("events", "8.500 000 000 s done 8;");
  viewer.click("first_event");
  viewer.expect("caret_ns", "8500000000");
  viewer.expect("selected", "Message");
}

TEST_CASE("a function gets a row, threads become heat strips of bins, and the view is printed") {
  const Folder folder;
  const SecondsViewer viewer(write_seconds(folder));
  viewer.key("shift+r");
  viewer.answer("prompt", "absent");
  viewer.expect_part("complaint", "No zone has that name");
  viewer.answer("complaint", "out");
  viewer.expect("tracks", "frame;outer;thread 0;second;");
  viewer.expect_color(viewer.x_of(2.4), viewer.y_of("outer"), kDarkTheme.danger);
  viewer.click(viewer.x_of(2.15), static_cast<int>(viewer.number("ruler_y")));
  viewer.expect("value:outer", "in a callee");
  viewer.click(viewer.x_of(3.4), viewer.y_of("outer"));
  viewer.expect("selected_ns", "3000000000");

  viewer.key("e");
  viewer.expect_color(viewer.x_of(2.4), viewer.y_of("thread 0") + 5, kMostHeatColor);
  viewer.command("bin 1 s");
  viewer.expect("bin_ns", "1000000000");
  viewer.wait_for("an even heat", [&] {
    const Pixels pixels = viewer.display.screenshot();
    const int y = viewer.y_of("thread 0") + 5;
    return pixels.at(viewer.x_of(2.4), y) == pixels.at(viewer.x_of(2.8), y);
  });

  viewer.key("ctrl+shift+p");
  viewer.expect("dialog", "print");
  viewer.click("SVG");
  viewer.fill_in("Pages", "none");
  viewer.expect_part("complaint", "number of pages");
  viewer.key("Return");
  viewer.fill_in("Pages", "2");
  viewer.key("Return");
  viewer.choose(folder / "view");
  viewer.expect_part("notice", "view-1.svg to view-2.svg");
  CHECK(contains(read_file(folder / "view-2.svg"), ">suspended in a callee<"));
}

TEST_CASE("Find goes by the chosen time, and keeps to the timeline's core") {
  const Folder folder;
  const SecondsViewer viewer(save_walk(folder / "walk.kymo"));
  viewer.key("ctrl+f");
  viewer.fill_in("zone name", "b");
  viewer.fill_in("duration", "<=450ms");
  viewer.expect("matches", "1");
  viewer.click("timings");
  viewer.click("by CPU time");
  viewer.expect("matches", "4");
  viewer.click("context");
  viewer.click("core 2");
  viewer.expect("matches", "1");
}

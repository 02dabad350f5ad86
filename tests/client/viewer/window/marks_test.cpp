// Markers, bookmarks, pins, moving the view and arranging tracks, in the real window.
#include "tests/client/viewer/window/seconds.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("window");

TEST_CASE("markers, bookmarks and pins are made, undone, saved and there after reopening") {
  const Folder folder;
  const std::string path = write_seconds(folder);
  {
    SecondsViewer viewer(path);
    const int row = viewer.y_of("thread 0");
    const auto ruler = static_cast<int>(viewer.number("ruler_y"));
    viewer.move(viewer.x_of(1) + 3, row);
    viewer.expect("hovered", "outer");
    viewer.key("1");
    viewer.expect("markers", "1000000000 -");
    viewer.display.xdotool({"keydown", "shift"});
    viewer.drag(viewer.x_of(2) - 2, viewer.x_of(4.5) + 2, row);
    viewer.display.xdotool({"keyup", "shift"});
    viewer.expect("markers", "2000000000 4500000000");
    viewer.key("ctrl+z");
    viewer.expect("markers", "1000000000 -");
    viewer.key("ctrl+y");
    viewer.expect("markers", "2000000000 4500000000");
    viewer.drag(viewer.x_of(4.5) + 8, viewer.x_of(5.5), ruler - 10);
    viewer.wait_for("the dragged marker", [&] { return viewer.get("markers").starts_with("2000000000 5"); });
    viewer.key("ctrl+z");

    viewer.move(viewer.x_of(6), ruler);
    viewer.display.xdotool({"click", "--repeat", "2", "--delay", "1", "1"});
    viewer.answer("prompt", "misspelt");
    viewer.expect("bookmarks", "misspelt;");
    viewer.move(viewer.x_of(6) + 10, ruler - 10);
    viewer.click("edit_button");
    viewer.answer("prompt", "kept");
    viewer.expect("bookmarks", "kept;");
    viewer.move(viewer.x_of(8), row);
    viewer.expect("hovered", "outer");
    viewer.key("b");
    viewer.answer("prompt", "deleted");
    viewer.expect("bookmarks", "kept;deleted;");
    viewer.move(viewer.x_of(8) + 10, ruler - 10);
    viewer.click("delete_button");
    viewer.expect("bookmarks", "kept;");
    viewer.key("shift+b");
    viewer.expect("bookmarks", "");
    viewer.key("ctrl+z");
    viewer.expect("bookmarks", "kept;");
    viewer.command("remove all bookmarks");
    viewer.expect("bookmarks", "");
    viewer.key("ctrl+z");
    viewer.expect("bookmarks", "kept;");

    viewer.key("Escape");
    viewer.expect("caret_ns", "");
    viewer.click(viewer.x_of(7.3), row);
    viewer.expect("selected_ns", "7000000000");
    viewer.move(640, 20);
    viewer.expect("hovered", "");
    viewer.key("2");
    viewer.expect("markers", "2000000000 7000000000");
    viewer.key("ctrl+z");

    viewer.key("p");
    const int chart = viewer.y_of("second");
    viewer.click(viewer.x_of(3.5), chart);
    viewer.click(viewer.x_of(7.5), chart);
    viewer.expect("pins", "2");
    viewer.click(viewer.x_of(3.5) + 8, chart);
    viewer.expect("pins", "1");

    viewer.key("ctrl+q");
    viewer.expect("dialog", "unsaved");
    viewer.key("Return");
    CHECK(viewer.process.wait().status == 0);
  }
  const SecondsViewer viewer(path);
  viewer.expect("markers", "2000000000 4500000000");
  viewer.expect("bookmarks", "kept;");
  viewer.expect("pins", "1");
  viewer.expect("unsaved", "false");
  viewer.click(viewer.x_of(6), static_cast<int>(viewer.number("overview_y")) + 5);
  viewer.expect_about("caret_ns", 6);
  viewer.key("alt+2");
  viewer.expect("caret_ns", "4500000000");
  viewer.key("k");
  viewer.expect_about("caret_ns", 6);

  // Once the file has changed on disk, the marks cannot be appended to it, so saving asks for a new file.
  viewer.key("0");
  write_file(path, read_file(path) + "changed");
  viewer.key("ctrl+s");
  viewer.choose(folder / "copy.kymo");
  viewer.expect("unsaved", "false");
  CHECK(must_open(folder / "copy.kymo")->snapshot()->annotations.bookmarks.size() == 1);
  CHECK_FALSE(must_open(folder / "copy.kymo")->snapshot()->annotations.markers[0]);
}

TEST_CASE("the scale field, the overview, typed times, the palette and the arrow keys move the view") {
  const Folder folder;
  const SecondsViewer viewer(write_seconds(folder));
  const int overview = static_cast<int>(viewer.number("overview_y"));
  viewer.click("scale_field");
  viewer.type_in("2s");
  viewer.expect_about("span_ns", 2);
  viewer.expect_about("from_ns", 4);
  viewer.drag(viewer.x_of(5), viewer.x_of(7), overview + 10);
  viewer.expect_about("from_ns", 6);
  viewer.drag(viewer.x_of(8), viewer.x_of(9), overview + 10);
  viewer.expect_about("span_ns", 3);

  viewer.drag(viewer.x_of(7.5), viewer.x_of(5.5), static_cast<int>(viewer.number("time_bar_y")));
  viewer.expect_about("from_ns", 4);
  viewer.move(viewer.x_of(5), viewer.y_of("thread 0"));
  viewer.display.xdotool({"click", "7"});
  viewer.expect_about("from_ns", 4 + 3.0 * 60 / static_cast<double>(viewer.number("plot_width")));
  viewer.drag(viewer.x_of(5.5), viewer.x_of(5.5 + 6 - static_cast<double>(viewer.number("from_ns")) / kSecond),
              overview + 10);
  viewer.expect_about("from_ns", 6);

  viewer.key("ctrl+g");
  viewer.answer("prompt", "soon");
  viewer.expect("dialog", "complaint");
  CHECK(viewer.get("caret_ns") == "");
  viewer.type_in("2.25s");
  viewer.expect("caret_ns", "2250000000");
  viewer.expect_about("from_ns", 0.75);
  viewer.key("alt+Left");
  viewer.expect_about("from_ns", 6);

  viewer.click(viewer.x_of(3.5), overview + 50);
  viewer.expect("selected", "frame #4");
  viewer.key("n");
  viewer.expect("selected", "frame #5");

  viewer.key("ctrl+p");
  viewer.answer("palette", "zoom whole");
  viewer.expect_about("span_ns", 10.2);
  viewer.click(viewer.x_of(1.3), viewer.y_of("thread 0"));
  viewer.expect("selected", "outer");
  viewer.display.xdotool({"key", "Right", "Down"});
  viewer.expect("selected_ns", "2100000000");
}

TEST_CASE("tracks are dragged into order, filtered, hidden and brought back") {
  const Folder folder;
  const SecondsViewer viewer(write_seconds(folder));
  viewer.expect("tracks", "frame;thread 0;second;");
  viewer.move(60, viewer.y_of("second"));
  viewer.display.xdotool({"mousedown", "1", "mousemove", "60", std::to_string(viewer.y_of("frame")), "mouseup", "1"});
  viewer.expect("tracks", "second;frame;thread 0;");

  viewer.click("filter");
  viewer.display.xdotool({"type", "--delay", "30", "^s"});
  viewer.expect("tracks", "second;");
  viewer.display.xdotool({"type", "("});
  viewer.wait_for("the complaint", [&] { return contains(viewer.get("filter_error"), "missing )"); });
  CHECK(viewer.get("tracks") == "second;");
  viewer.key("Return");
  viewer.expect("tracks", "second;frame;thread 0;");
  viewer.key("shift+h");
  viewer.expect("filter_error", "");

  const int row = viewer.y_of("frame");
  viewer.move(60, row);
  viewer.display.xdotool({"click", "3"});
  viewer.expect("menu", "true");
  viewer.key("Escape");
  viewer.expect("menu", "false");
  viewer.display.xdotool({"click", "3"});
  viewer.expect("menu", "true");
  viewer.click("Hide this track");
  viewer.expect("tracks", "second;thread 0;");
}

TEST_CASE("the viewer shows its own frame times on request") {
  const Folder folder;
  const SecondsViewer viewer(write_seconds(folder));
  viewer.expect("frame_times", "off");
  viewer.key("ctrl+5");
  viewer.wait_for("the times", [&] { return viewer.get("frame_times").starts_with("viewer: median "); });
  CHECK(std::stod(viewer.get("frame_times").substr(std::strlen("viewer: median "))) > 0);
  viewer.key("ctrl+5");
  viewer.expect("frame_times", "off");
}

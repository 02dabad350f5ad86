// The panels that say where the time went, in the real window.
#include <sys/stat.h>

#include <filesystem>

#include "tests/client/viewer/window/seconds.hpp"
#include "tests/support/observation_builder.hpp"
#include "tests/support/ordinary_user.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("window");

TEST_CASE("a function is followed through statistics, tree, callers and flame graph") {
  const Folder folder;
  const SecondsViewer viewer(write_seconds(folder, 2));
  viewer.expect("statistics", "outer 5.000 s;物理 2.000 s;inner 1.000 s;");
  viewer.click("statistics by Count");
  viewer.expect("statistics", "outer 5.000 s;inner 1.000 s;物理 2.000 s;");
  viewer.click("statistics inner");
  viewer.expect("highlight", "inner");
  viewer.click("calls thread 0 (tid 100)");
  viewer.expect("selected", "inner");
  viewer.wait_for("a closer look", [&] { return viewer.span() < kSecond; });

  viewer.key("F7");
  viewer.expect("callers", "outer 1.000 s;");
  viewer.click("callers outer");
  viewer.expect("callees", "inner 1.000 s;");
  viewer.key("BackSpace");
  viewer.expect("function", "inner");

  viewer.key("shift+t");
  viewer.expect("function", "outer");
  viewer.click("Expand all of the tree");
  viewer.expect("tree", "outer 5.000 s;inner 1.000 s;物理 2.000 s;");
  viewer.key("i");
  viewer.expect("tree", "outer 4.000 s;物理 2.000 s;inner 1.000 s;outer 1.000 s;");

  viewer.click("Flame graph");
  viewer.fill_in("names", "INN");
  viewer.expect("flame", "all;inner!;outer;物理;outer;");
}

TEST_CASE("each kind of scope reaches the panels") {
  const Folder folder;
  const SecondsViewer viewer(write_seconds(folder, 2));
  viewer.click("threads");
  viewer.click("choose thread 1");
  viewer.expect("statistics", "物理 2.000 s;");
  viewer.key("Escape");
  viewer.command("All threads");
  viewer.command("One frame");
  viewer.expect_part("obstacle", "Click a frame");
  viewer.click(viewer.x_of(1.7), static_cast<int>(viewer.number("ruler_y")));
  viewer.expect("scope", "Frame #2, 1.000 s");
  viewer.expect("statistics", "物理 1.000 s;outer 500.0 ms;inner 100.0 ms;");

  viewer.click(viewer.x_of(3.4), viewer.y_of("thread 0"));
  viewer.expect("function", "outer");
  viewer.key("u");
  viewer.expect("statistics", "outer 500.0 ms;inner 100.0 ms;");
  viewer.key("shift+u");
  viewer.expect("statistics", "outer 5.000 s;inner 1.000 s;");

  viewer.display.xdotool({"keydown", "shift"});
  viewer.drag(viewer.x_of(4.8), viewer.x_of(7.8), viewer.y_of("thread 0"));
  viewer.display.xdotool({"keyup", "shift"});
  viewer.command("Scope between the markers");
  viewer.expect("statistics", "outer 1.500 s;inner 300.0 ms;");
  viewer.key("v");
  viewer.expect_part("statistics", "outer 5.000 s;");
}

TEST_CASE("a slow frame is explained, and a capture is compared with another") {
  const Folder folder;
  const SecondsViewer viewer(save(frames_example({.physics = 2, .hitch = 4}), folder / "new.kymo"));
  viewer.key("F10");
  viewer.expect_part("frames", "#4 43.00 ms;#1 13.00 ms;");
  viewer.expect_part("reasons", "collect - new;");
  viewer.click("frames #1");
  viewer.wait_for("another frame", [&] { return !contains(viewer.get("reasons"), "collect"); });
  CHECK(viewer.span() < 40 * kMillisecond);

  viewer.command("With another capture");
  viewer.choose(save(frames_example({}), folder / "old.kymo"));
  viewer.expect_part("differences", "physics 30.00 ms slower;");
  viewer.expect_part("differences", "collect - new;");
  viewer.command("Compare per call");
  viewer.expect_part("differences", "physics 3.000 ms slower;");
}

TEST_CASE("a source that has moved is located, and opened in an editor") {
  const Folder folder;
  std::filesystem::create_directories(folder / "checkout/src");
  const std::string file = folder / "checkout/src/main.cpp";
  write_file(file, "int main() {\n  KYMO_FUNCTION();\n}\nvoid f() { KYMO_FUNCTION(); }\n");
  write_file(folder / "edit", "#!/bin/sh\necho \"$@\" >\"$0.log\"\n");
  REQUIRE(chmod((folder / "edit").c_str(), 0700) == 0);
  const SecondsViewer viewer(save(recursion_example(), folder / "it.kymo"));
  viewer.click("statistics f");
  viewer.key("F9");
  viewer.expect("source_error", "project/src/main.cpp is not on this machine, or has moved");
  viewer.click("locate");
  viewer.answer("prompt", folder / "checkout");
  viewer.expect("source", file + ":4");
  viewer.expect("source_is_newer", "true");
  std::filesystem::create_directories(folder / "copy");
  std::filesystem::copy(file, folder / "copy");
  viewer.click("Say where the source is…");
  viewer.click("browse");
  viewer.answer("file", folder / "copy/main.cpp");
  viewer.expect("source", folder / "copy/main.cpp:4");
  viewer.click("editor");
  viewer.answer("prompt", folder / "edit +{line} {file}");
  viewer.wait_for("the editor", [&] { return read_file(folder / "edit.log") == "+4 " + folder / "copy/main.cpp\n"; });

  viewer.click("Give the chosen line a row in the timeline");
  viewer.expect_part("tracks", "project/src/main.cpp:4;");

  viewer.key("F6");
  viewer.click("metrics");
  viewer.click("metric bytes");
  viewer.expect("tree", "main 700;");
}

TEST_CASE("a tree whose first entry has no children opens by a double click, and O follows the chosen function") {
  const Folder folder;
  StreamBuilder builder(1);
  builder.declare("sleep", "sleep.cpp", 3);
  builder.begin(0, "sleep", 0);
  builder.end(0, 3 * kSecond);
  builder.begin(0, "frame", 3 * kSecond);
  builder.begin(0, "draw", 3 * kSecond);
  builder.end(0, 4 * kSecond);
  builder.end(0, 5 * kSecond);
  builder.finish(5 * kSecond);
  const SecondsViewer viewer(save(std::move(builder), folder / "run.kymo"));
  viewer.key("F6");
  viewer.command("collapse all of the tree");
  viewer.expect("tree", "sleep 3.000 s;frame 2.000 s;");
  viewer.click("tree frame");
  viewer.display.xdotool({"sleep", "0.5", "click", "--repeat", "2", "--delay", "1", "1"});
  viewer.expect("tree", "sleep 3.000 s;frame 2.000 s;draw 1.000 s;");
  viewer.expect_part("source_error", "file.cpp");

  viewer.key("F5");
  viewer.click("statistics sleep");
  viewer.expect("function", "sleep");
  CHECK_FALSE(contains(viewer.get("source_error"), "file.cpp"));
}

TEST_CASE("a running process is picked by its command line, and sampled" * doctest::skip(!has_perf_events())) {
  const Child program({"sh", "-c", "while :; do :; done", "a-busy-shell"});
  const Viewer viewer;
  viewer.click("attach");
  viewer.expect("dialog", "prompt");
  viewer.type_in(std::to_string(program.pid()) + "  sh -c while");
  viewer.expect("page", "live");
  viewer.wait_for("its name", [&] { return contains(viewer.get("title"), std::to_string(program.pid())); });
  viewer.wait_for("its samples", [&] { return !viewer.get("statistics").empty(); });
}

TEST_CASE("statistics between the markers and within a function open in windows of their own") {
  const Folder folder;
  const SecondsViewer viewer(write_seconds(folder));
  viewer.click(viewer.x_of(2.4), viewer.y_of("thread 0"));
  viewer.expect("selected", "outer");
  viewer.key("m");
  viewer.command("Statistics between the markers");
  viewer.expect("window_1_title", "Between the markers, 500.0 ms from 2.000 s");
  viewer.expect("window_1", "outer 500.0 ms;inner 100.0 ms;");
  viewer.click("window-1 inner");
  viewer.expect("function", "inner");
  viewer.command("Statistics within this function");
  viewer.expect("window_2", "inner 1.000 s;");
  CHECK(viewer.get("scope") == "Whole capture");
  viewer.click("close window-2");
  viewer.expect("window_2", "");
  CHECK(viewer.get("window_1") == "outer 500.0 ms;inner 100.0 ms;");
}

TEST_CASE("a metric's columns are switched one by one, and cycles are shown as time") {
  const Folder folder;
  ObservationBuilder builder(1);
  builder.start_thread(101, "one", 0);
  for (Nanos step = 0; step < 10; ++step) builder.sample(101, step * kMillisecond, "a", Counter::cycles, 400'000'000);
  const SecondsViewer viewer(builder.save(kSecond, folder / "cycles.kymo"));
  viewer.click("statistics a");
  viewer.key("F7");
  viewer.expect("active", "callers");
  viewer.click("metrics");
  REQUIRE(viewer.get("at:callers by Exclusive") != "");
  viewer.click("Exclusive cycles");
  viewer.expect("at:callers by Exclusive", "");
  viewer.click("cycles as time");
  viewer.answer("prompt", "2.5 GHz");
  viewer.expect("callers", "(root) 1.600 s;");
}

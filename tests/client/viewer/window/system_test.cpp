// X-Ray, samples and launching, in the real window.
#include <doctest/doctest.h>

#include "client/viewer/timeline/display/palette.hpp"
#include "tests/client/viewer/window/seconds.hpp"
#include "tests/support/observation_builder.hpp"
#include "tests/support/ordinary_user.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("window");

TEST_CASE("X-Ray colours a thread by its core, and the panels can be limited to one") {
  const Folder folder;
  const SecondsViewer viewer(save_walk(folder / "walk.kymo"));
  const std::string walker = "walker · cpu-clock";
  const auto x_of = [&](double seconds) { return viewer.x_of(seconds * 10 / 4); };
  viewer.key("y");
  viewer.expect_part("kept", "X-Ray");
  for (uint32_t core = 0; core < 4; ++core)
    viewer.expect_color(x_of(core + 0.7), viewer.y_of(walker), color_of_core(core));
  viewer.move(x_of(2.5), viewer.y_of(walker));
  viewer.expect_part("hovered_facts", "Here: core 2;");

  viewer.expect("statistics", "a 3.600 s;b 1.800 s;");
  viewer.click("clock");
  viewer.click("On core 1");
  viewer.expect("statistics", "a 900.0 ms;b 450.0 ms;");
}

TEST_CASE("the HUD has the functions between the markers, and leads to the call tree") {
  const Folder folder;
  const SecondsViewer viewer(save_walk(folder / "walk.kymo"));
  viewer.key("q");
  viewer.display.xdotool({"keydown", "shift"});
  viewer.drag(viewer.x_of(0.9), viewer.x_of(2.1), viewer.y_of("walker · cpu-clock"));
  viewer.display.xdotool({"keyup", "shift"});
  viewer.expect("hud", "b;a;");
  viewer.click("hud b");
  viewer.expect("function", "b");
  viewer.expect_part("tree", "b ");
}

TEST_CASE("a program is launched from the dialog, annotated, and launched again") {
  const Folder folder;
  const SecondsViewer viewer(write_seconds(folder));
  viewer.key("ctrl+shift+r");
  viewer.expect("dialog", "launch");
  viewer.type_in(folder / "nothing");
  viewer.expect_part("complaint", "No such file");
  viewer.fill_in("Program", "sh");
  viewer.fill_in("Arguments", R"(-c 'echo "$WORD" >>log; exec "$0" split 500' )" + built("kymo-busy"));
  viewer.fill_in("Folder", folder.path());
  viewer.fill_in("Environment", "WORD='a b'");
  viewer.click("Sampling");
  viewer.key("Return");
  viewer.expect("page", "ended");
  CHECK(read_file(folder / "log") == "a b\n");

  viewer.click("statistics work::spin");
  viewer.key("shift+g");
  viewer.wait_for("the disassembly", [&] { return viewer.number("instructions") > 5; });
  CHECK(contains(viewer.get("source"), "busy.cpp:"));

  viewer.key("ctrl+r");
  viewer.expect("dialog", "unsaved");
  viewer.key("ctrl+d");
  viewer.wait_for("a second run", [&] { return read_file(folder / "log") == "a b\na b\n"; });
}

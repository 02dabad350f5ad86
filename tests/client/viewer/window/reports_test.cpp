// Locks, states, tasks, flows, memory and inspectors, in the real window.
#include "tests/client/viewer/window/seconds.hpp"
#include "tests/support/mixed_example.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("window");

TEST_CASE("a wait is found from the Locks panel, and followed to its cause") {
  const Folder folder;
  const SecondsViewer viewer(save_mixed_example(folder / "mixed.kymo"));
  viewer.click(viewer.x_of(5.8), viewer.y_of("thread 0"));
  viewer.expect("selected", "frame");
  viewer.key("shift+F8");
  viewer.expect_part("path", "thread 1");
  viewer.key("shift+F5");
  viewer.expect_part("locks", "cache 4.000 s");
  viewer.click("report cache");
  viewer.expect("selected", "waiting for cache");
  viewer.key("comma");
  viewer.expect("selected", "save");

  viewer.key("shift+F6");
  viewer.expect_part("allocations", "draw 100 B");
  viewer.click("Memory that was live at the peak");
  viewer.expect_part("allocations", "save 4.88 KiB");
  CHECK(contains(viewer.get("allocations"), "draw 0 B"));
}

TEST_CASE("a state, a task and a core are scopes of the panels") {
  const Folder folder;
  const SecondsViewer viewer(save_mixed_example(folder / "mixed.kymo"));
  viewer.click("area");
  viewer.click("while phase = loading");
  viewer.expect("statistics", "frame 4.000 s;save 3.800 s;decode 2.400 s;");
  viewer.click(viewer.x_of(6), viewer.y_of("phase"));
  viewer.expect("selected", "idle");
  viewer.key("ctrl+u");
  viewer.expect_part("statistics", "save 900.0 ms;");
  viewer.click("area");
  viewer.click("Always");

  viewer.click("context");
  viewer.click("task fiber");
  viewer.expect("statistics", "fiber 5.000 s;fetch 4.600 s;[waiting] 2.000 s;[ready] 1.000 s;");
}

TEST_CASE("an inspector is written in the dialog, and saved with the capture") {
  const Folder folder;
  const std::string path = save_mixed_example(folder / "mixed.kymo");
  {
    const SecondsViewer viewer(path, folder.path());
    viewer.key("ctrl+i");
    viewer.expect("dialog", "inspectors");
    viewer.type_in("inspector talk");
    viewer.type_in("quiet -> asked on message ask");
    viewer.display.xdotool({"type", "asked -> quiet on rumour answer"});
    viewer.expect_part("complaint", "line 3");
    viewer.key("ctrl+BackSpace");
    viewer.key("ctrl+BackSpace");
    viewer.display.xdotool({"type", "message answer"});
    viewer.expect("complaint", "");
    viewer.click("Run");
    viewer.expect_part("report", "talk = asked 2.500 s");
    viewer.expect_part("tracks", "talk;");
    viewer.expect("unsaved", "true");
    viewer.key("ctrl+s");
    viewer.expect("unsaved", "false");
  }
  CHECK(stats(path, {"--while", "talk=asked"}).at("decode").inclusive == 2 * kSecond);
}

TEST_CASE("a running program's deadlock is announced, and an inspector from a file runs on it") {
  const Folder folder;
  write_file(folder / "meal", "inspector meal\nhungry -> eating on begin dine\n");
  const Viewer viewer({"--inspect", folder / "meal", "--", "sh", "-c", "sleep 120 | exec \"$0\" deadlock",
                       built("kymo-causes-subject")});
  viewer.wait_for("the cycle", [&] { return contains(viewer.get("error"), "Deadlock: "); });
  for (const char* part : {"left", "right", "knife", "fork"}) CHECK(contains(viewer.get("error"), part));
  viewer.wait_for("the inspector, above the processes", [&] { return viewer.get("tracks").starts_with("meal;"); });
  CHECK(viewer.get("page") == "live");
}

// Views, templates, named filters and settings, in the real window.
#include <filesystem>

#include "client/viewer/paint/style.hpp"
#include "tests/client/viewer/window/seconds.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("window");

TEST_CASE("views are saved with their capture, and a template and a named filter serve another") {
  const Folder folder;
  const std::string path = write_seconds(folder, 3);
  {
    SecondsViewer viewer(path, folder.path());
    viewer.click("New view");
    viewer.expect("view", "Timeline 2");
    viewer.key("F2");
    viewer.answer("prompt", "workers");
    viewer.expect("views", "Timeline;workers;");
    viewer.open_menu_of("second");
    viewer.click("Keep on top");
    viewer.expect("kept", "second;");
    viewer.open_menu_of("thread 1");
    viewer.click("New filter of this track…");
    viewer.answer("prompt", "mine");
    viewer.expect("dialog", "none");
    viewer.key("ctrl+shift+l");
    viewer.answer("prompt", "m");
    viewer.expect("tracks", "thread 1;");
    viewer.click("scale_field");
    viewer.type_in("2s");
    viewer.expect_about("span_ns", 2);
    viewer.key("1");

    viewer.click("tab 0");
    viewer.expect("tracks", "frame;messages;thread 0;thread 1;thread 2;second;");
    CHECK(viewer.get("markers") != "- -");
    viewer.open_menu_of("messages");
    viewer.click("Add to a filter");
    viewer.click("add to mine");
    viewer.expect_part("notice", "Added messages");
    viewer.key("ctrl+Next");
    viewer.expect("filter", "^thread 1$");
    viewer.command("save template");
    viewer.answer("prompt", "workers only");
    viewer.expect_part("notice", "Saved the template");
    viewer.key("ctrl+q");
    viewer.expect("dialog", "unsaved");
    viewer.key("Return");
    CHECK(viewer.process.wait().status == 0);
  }
  {
    const SecondsViewer viewer(path);
    viewer.expect("view", "workers");
    viewer.expect("kept", "second;");
    viewer.expect_about("from_ns", 4);
    viewer.expect("unsaved", "false");
    viewer.key("ctrl+shift+w");
    viewer.expect("views", "Timeline;");
    viewer.expect_about("span_ns", 10.2);
  }
  REQUIRE(test::kymo({"render", path, "-o", folder / "view.svg", "--view", "workers"}).status == 0);
  CHECK((contains(read_file(folder / "view.svg"), ">thread 1<") &&
         !contains(read_file(folder / "view.svg"), ">thread 2<")));

  const SecondsViewer viewer(write_seconds(folder, 40), folder.path());
  viewer.key("t");
  viewer.answer("prompt", "only");
  viewer.expect("tracks", "thread 1;");
  viewer.click("filters");
  viewer.click("filter mine");
  viewer.expect("tracks", "messages;thread 1;");

  viewer.key("shift+h");
  viewer.expect_part("kept", "frame;");
  const int kept = viewer.y_of("second");
  viewer.move(60, 400);
  viewer.display.xdotool({"click", "--repeat", "5", "--delay", "5", "5"});
  viewer.expect("scroll", "300");
  CHECK(viewer.y_of("second") == kept);
}

TEST_CASE("damaged settings and templates are reported and set aside, and good settings last") {
  const Folder folder;
  const std::string path = write_seconds(folder);
  std::filesystem::create_directories(folder / "kymo/templates");
  write_file(folder / "kymo/viewer.json", "{\"light\": 7}");
  write_file(folder / "kymo/templates/cut.json", "{\"tracks\": {\"code\": fal");
  int64_t plot_left = 0;
  {
    SecondsViewer viewer(path, folder.path());
    CHECK(contains(viewer.get("error"), "\"light\" must be true or false"));
    viewer.key("t");
    viewer.answer("prompt", "cut");
    viewer.expect_part("complaint", "set aside as cut.json.damaged");
    viewer.key("Escape");
    viewer.expect("dialog", "none");
    CHECK(viewer.get("tracks") == "frame;thread 0;second;");

    viewer.display.xdotool({"key", "ctrl+t", "ctrl+Up"});
    viewer.expect("row", "22");
    plot_left = viewer.number("plot_left") + 40;
    viewer.drag(150, 190, 400);
    viewer.expect("plot_left", std::to_string(plot_left));
    viewer.key("ctrl+q");
    CHECK(viewer.process.wait().status == 0);
  }
  CHECK(read_file(folder / "kymo/viewer.json.damaged") == "{\"light\": 7}");
  const SecondsViewer viewer(path, folder.path());
  CHECK(viewer.get("error") == "");
  CHECK(viewer.number("row") == 22);
  CHECK(viewer.number("plot_left") == plot_left);
  viewer.expect_color(2, 2, kLightTheme.panel);
}

TEST_CASE("the window follows the monitor's scale and the user's, and draws other scripts") {
  const Folder folder;
  const SecondsViewer viewer(write_seconds(folder, 2), {}, 144);
  CHECK(viewer.number("row") == 30);
  viewer.display.xdotool({"key", "ctrl+2", "ctrl+minus"});
  viewer.expect("row", "23");
  viewer.expect_color(2, 2, kDarkTheme.panel);

  // The label has two different Chinese characters. If their glyphs were missing, both would be drawn alike.
  viewer.wait_for("the label", [&] {
    const Pixels pixels = viewer.display.screenshot();
    const int y = viewer.y_of("thread 1");
    const uint32_t zone = pixels.at(viewer.x_of(1.5), y);
    std::array<int, 2> text_pixels{};
    for (int x = 0; x < 26; ++x) {
      for (int row = y - 7; row <= y + 7; ++row)
        text_pixels[x / 13] += pixels.at(viewer.x_of(0) + 4 + x, row) != zone ? 1 : 0;
    }
    return std::min(text_pixels[0], text_pixels[1]) > 80 && text_pixels[0] != text_pixels[1];
  });
}

// Opening another tool's trace, and exporting and saving it, in the real window.
#include "tests/client/viewer/window/seconds.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("window");

TEST_CASE("a trace is opened, exported in part, and saved without being touched") {
  const Folder folder;
  const std::string trace = folder / "trace.json";
  REQUIRE(test::kymo({"export", write_seconds(folder, 2), "-o", trace}).status == 0);
  const std::string text = read_file(trace);
  const SecondsViewer viewer(trace);
  viewer.expect("statistics", "outer 5.000 s;物理 2.000 s;inner 1.000 s;");

  viewer.key("ctrl+shift+e");
  viewer.expect("dialog", "export");
  viewer.key("Return");
  viewer.choose(folder / "report");
  viewer.expect("notice", "Exported " + folder / "report.html");
  CHECK(contains(read_file(folder / "report.html"), "<picture>"));

  viewer.key("ctrl+shift+e");
  viewer.click("Trace Event JSON");
  viewer.key("Return");
  viewer.expect("dialog", "file");
  viewer.key("Return");
  viewer.expect("notice", "Exported " + folder / "trace-copy.json");

  viewer.click(viewer.x_of(2.4), viewer.y_of("thread 0"));
  viewer.expect("selected", "outer");
  viewer.key("m");
  viewer.key("Escape");
  viewer.key("ctrl+shift+e");
  viewer.click("Between the markers");
  viewer.key("Return");
  viewer.choose(folder / "marked");
  viewer.expect("notice", "Exported " + folder / "marked.json");
  CHECK(stats(folder / "marked.json").at("outer").inclusive == kSecond / 2);

  viewer.click("threads");
  viewer.click("choose thread 1");
  viewer.expect("statistics", "物理 2.000 s;");
  viewer.key("Escape");
  viewer.key("ctrl+shift+e");
  viewer.click("CSV");
  viewer.key("Return");
  viewer.choose(folder / "part");
  viewer.expect("notice", "Exported " + folder / "part.csv");
  CHECK(info(folder / "part.csv").threads == std::map<std::string, int64_t>{{"thread 1", 1}});

  viewer.click("statistics 物理");
  viewer.point_at("statistics 物理");  // the details have taken a part of its row
  viewer.display.xdotool({"click", "3"});
  viewer.click("Export the table");
  viewer.choose(folder / "table");
  viewer.expect("notice", "Exported " + folder / "table.csv");
  CHECK(contains(read_file(folder / "table.csv"), "\n物理,2000000000,"));

  viewer.key("ctrl+s");
  viewer.choose(folder / "saved");
  viewer.expect("notice", "Saved " + folder / "saved.kymo");
  CHECK(info(folder / "saved.kymo").zones == 21);
  CHECK(read_file(trace) == text);
}

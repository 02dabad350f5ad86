// Frame images and the Parameters panel, in the real window.
#include <algorithm>

#include "tests/client/viewer/window/seconds.hpp"
#include "tests/support/examples.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("window");

namespace {

constexpr uint32_t kPureMagenta = 0xff00ff;
constexpr uint32_t kPureCyan = 0x00ffff;
constexpr uint32_t kPureYellow = 0xffff00;

/// Two frames of five seconds. The first one's picture is magenta above cyan, and the second one's is yellow.
std::string save_two_pictures(const std::string& path) {
  const std::array<uint16_t, 10> bands{4, 8, 0xf81f, 0xf81f, 0, 0, 0x07ff, 0x07ff, 0, 0};
  const std::array<uint16_t, 6> yellow{4, 4, 0xffe0, 0xffe0, 0, 0};
  StreamBuilder builder(1);
  builder.frame(0, 0);
  builder.event(0, EventKind::packet, "frame image", kSecond, 0, as_text(bytes_of(bands)), "image");
  builder.frame(0, 5 * kSecond);
  builder.event(0, EventKind::packet, "frame image", 6 * kSecond, 0, as_text(bytes_of(yellow)), "image");
  builder.frame(0, 10 * kSecond);
  builder.finish(10 * kSecond);
  return save(std::move(builder), path);
}

/// Waits until the window has these of the pictures' colours, in this order from the top, and no other of them.
void expect_picture_colors(const Viewer& viewer, const std::vector<uint32_t>& expected) {
  viewer.wait_for("the pictures", [&] {
    std::vector<uint32_t> found;
    for (const uint32_t color : viewer.display.screenshot().colors) {
      if ((color == kPureMagenta || color == kPureCyan || color == kPureYellow) &&
          std::ranges::count(found, color) == 0)
        found.push_back(color);
    }
    return found == expected;
  });
}

}  // namespace

TEST_CASE("a frame's picture is upright in its tooltip and its details, and the caret shows its own frame's") {
  const Folder folder;
  const SecondsViewer viewer(save_two_pictures(folder / "run.kymo"));
  expect_picture_colors(viewer, {});
  viewer.move(viewer.x_of(2), viewer.y_of("frame"));
  expect_picture_colors(viewer, {kPureMagenta, kPureCyan});
  viewer.move(viewer.x_of(7), viewer.y_of("frame"));
  expect_picture_colors(viewer, {kPureYellow});

  viewer.click(viewer.x_of(2), static_cast<int>(viewer.number("ruler_y")));
  expect_picture_colors(viewer, {kPureMagenta, kPureCyan});
  // The selected frame is not the caret's. Its picture comes first, and the caret's is below the panel's edge.
  viewer.click(viewer.x_of(7), viewer.y_of("frame"));
  viewer.expect("selected", "frame #2");
  viewer.move(640, 20);
  viewer.expect("hovered", "");
  expect_picture_colors(viewer, {kPureYellow});
}

TEST_CASE("the Parameters panel changes a running program's values") {
  const Folder folder;
  const Viewer viewer(
      {"--", "sh", "-c", R"(exec "$0" parameters > "$1")", built("kymo-annotations-subject"), folder / "printed"});
  const auto expect_printed = [&](const std::string& line) {
    viewer.wait_for(line, [&] { return read_file(folder / "printed").ends_with(line + "\n"); });
  };
  expect_printed("3 1");
  viewer.expect("page", "live");
  viewer.key("ctrl+F12");
  viewer.click("parameter:enemies");
  viewer.expect("typing", "true");
  viewer.type_in("42");
  expect_printed("42 1");
  viewer.click("parameter:shadows");
  expect_printed("42 0");
  viewer.click("parameter:quit");
  viewer.expect("page", "ended");
}

TEST_SUITE_END();

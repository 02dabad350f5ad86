// Connecting, launching, opening, saving and recovering, in the real viewer under Xvfb.
#include <doctest/doctest.h>
#include <sys/resource.h>

#include <csignal>
#include <filesystem>

#include "tests/client/viewer/window/viewer.hpp"
#include "tests/support/queries.hpp"
#include "tests/support/stream_builder.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("window");

namespace {

/// Writes a stream of two zones, each a second long: "left" in pure red, and then "right" in pure blue.
void write_halves(const std::string& path) {
  StreamBuilder builder(1);
  for (const auto& [name, begin, color] : {std::tuple{"left", 0, 0xff0000}, {"right", 1000, 0x0000ff}}) {
    builder.begin(0, name, begin * kMillisecond);
    builder.color(0, color, begin * kMillisecond);
    builder.end(0, (begin + 1000) * kMillisecond);
  }
  builder.finish(2 * kSecond);
  write_file(path, as_text(builder.bytes()));
}

}  // namespace

TEST_CASE("connect, zoom, scrub, save and reopen") {
  Child program({built("kymo-subject"), "steady"});
  Viewer viewer;
  viewer.click("program:" + std::to_string(program.pid()));
  viewer.expect("page", "live");
  viewer.expect("following", "true");
  viewer.wait_for("the view to move", [&] { return viewer.number("from_ns") > 100 * kMillisecond; });
  const int row = viewer.y_of("kymo-subject");

  viewer.key("space");
  viewer.expect("paused", "true");
  const int64_t shown = viewer.number("shown_ns");
  const int64_t zones = viewer.number("zones");
  viewer.wait_for("more zones", [&] { return viewer.number("zones") > zones + 20; });
  CHECK(viewer.number("shown_ns") == shown);
  viewer.key("space");
  viewer.wait_for("newer data", [&] { return viewer.number("shown_ns") > shown; });

  const Nanos span = viewer.span();
  viewer.move(viewer.x_at(0.5), row);
  viewer.display.xdotool({"click", "--repeat", "10", "--delay", "5", "4"});
  viewer.wait_for("the zoom", [&] { return viewer.span() < span / 19; });
  viewer.expect("following", "false");
  viewer.expect("hovered", "main loop");

  const Nanos from = viewer.number("from_ns");
  viewer.drag(viewer.x_at(0.2), viewer.x_at(0.7), row);
  viewer.wait_for("the pan",
                  [&] { return std::abs(from - viewer.span() / 2 - viewer.number("from_ns")) < viewer.span() / 100; });

  viewer.drag(viewer.x_at(0.1), viewer.x_at(0.75), static_cast<int>(viewer.number("ruler_y")));
  viewer.wait_for("the caret", [&] {
    return !viewer.get("caret_ns").empty() &&
           std::abs(viewer.number("from_ns") + viewer.span() * 3 / 4 - viewer.number("caret_ns")) < viewer.span() / 100;
  });
  viewer.wait_for("the stack", [&] { return viewer.get("value:kymo-subject").starts_with("main loop"); });
  viewer.expect("value:answer", "42");
  viewer.click(viewer.x_at(0.3), row);
  viewer.expect("selected", "main loop");
  viewer.key("End");
  viewer.expect("following", "true");

  const std::string path = viewer.folder / "saved while live.kymo";
  viewer.key("ctrl+s");
  viewer.choose(path);
  viewer.expect("notice", "Saved " + path);
  const Info saved = info(path);
  CHECK(saved.complete);
  CHECK(saved.zones > zones);

  CHECK(program.wait().status == 0);
  viewer.expect("page", "ended");
  viewer.expect("ending", "exited");
  CHECK(viewer.number("zones") >= saved.zones);

  viewer.key("ctrl+o");
  viewer.choose(path);
  viewer.expect("dialog", "unsaved");
  viewer.key("ctrl+d");
  viewer.expect("page", "file");
  viewer.expect("zones", std::to_string(saved.zones));
  viewer.key("ctrl+w");
  viewer.expect("recents", "1");
  viewer.key("ctrl+q");
  const Outcome outcome = viewer.process.wait();
  CHECK(outcome.status == 0);
  CHECK_FALSE(contains(outcome.errors, "kymo:"));
}

TEST_CASE("errors are shown and survived, and a dropped connection keeps its data until that is saved") {
  Child program({built("kymo-subject"), "steady"}, {"KYMO_TOKEN=right"});
  program.read_line();
  Viewer viewer({"/no/such/file"});
  const auto expect_error = [&](const char* cause) {
    viewer.wait_for(cause, [&] { return contains(viewer.get("error"), cause); });
  };
  expect_error("No such file");
  viewer.click("address_field");
  viewer.type_in(list().at(program.pid()).address + "\twrong");
  expect_error("wrong token");
  viewer.expect("page", "start");
  viewer.click("token_field");
  viewer.key("ctrl+a");
  viewer.type_in("right");
  viewer.expect("page", "live");
  viewer.expect("unsaved", "true");

  program.signal(SIGKILL);
  viewer.expect("page", "broken");
  const int64_t zones = viewer.number("zones");
  viewer.display.ask_to_close();
  viewer.expect("dialog", "unsaved");
  viewer.key("Escape");
  viewer.expect("dialog", "none");

  viewer.display.ask_to_close();
  viewer.expect("dialog", "unsaved");
  viewer.key("Return");
  viewer.choose("/no/such/folder/file.kymo");
  expect_error("cannot write");
  CHECK(viewer.process.is_running());

  viewer.display.ask_to_close();
  viewer.expect("dialog", "unsaved");
  viewer.key("Return");
  viewer.choose(viewer.folder / "last");
  CHECK(viewer.process.wait().status == 0);
  CHECK(info(viewer.folder / "last.kymo").zones == zones);
}

TEST_CASE("a dropped file opens and is painted, and keys zoom to nanoseconds") {
  Viewer viewer;
  write_halves(viewer.folder / "halves");
  viewer.display.drop_file(viewer.folder / "halves");
  viewer.expect("page", "file");
  viewer.wait_for("the track", [&] { return !viewer.get("first_row:thread 0").empty(); });
  const int row = viewer.y_of("thread 0");
  viewer.wait_for("the zones' colours", [&] {
    const Pixels pixels = viewer.display.screenshot();
    return pixels.at(viewer.x_at(0.49), row) == 0xff0000 && pixels.at(viewer.x_at(0.9), row) == 0x0000ff;
  });

  viewer.move(viewer.x_at(0.25), row);
  viewer.display.xdotool({"key", "--repeat", "60", "--delay", "1", "w"});
  viewer.wait_for("nanoseconds", [&] { return viewer.span() < 12; });
  CHECK(std::abs(viewer.number("from_ns") - 490 * kMillisecond) < 5 * kMillisecond);
  viewer.key("Home");
  viewer.wait_for("the whole capture", [&] { return viewer.span() > 2 * kSecond; });
}

TEST_CASE("a launched program is shown, its end is told, and Ctrl-C asks once") {
  Viewer viewer({"--", built("kymo-subject"), "exit", "3"});
  viewer.expect("ending", "exited with status 3");
  viewer.expect("zones", "2");
  viewer.process.signal(SIGINT);
  viewer.expect("dialog", "unsaved");
  viewer.process.signal(SIGINT);
  CHECK(viewer.process.wait().status == 0);
}

TEST_CASE("stopping the recording does not take a child's end for the program's") {
  Viewer viewer({"--", "sh", "-c", R"("$0" exit 0; "$0" steady; :)", built("kymo-subject")});
  viewer.wait_for("the second child's zones",
                  [&] { return !viewer.get("zones").empty() && viewer.number("zones") > 5; });
  viewer.key("ctrl+e");
  viewer.expect("page", "ended");
  CHECK(viewer.get("ending") == "runs on");
  CHECK(viewer.get("title").starts_with("sh"));
  CHECK_FALSE(contains(viewer.get("title"), "more"));
  viewer.process.send_line();
  viewer.expect("ending", "exited");
}

TEST_CASE("what is saved or exported after the working file has filled is not complete, and says why") {
  Viewer viewer({"--", built("kymo-subject"), "steady"});
  viewer.wait_for("zones", [&] { return !viewer.get("zones").empty() && viewer.number("zones") > 5; });
  // A limit on file sizes stands in for a full disk. It leaves room for the viewer's report.
  constexpr rlim_t kReportBytes = 16 << 10;
  rlimit usual{};
  REQUIRE(prlimit(viewer.process.pid(), RLIMIT_FSIZE, nullptr, &usual) == 0);
  const rlimit small{kReportBytes, usual.rlim_max};
  REQUIRE(prlimit(viewer.process.pid(), RLIMIT_FSIZE, &small, nullptr) == 0);
  viewer.expect("page", "broken");
  CHECK(viewer.get("ending") == "runs on");
  REQUIRE(prlimit(viewer.process.pid(), RLIMIT_FSIZE, &usual, nullptr) == 0);

  viewer.key("ctrl+s");
  viewer.choose(viewer.folder / "saved.kymo");
  viewer.expect("notice", "Saved " + viewer.folder / "saved.kymo");
  must_succeed(test::kymo({"export", viewer.folder / "saved.kymo", "-o", viewer.folder / "exported.kymo"}));
  for (const char* name : {"saved.kymo", "exported.kymo"}) {
    const Info saved = info(viewer.folder / name);
    CHECK_FALSE(saved.complete);
    CHECK(saved.zones == viewer.number("zones"));
    CHECK_MESSAGE(contains(saved.warnings, "File too large"), saved.warnings);
  }
}

TEST_CASE("the timeline says how a program died, and a viewer that is killed leaves its capture to be recovered") {
  namespace fs = std::filesystem;
  const Folder home;
  {
    Viewer viewer({"--", built("kymo-hazards"), "die", "segv"}, home.path());
    viewer.expect("ending", "was killed by SIGSEGV");
    viewer.expect("zones", "1002");
    viewer.key("Home");
    viewer.expect("endings", "killed by SIGSEGV;");
    CHECK(fs::directory_iterator(home / "cache/kymo")->status().permissions() ==
          (fs::perms::owner_read | fs::perms::owner_write));
    viewer.process.signal(SIGKILL);
    viewer.process.wait();
  }
  Viewer viewer({}, home.path());
  viewer.click("recover:kymo-hazards");
  viewer.expect("zones", "1002");
  viewer.expect("unsaved", "true");
  viewer.key("ctrl+w");
  viewer.expect("dialog", "unsaved");
  viewer.key("Return");
  viewer.choose(viewer.folder / "recovered");
  viewer.expect("page", "start");
  CHECK(stats(viewer.folder / "recovered.kymo").at("dying").unfinished == 1);
  CHECK(fs::is_empty(home / "cache/kymo"));
}

TEST_CASE("a damaged index is rebuilt when the viewer meets it") {
  const Folder folder;
  write_halves(folder / "stream");
  const std::shared_ptr<Capture> capture = must_open(folder / "stream");
  REQUIRE(save_capture(*capture, capture->snapshot()->bytes, {}, folder / "whole").ok());
  std::string bytes = read_file(folder / "whole");
  bytes.at(must_open(folder / "whole")->snapshot()->tracks.at(TrackIndex(0))->roots.at(0).extent.offset +
           sizeof(ChunkHeader)) ^= 1;
  write_file(folder / "whole", bytes);
  Viewer viewer({folder / "whole"});
  viewer.wait_for("the notice", [&] { return contains(viewer.get("notice"), "indexed again"); });
  viewer.wait_for("the zone", [&] {
    return !viewer.get("first_row:thread 0").empty() &&
           viewer.display.screenshot().at(viewer.x_at(0.49), viewer.y_of("thread 0")) == 0xff0000;
  });
  viewer.expect("unsaved", "false");
}

// The real window adds and drops connections while it records, and waits for programs that call.
#include "client/viewer/models/document/connections.hpp"
#include "tests/client/viewer/window/viewer.hpp"
#include "tests/support/queries.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("machine_window");

namespace {

struct SteadyProgram {
  SteadyProgram() {
    child.read_line();
    wait_until("its listing", [&] { return list().contains(child.pid()); });
    address = list().at(child.pid()).address;
    title = "kymo-subject (pid " + std::to_string(child.pid()) + ")";
  }

  Child child{{built("kymo-subject"), "steady"}};
  std::string address;
  std::string title;  // of a connection to it, since it is a known program of this user, if no token is given
};

}  // namespace

TEST_CASE("the viewer adds and drops connections, and one that fails is only a notice") {
  SteadyProgram first;
  SteadyProgram second;
  const SteadyProgram third;
  const Viewer viewer({"--connect", first.address});
  viewer.expect("page", "live");
  viewer.key("space");  // so that the window comes to rest
  viewer.click("connections");
  viewer.expect("dialog", "connections");
  viewer.type_in(first.address);
  viewer.wait_for("a complaint", [&] { return contains(viewer.get("complaint"), "recorded already"); });
  viewer.expect("dialog", "connections");
  viewer.type_in(third.address + "\twrong");
  const std::string failed = third.address + " failed;";
  viewer.expect("connections", first.title + " live;" + failed);
  viewer.wait_for("a notice", [&] { return contains(viewer.get("notice"), "token"); });
  CHECK(viewer.get("error").empty());

  viewer.click("add:" + std::to_string(second.child.pid()));
  viewer.expect("connections", first.title + " live;" + failed + second.address + " live;");
  viewer.expect("title", "kymo-subject × 2");
  viewer.click("drop:" + first.title);
  viewer.expect("connections", first.title + " ended;" + failed + second.address + " live;");
  const int64_t zones = viewer.number("zones");
  viewer.wait_for("more zones", [&] { return viewer.number("zones") > zones + 100; });
  CHECK(first.child.is_running());
  CHECK(viewer.get("page") == "live");
}

TEST_CASE("a failed attempt goes once its address has been reached") {
  using enum record::ConnectionState::Phase;
  record::SessionState state{.connections = {{1, "db:70", failed}, {2, "db:70", connecting}}};
  CHECK(viewer::brief_of(state).needs_attention);
  state.connections[1].phase = live;
  state.connections[1].first_stream = 0;
  CHECK(viewer::brief_of(state) == viewer::ConnectionsBrief{"1 connection"});
  CHECK(viewer::connection_rows(state, {}).size() == 1);
}

TEST_CASE("a listening viewer shows the value by which a program calls it") {
  const Viewer viewer({"--listen", "0"});
  viewer.point_at("copy_recorder");
  const Child program({built("kymo-subject"), "steady"}, {"KYMO_RECORDER=" + viewer.get("listening")});
  viewer.expect("page", "live");
  viewer.wait_for("its connection", [&] { return viewer.get("connections").ends_with(" live;"); });
}

TEST_SUITE_END();

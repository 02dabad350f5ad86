// The desktop portal's file and print dialogs, with a mock portal on a private D-Bus session bus.
#include <csignal>

#include "tests/client/viewer/window/seconds.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("window");

namespace {

/// A private session bus, which child processes use while this object lives. It starts no services.
struct SessionBus {
  SessionBus() : daemon({"dbus-daemon", "--config-file", write_configuration(), "--nofork", "--print-address"}) {
    setenv("DBUS_SESSION_BUS_ADDRESS", daemon.read_line().c_str(), 1);
  }
  ~SessionBus() { unsetenv("DBUS_SESSION_BUS_ADDRESS"); }
  SessionBus(const SessionBus&) = delete;
  SessionBus& operator=(const SessionBus&) = delete;

  [[nodiscard]] std::string write_configuration() const {
    write_file(folder / "bus.conf", "<busconfig><listen>unix:dir=" + folder.path() + R"(</listen>
      <policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy>
      </busconfig>)");
    return folder / "bus.conf";
  }

  Folder folder;
  Child daemon;
};

}  // namespace

TEST_CASE("files are chosen in the desktop's dialog") {
  const Folder folder;
  const SessionBus bus;
  Child portal({built("kymo-portal")});
  REQUIRE(portal.read_line() == "ready");
  const SecondsViewer viewer(write_seconds(folder));
  const auto ask = [&](const std::string& keys, const std::string& answer) {
    viewer.key(keys);
    std::string request = portal.read_line();
    viewer.expect("dialog", "desktop");
    portal.send_line(answer);
    return request;
  };

  const std::string odd = folder / "100% größer #1.kymo";
  write_file(odd, "the desktop has asked about replacing this");
  const std::string request = ask("ctrl+shift+s", odd);
  CHECK(request.starts_with("SaveFile('x11:"));
  CHECK(contains(request, "'current_folder': <b'" + folder.path() + "'>"));
  CHECK(contains(request, "'current_name': <'seconds-1"));
  viewer.expect("notice", "Saved " + odd);
  CHECK(info(odd).zones == 20);

  // Kymo adds the file's extension, so the desktop's dialog cannot have asked before replacing that file.
  write_file(folder / "taken.kymo", "kept");
  ask("ctrl+shift+s", folder / "taken");
  viewer.expect("dialog", "file");
  viewer.key("Escape");
  viewer.expect("dialog", "none");
  CHECK(read_file(folder / "taken.kymo") == "kept");

  CHECK(ask("ctrl+o", "cancel").starts_with("OpenFile("));
  viewer.expect("dialog", "none");
  ask("ctrl+o", "never");
  viewer.key("Escape");
  viewer.expect("dialog", "none");
  ask("ctrl+o", write_seconds(folder, 2));
  viewer.expect_part("statistics", "物理");
}

TEST_CASE("the view goes to the desktop's printer as a PDF") {
  const Folder folder;
  const SessionBus bus;
  Child portal({built("kymo-portal")});
  REQUIRE(portal.read_line() == "ready");
  const SecondsViewer viewer(write_seconds(folder));
  for (const std::string answer : {"cancel", "/printed"}) {
    CHECK(viewer.get("notice") + viewer.get("error") == "");
    viewer.key("ctrl+shift+p");
    viewer.click("paper");
    const std::string request = portal.read_line();
    CHECK(request.starts_with("Print('x11:"));
    CHECK(request.ends_with("%PDF"));
    portal.send_line(answer);
    viewer.expect("dialog", "none");
  }
  viewer.expect("notice", "Sent 1 page to the printer");
}

TEST_CASE(
    "with no portal on the bus, the viewer has its own dialog, and launched programs still die of a closed pipe") {
  const Folder folder;
  const SessionBus bus;
  const SecondsViewer viewer(write_seconds(folder));
  viewer.key("ctrl+shift+s");
  viewer.choose(folder / "copy");
  viewer.expect("notice", "Saved " + folder / "copy.kymo");
  viewer.key("ctrl+shift+p");
  viewer.click("paper");
  viewer.expect_part("error", "no dialog for printing");

  const std::string status = read_file("/proc/" + std::to_string(viewer.process.pid()) + "/status");
  const uint64_t ignored = std::stoull(status.substr(status.find("SigIgn:") + 7), nullptr, 16);
  CHECK((ignored >> (SIGPIPE - 1U) & 1U) == 0);
}

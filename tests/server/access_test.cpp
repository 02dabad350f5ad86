// Tests access control: tokens, other users, discovery entries, and the permissions of files.
#include <doctest/doctest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "common/format/records.hpp"
#include "common/format/rendezvous.hpp"
#include "tests/support/hazards.hpp"
#include "tests/support/ordinary_user.hpp"
#include "tests/support/sockets.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("access");

namespace {

namespace fs = std::filesystem;

void say(const File& socket, Bytes bytes) {
  send(socket.descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

Buffer hello_with(std::string_view token) {
  Buffer hello;
  hello.put_bytes(bytes_of(Preamble{}));
  put_chunk(hello, ChunkKind::hello, [&](Buffer& body) { HelloRecord{true, token}.write(body); });
  return hello;
}

/// A launcher whose program prints its KYMO_LAUNCHER, waits for a line, and then starts a program with zones.
struct Launcher {
  Folder folder;
  Child process{launched_to(
      folder / "out", {"sh", "-c", R"(echo "$KYMO_LAUNCHER"; read -r line; "$0" exit 0)", built("kymo-subject")})};
  std::string variable = process.read_line();

  [[nodiscard]] File open_connection() const {
    sockaddr_un address{};
    const socklen_t length = abstract_address(variable.substr(0, variable.find(':')), address);
    File launch_listener(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), {});
    REQUIRE(connect(launch_listener.descriptor(), reinterpret_cast<sockaddr*>(&address), length) == 0);
    return launch_listener;
  }

  int64_t zones_at_the_end() {
    process.send_line();
    CHECK(process.wait().status == 0);
    CHECK(info(folder / "out").complete);
    return info(folder / "out").zones;
  }
};

bool is_private(const std::string& path) {
  return (fs::status(path).permissions() & (fs::perms::group_all | fs::perms::others_all)) == fs::perms::none;
}

}  // namespace

TEST_CASE("without the token a caller gets no data, and a silent one is disconnected") {
  Child program({built("kymo-subject"), "steady"});
  program.read_line();
  const Listing listing = list().at(program.pid());
  const File silent = connect_to(listing.address);
  const File incomplete = connect_to(listing.address);
  say(incomplete, bytes_of(Preamble{}));
  const File foreign = connect_to(listing.address);
  say(foreign, as_bytes("GET / HTTP/1.1\r\nHost: localhost\r\n\r\n"));
  for (const std::string& token :
       {std::string(), listing.token.substr(1), listing.token.substr(0, 31), listing.token + listing.token}) {
    const File guessing = connect_to(listing.address);
    say(guessing, hello_with(token).written());
    const std::string reply = read_to_end(guessing);
    Chunk chunk;
    REQUIRE(parse_chunk(as_bytes(reply).subspan(sizeof(Preamble)), chunk) == ChunkCheck::ok);
    CHECK(chunk.header.kind == ChunkKind::refusal);
    CHECK(reply.size() == sizeof(Preamble) + chunk.size());
  }
  for (const File* each : {&foreign, &incomplete, &silent}) CHECK(read_to_end(*each) == "");
}

TEST_CASE("many unauthorized connections do not shut out the real client") {
  const Folder folder;
  Child program({built("kymo-subject"), "steady"});
  program.read_line();
  const std::string address = list().at(program.pid()).address;
  std::vector<File> crowd;
  const auto add_unauthorized = [&] {
    for (int count = 0; count < 150; ++count) {
      crowd.push_back(connect_to(address));
      if (count % 3 == 1) say(crowd.back(), bytes_of(Preamble{}));
      if (count % 3 == 2) say(crowd.back(), hello_with("guess").written());
    }
  };
  add_unauthorized();
  Child client(kymo_command({"record", "-o", folder / "out", "--duration", "500ms", "--connect", address}));
  add_unauthorized();
  CHECK(client.wait().status == 0);
  CHECK(info(folder / "out").complete);
  CHECK(stats(folder / "out").at("tick").count > 0);
}

TEST_CASE("a launcher closes unauthorized connections, which neither shut out the program nor keep it recording") {
  Launcher launcher;
  const File silent = launcher.open_connection();
  const File guessing = launcher.open_connection();
  say(guessing, hello_with("guess").written());
  CHECK(read_to_end(guessing) == "");
  CHECK(read_to_end(silent) == "");
  std::vector<File> crowd(600);
  for (File& each : crowd) each = launcher.open_connection();
  CHECK(launcher.zones_at_the_end() == 2);
}

TEST_CASE("another user cannot feed a launcher, even with its token" * doctest::skip(getuid() != 0)) {
  Launcher launcher;
  const OrdinaryUser user;
  const Outcome outcome =
      run(user.command({user.program("kymo-subject"), "threads", "1", "100"}), {"KYMO_LAUNCHER=" + launcher.variable});
  CHECK(outcome.status == 0);
  CHECK(launcher.zones_at_the_end() == 2);

  // A launched program that changes its user is still admitted.
  CHECK(run(launched_to(launcher.folder / "own", user.command({user.program("kymo-subject"), "exit", "0"}))).status ==
        0);
  CHECK(info(launcher.folder / "own").zones == 2);
}

TEST_CASE("another user can neither read a discovery entry nor plant one" * doctest::skip(getuid() != 0)) {
  const OrdinaryUser user;
  const Words shared{"XDG_RUNTIME_DIR=" + user.folder.path()};
  {
    Child program({built("kymo-subject"), "steady"}, shared);
    program.read_line();
    const std::string entry = user.folder / ("kymo/" + std::to_string(program.pid()));
    CHECK(contains(read_file(entry), "token="));
    CHECK(run(user.command({"cat", entry})).status != 0);
    CHECK(run(user.command({"touch", entry + "1"})).status != 0);
  }
  // The other user's own program makes the folder first, with a genuine entry in it.
  Child theirs(user.command({user.program("kymo-subject"), "steady"}));
  theirs.read_line();
  const std::string pid = std::to_string(theirs.pid());
  REQUIRE(fs::exists(user.folder / ("home/kymo/" + pid)));
  CHECK_FALSE(contains(test::kymo({"list"}, {"XDG_RUNTIME_DIR=" + user.folder / "home"}).output, pid));
}

TEST_CASE("a discovery folder that is open to others is not used, and a stale entry is removed") {
  const Folder folder;
  const Words environment{"XDG_RUNTIME_DIR=" + folder.path()};
  Child program({built("kymo-subject"), "steady"}, environment);
  program.read_line();
  const std::string pid = std::to_string(program.pid());
  fs::permissions(folder / "kymo", fs::perms::all);
  CHECK_FALSE(contains(test::kymo({"list"}, environment).output, pid));
  fs::permissions(folder / "kymo", fs::perms::owner_all);
  // This entry has the pid of a living process, which is not the process that the entry describes.
  fs::copy_file(folder / ("kymo/" + pid), folder / "kymo/1");
  CHECK(contains(test::kymo({"list"}, environment).output, pid));
  program.signal(SIGKILL);
  program.wait();
  CHECK_FALSE(contains(test::kymo({"list"}, environment).output, pid));
  CHECK(fs::is_empty(folder / "kymo"));
}

TEST_CASE("captures and snapshots are private, whatever the umask or the file that was there") {
  const Folder folder;
  for (const char* name : {"recorded", "written"}) {
    write_file(folder / name, "earlier");
    fs::permissions(folder / name, fs::perms::all);
  }
  const mode_t before = umask(0);
  run(launched_to(folder / "recorded", hazard({"hitches", "s"})),
      {"KYMO_OUTPUT=" + folder / "written", "KYMO_SNAPSHOT=" + folder / "snapshot"});
  umask(before);
  for (const char* name : {"recorded", "written", "snapshot-1"}) {
    CHECK(info(folder / name).zones > 1000);
    CHECK(is_private(folder / name));
  }
}

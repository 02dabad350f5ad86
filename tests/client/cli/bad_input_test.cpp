// Tests the messages and exit statuses for wrong usage, unreadable files, and recordings that cannot start or be
// written.
#include <doctest/doctest.h>
#include <netinet/in.h>
#include <unistd.h>

#include <filesystem>

#include "tests/support/queries.hpp"
#include "tests/support/sockets.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("bad_input");

namespace {

/// A reserved loopback port. Unless it is listening, it refuses connections.
struct Port {
  explicit Port(bool listens) : socket(listens ? listen_on_loopback(address) : bind_to_loopback(address)) {}

  std::string address;
  File socket;
};

void check_one_line(const Outcome& outcome, int status, const std::string& cause) {
  CAPTURE(outcome.errors);
  CHECK(outcome.status == status);
  CHECK(outcome.errors.starts_with("kymo: "));
  CHECK(outcome.errors.find('\n') == outcome.errors.size() - 1);
  CHECK(contains(outcome.errors, cause));
}

}  // namespace

TEST_CASE("a recording that cannot start says why, and leaves an earlier file alone") {
  const Folder folder;
  const std::string out = folder / "out";
  write_file(out, "earlier");
  Child program({built("kymo-subject"), "steady"});
  program.read_line();
  std::string thread;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/" + std::to_string(program.pid()) + "/task")) {
    if (entry.path().filename() != std::to_string(program.pid())) thread = entry.path().filename();
  }

  check_one_line(test::kymo({"record", "-o", out, "--connect", Port(false).address}), 1, "connection refused");
  check_one_line(test::kymo({"record", "-o", out, "--connect", Port(true).address}), 1, "no answer");
  check_one_line(test::kymo({"record", "-o", out, "--connect", list().at(program.pid()).address}, {"KYMO_TOKEN=guess"}),
                 1, "wrong token");
  check_one_line(test::kymo({"record", "-o", out, "--connect", "nonsense"}), 1, "HOST:PORT");
  check_one_line(test::kymo({"record", "-o", out, "--pid", "2147483647"}), 1, "no process 2147483647");
  check_one_line(test::kymo({"record", "-o", out, "--pid", thread}), 1, "is a thread");
  check_one_line(test::kymo({"record", "-o", out, "--", folder / "missing"}), 1, "missing: No such file");
  CHECK(read_file(out) == "earlier");
  CHECK(folder.count_entries() == 1);
  CHECK(program.is_running());
}

TEST_CASE("an unwritable output is found before the program runs") {
  const Folder folder;
  for (const std::string& out : {folder / "no/such/folder", folder.path()}) {
    const Outcome outcome = test::kymo({"record", "-o", out, "--", built("kymo-subject"), "exit", "0"});
    check_one_line(outcome, 1, "cannot write " + out);
    CHECK(outcome.output.empty());
  }
}

TEST_CASE("an output that fills up ends the recording, keeps its start, and lets the program finish") {
  const Folder folder;
  const std::string script = R"(ulimit -f 1000; exec "$0" record -o "$1" -- "$2" threads 1 3000000)";
  check_one_line(run({"sh", "-c", script, built("kymo"), folder / "out", built("kymo-subject")}, {"KYMO_HISTORY_MB=1"}),
                 1, "File too large");
  CHECK(info(folder / "out").zones > 10'000);
}

TEST_CASE("a file that cannot be read is named, with the cause") {
  const Folder folder;
  Preamble newer;
  newer.version = kFormatVersion + 1;
  write_file(folder / "newer", as_text(bytes_of(newer)));
  write_file(folder / "text", "a shopping list, and not a capture");
  write_file(folder / "empty", "");
  for (const Words& command : {Words{"info"}, Words{"stats"}, Words{"render", "-o", folder / "out.png"}}) {
    const auto on = [&](const std::string& path) {
      Words words = command;
      words.push_back(path);
      return test::kymo(words);
    };
    check_one_line(on(folder / "newer"), 1, "use a newer Kymo");
    check_one_line(on(folder / "text"), 1, "text is not a Kymo capture");
    check_one_line(on(folder / "empty"), 1, "it is empty");
    check_one_line(on(folder / "missing"), 1, "No such file");
    check_one_line(on(folder.path()), 1, "it is a folder");
  }
}

TEST_CASE("wrong usage gets status 2") {
  check_one_line(test::kymo({"dance"}), 2, "'dance' is not a command");
  check_one_line(test::kymo({"record"}), 2, "needs one of");
  check_one_line(test::kymo({"record", "--pid", "1", "--", "true"}), 2, "needs one of");
  check_one_line(test::kymo({"record", "./game", "fast"}), 2, "kymo record -- ./game");
  check_one_line(test::kymo({"stats"}), 2, "FILE");
  check_one_line(test::kymo({"stats", "file", "--from", "5"}), 2, "with a unit");
  check_one_line(test::kymo({"stats", "file", "--from", "2s", "--to", "1s"}), 2, "later than");
  check_one_line(test::kymo({"stats", "file", "--thread", "("}), 2, "regular expression");
  check_one_line(test::kymo({"render", "file", "-o", "a.png", "--size", "huge"}), 2, "WIDTHxHEIGHT");
}

TEST_CASE("with no display the viewer says what to do instead") {
  check_one_line(test::kymo({"view"}), 1, "kymo record");
}

TEST_CASE("a program whose listener cannot start says so once, runs on and still records") {
  const Port taken(true);
  for (const auto& [variable, cause] :
       std::map<std::string, std::string>{{"KYMO_LISTEN=" + taken.address, "Address already in use"},
                                          {"KYMO_LISTEN=0.0.0.0:0", "needs KYMO_TOKEN"},
                                          {"KYMO_LISTEN=nonsense", "not host:port"},
                                          {"KYMO_HISTORY_MB=lots", "KYMO_HISTORY_MB"},
                                          {"KYMO_BUDGET=frame", "KYMO_BUDGET"},
                                          {"KYMO_SNAPSHOT_LIMIT=-1", "KYMO_SNAPSHOT_LIMIT"},
                                          {"KYMO_SNAPSHOT_COOLDOWN=soon", "KYMO_SNAPSHOT_COOLDOWN"},
                                          {"KYMO_CATCH_CRASHES=maybe", "KYMO_CATCH_CRASHES"},
                                          {"KYMO_LAUNCHER=x", "KYMO_LAUNCHER"},
                                          {"KYMO_MODE=loud", "KYMO_MODE"}}) {
    const Folder folder;
    check_one_line(run({built("kymo-subject"), "exit", "7"}, {variable, "KYMO_OUTPUT=" + folder / "out"}), 7, cause);
    CHECK(info(folder / "out").zones == 2);
  }
}

// Tests connecting to a running program over loopback TCP.
#include <doctest/doctest.h>
#include <unistd.h>

#include <csignal>

#include "client/analysis/zones/point_lookup.hpp"
#include "tests/support/hazards.hpp"
#include "tests/support/sockets.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("connect");

namespace {

Words record_command(const Child& program, const std::string& path, const Words& options = {}) {
  Words command = kymo_command({"record", "-o", path, "--pid", std::to_string(program.pid())});
  command.insert(command.end(), options.begin(), options.end());
  return command;
}

/// The file appears with the first chunk of the stream.
void wait_for_stream(const std::string& path) {
  wait_until("the stream", [&] { return !read_file(path).empty(); });
}

/// Makes the program record a burst, and returns the number of connections that it reports afterwards.
std::string burst(Child& program) {
  program.send_line();
  return program.read_line();
}

}  // namespace

TEST_CASE("many threads arrive with exact counts") {
  constexpr int64_t kThreads = 48;
  constexpr int64_t kPairs = 50'000;
  const Folder folder;
  Child program({built("kymo-subject"), "connected-threads", std::to_string(kThreads), std::to_string(kPairs)},
                {"KYMO_HISTORY_MB=2"});
  CHECK(run(record_command(program, folder / "out", {"--lossless"})).status == 0);
  CHECK(program.wait().status == 0);

  const Info found = info(folder / "out");
  CHECK(found.complete);
  CHECK(found.lost_events == 0);
  CHECK(found.unfinished_zones == 0);
  CHECK(found.counter_points == kThreads);
  CHECK(found.instants == kThreads);
  for (int64_t number = 0; number < kThreads; ++number) {
    CHECK(found.threads.at("worker " + std::to_string(number)) == 2 * (kPairs + number));
  }
  CHECK(stats(folder / "out", {"--thread", "(?i)^WORKER [12]$"}).at("inner").count == 2 * kPairs + 3);
}

TEST_CASE("a sleep is as long as the program's own clock says, within 0.2%") {
  for (const char* milliseconds : {"20", "300", "2500"}) {
    const Folder folder;
    Child program({built("kymo-subject"), "connected-nap", milliseconds});
    CHECK(run(record_command(program, folder / "out")).status == 0);
    program.read_line();
    // The program read its clock just inside the zone's edges, and just outside them.
    const double inside = std::stod(program.read_line());
    const double outside = std::stod(program.read_line());
    const auto length = static_cast<double>(stats(folder / "out").at("nap").max);
    CHECK(length > inside * 0.998);
    CHECK(length < outside * 1.002);
  }
}

TEST_CASE("a client joins in the middle of a zone, after the history has wrapped") {
  constexpr int64_t kPairs = 1'000'000;
  const Folder folder;
  Child program({built("kymo-subject"), "wrap", std::to_string(kPairs)}, {"KYMO_HISTORY_MB=1"});
  program.read_line();
  CHECK(run(record_command(program, folder / "out")).status == 0);

  const Info found = info(folder / "out");
  const auto rows = stats(folder / "out");
  CHECK(found.complete);
  CHECK(found.warnings == "");
  CHECK(found.lost_events == 0);
  CHECK(found.unfinished_zones == 0);
  CHECK(rows.at("inner").count > 10'000);
  CHECK(rows.at("inner").count < kPairs / 2);
  CHECK(rows.at("after the join").count == 1);
  for (const char* name : {"long", "long, named at run time"}) {
    CHECK(rows.at(name).count == 1);
    CHECK(rows.at(name).max > found.duration);  // its true begin is from before the capture
    CHECK(rows.at(name).inclusive <= found.duration);
  }
  CHECK(series_named(*must_open(folder / "out"), SeriesKind::counter, "set once").total.last == 77);
}

TEST_CASE("two clients at once get the same events") {
  const Folder folder;
  Child program({built("kymo-subject"), "bursts", "2", "200000"});
  program.read_line();
  Child by_pid(record_command(program, folder / "one"));
  Child by_address(kymo_command({"record", "-o", folder / "two", "--connect", list().at(program.pid()).address}));
  CHECK(burst(program) == "2");
  CHECK(program.wait().status == 0);
  CHECK(by_pid.wait().status == 0);
  CHECK(by_address.wait().status == 0);
  CHECK(info(folder / "one").zones == 400'000);
  CHECK(test::kymo({"stats", "--json", folder / "one"}).output ==
        test::kymo({"stats", "--json", folder / "two"}).output);
}

TEST_CASE("a client that is killed releases the program, leaves a file that opens, and another can join") {
  const Folder folder;
  Child program({built("kymo-subject"), "bursts", "1", "3000000"}, {"KYMO_HISTORY_MB=1"});
  program.read_line();
  Child victim(record_command(program, folder / "killed", {"--lossless"}));
  burst(program);
  wait_until("blocks in the file", [&] { return read_file(folder / "killed").size() > 500'000; });
  victim.signal(SIGSTOP);
  program.send_line();
  victim.signal(SIGKILL);
  CHECK(victim.wait().status == 128 + SIGKILL);
  program.read_line();
  CHECK(burst(program) == "0");
  CHECK_FALSE(info(folder / "killed").complete);
  CHECK(info(folder / "killed").zones > 10'000);

  Child next_client(record_command(program, folder / "next"));
  wait_for_stream(folder / "next");
  CHECK(program.wait().status == 0);
  CHECK(next_client.wait().status == 0);
  CHECK(info(folder / "next").complete);
}

TEST_CASE("a stopped client never stalls the program, and its loss is counted exactly") {
  constexpr int64_t kPairs = 5'000'000;
  const Folder folder;
  Child program({built("kymo-subject"), "bursts", "1", std::to_string(kPairs)}, {"KYMO_HISTORY_MB=1"});
  Child client(record_command(program, folder / "out"));
  program.read_line();
  wait_for_stream(folder / "out");
  client.signal(SIGSTOP);
  CHECK(burst(program) == "1");
  client.signal(SIGCONT);
  CHECK(program.wait().status == 0);
  CHECK(client.wait().status == 0);

  const Info found = info(folder / "out");
  CHECK(found.lost_events > 0);
  CHECK(found.events + found.lost_events == 5 * kPairs);
  CHECK(contains(found.warnings, "fell behind"));
}

TEST_CASE("a stopped client holds up neither a flush nor the exit for good") {
  const Folder folder;
  Child program(hazard({"endure", "0"}), {"KYMO_HISTORY_MB=1"});
  Child client(record_command(program, folder / "out"));
  wait_for_stream(folder / "out");
  client.signal(SIGSTOP);
  // If each of these flushes waited for its full second, the test would time out.
  for (int count = 0; count < 100; ++count) program.send_line();
  CHECK(program.wait().status == 0);
}

TEST_CASE("a connection that breaks at any byte resumes by itself, with nothing lost or doubled") {
  constexpr int64_t kPairs = 100'000;
  const Folder folder;
  Child program({built("kymo-subject"), "bursts", "0", std::to_string(kPairs)}, {"KYMO_TOKEN=secret"});
  program.read_line();
  Relay relay(list().at(program.pid()).address);
  relay.most_bytes = 123'457;
  Child client(kymo_command({"record", "-o", folder / "out", "--connect", relay.address}), {"KYMO_TOKEN=secret"});
  wait_for_stream(folder / "out");
  for (int count = 0; count < 3; ++count) burst(program);
  wait_until("all zones", [&] { return info(folder / "out").zones >= 6 * kPairs; });
  relay.most_bytes = UINT64_MAX;
  burst(program);
  wait_until("the last zones", [&] { return info(folder / "out").zones >= 8 * kPairs; });
  client.signal(SIGINT);
  CHECK(client.wait().status == 0);
  CHECK(relay.connections > 20);
  const Info found = info(folder / "out");
  CHECK(found.events == 4 * 5 * kPairs);
  CHECK(found.processes == 1);
  CHECK(found.warnings == "");
  CHECK(found.complete);
}

TEST_CASE("a recording that is stopped during a break says that its end is missing") {
  const Folder folder;
  Child program({built("kymo-subject"), "steady"}, {"KYMO_TOKEN=secret"});
  program.read_line();
  Relay relay(list().at(program.pid()).address);
  Child client(kymo_command({"record", "-o", folder / "out", "--connect", relay.address}), {"KYMO_TOKEN=secret"});
  wait_for_stream(folder / "out");
  relay.is_down = true;
  wait_until("an attempt to resume", [&] { return relay.refusals != 0; });
  usleep(500'000);  // a break within 250 ms before the stop counts as a part of that
  client.signal(SIGINT);
  CHECK(contains(client.wait().errors, "broke off"));
  CHECK_FALSE(info(folder / "out").complete);
}

TEST_CASE("what left the history during a break is counted exactly, is a gap, and leaves the nesting right") {
  const Folder folder;
  Child program(hazard({"endure", "0"}), {"KYMO_TOKEN=secret", "KYMO_HISTORY_MB=1"});
  wait_until("the program", [&] { return list().contains(program.pid()); });
  Relay relay(list().at(program.pid()).address);
  Child client(kymo_command({"record", "-o", folder / "out", "--connect", relay.address}), {"KYMO_TOKEN=secret"});
  program.read_line();
  burst(program);
  wait_until("zones", [&] { return !read_file(folder / "out").empty() && info(folder / "out").zones > 1000; });
  relay.is_down = true;
  for (int count = 0; count < 20; ++count) burst(program);
  relay.is_down = false;
  wait_until("the gap", [&] { return info(folder / "out").lost_events != 0; });
  const int64_t emitted = std::stoll(burst(program));
  CHECK(program.wait().status == 0);
  CHECK(client.wait().status == 0);

  const Info found = info(folder / "out");
  CHECK(found.complete);
  CHECK(found.events + found.lost_events == emitted);
  CHECK(series_named(*must_open(folder / "out"), SeriesKind::gaps).total.count >= 1);
  CHECK(stats(folder / "out").at("whole life").count == 1);
  CHECK(stats(folder / "out").at("whole life").unfinished == 0);
  CHECK(json_at("/roots", {"tree", folder / "out"}).find("round") != std::string::npos);
  CHECK_THROWS(json_at("/roots/1", {"tree", folder / "out"}));
}

TEST_CASE("Ctrl-C and --duration end a recording with a whole file, and the program runs on") {
  const Folder folder;
  Child program({built("kymo-subject"), "steady"});
  program.read_line();
  CHECK(run(record_command(program, folder / "timed", {"--duration", "200ms"})).status == 0);
  Child client(record_command(program, folder / "interrupted"));
  wait_for_stream(folder / "interrupted");
  client.signal(SIGINT);
  CHECK(client.wait().status == 0);
  for (const char* name : {"timed", "interrupted"}) {
    CHECK(info(folder / name).complete);
    CHECK(info(folder / name).duration >= 200 * kMillisecond);
    CHECK(stats(folder / name).at("main loop").unfinished == 1);
  }
  CHECK(program.is_running());
}

TEST_CASE("a program that is killed leaves what had come, marked as not complete") {
  const Folder folder;
  Child program({built("kymo-subject"), "steady"});
  Child client(record_command(program, folder / "out"));
  wait_until("zones", [&] { return !read_file(folder / "out").empty() && info(folder / "out").zones > 3; });
  program.signal(SIGKILL);
  CHECK(contains(client.wait().errors, "broke off"));
  CHECK_FALSE(info(folder / "out").complete);
  CHECK(stats(folder / "out").at("tick").count > 2);
  program.wait();
  CHECK_FALSE(list().contains(program.pid()));
}

TEST_CASE("on demand, only what happens while someone is connected is recorded") {
  const Folder folder;
  Child program({built("kymo-subject"), "bursts", "0", "1000"}, {"KYMO_MODE=on-demand"});
  program.read_line();
  CHECK(burst(program) == "0");
  Child client(record_command(program, folder / "out"));
  wait_for_stream(folder / "out");
  CHECK(burst(program) == "1");
  program.wait();
  client.wait();
  CHECK(info(folder / "out").zones == 2000);
}

TEST_CASE("list shows a program while it listens, and its token only on request") {
  Child program({built("kymo-subject"), "steady"}, {"KYMO_TOKEN=open-sesame", "KYMO_LISTEN=localhost:0"});
  Child silent({built("kymo-subject"), "steady"}, {"KYMO_LISTEN=off"});
  program.read_line();
  silent.read_line();
  CHECK(list().at(program.pid()).token == "open-sesame");
  CHECK(list().at(program.pid()).address.starts_with("127.0.0.1:"));
  CHECK_FALSE(list().contains(silent.pid()));
  const std::string plain = test::kymo({"list"}).output;
  CHECK(contains(plain, std::to_string(program.pid())));
  CHECK_FALSE(contains(plain, "open-sesame"));
  program.wait();
  CHECK_FALSE(list().contains(program.pid()));
}

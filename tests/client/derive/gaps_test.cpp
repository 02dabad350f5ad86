// Tests what a client knows after a late join, a gap or a pause, on the real programs of gaps_subject.cpp.
#include <doctest/doctest.h>

#include <csignal>
#include <regex>

#include "tests/support/ordinary_user.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("causes_gaps");

namespace {

constexpr double kMebibyte = 1 << 20;
constexpr const char* kSmallHistory = "KYMO_HISTORY_MB=1";

Words gaps_subject(const std::string& scenario) {
  return {built("kymo-gaps-subject"), scenario};
}

Words recorder_of(const Child& program, const std::string& path, const Words& options = {}) {
  Words command = kymo_command({"record", "-o", path, "--pid", std::to_string(program.pid())});
  command.insert(command.end(), options.begin(), options.end());
  return command;
}

/// A capture of a client that joins once the scenario has run.
struct LateJoin : Recording {
  explicit LateJoin(const std::string& scenario, Words variables = {}) {
    variables.emplace_back(kSmallHistory);
    Child program(gaps_subject(scenario), variables);
    printed = program.read_line();
    must_succeed(run(recorder_of(program, path = folder / "out", {"--duration", "200ms"})));
  }

  Folder folder;
  std::string printed;
};

Numbers pool_of(const Recording& recording, const std::string& name = "heap") {
  return recording.rows({"stats", "--memory"}, "/pools").at(name);
}

void check_deadlock(const Recording& recording) {
  const std::string cycle = recording.json({"info"}, "/deadlocks/0");
  CHECK(contains(cycle, "waits for fork, which right (tid"));
  CHECK(contains(cycle, "waits for knife, which left (tid"));
  CHECK_FALSE(contains(cycle, "unless"));
  CHECK(recording.rows({"stats", "--locks"}).at("fork").at("wait_count") == 1);
  CHECK(stats(recording.path).at("dine").unfinished == 2);
}

void check_past(const Recording& recording) {
  check_deadlock(recording);
  CHECK(recording.json({"info"}, "/repairs") == "{}");
  CHECK(pool_of(recording).at("live_bytes") == 500 * kMebibyte);
  CHECK(pool_of(recording).at("peak_bytes") == 500 * kMebibyte);
  CHECK(pool_of(recording, "textures").at("live_bytes") == 70);
  CHECK(recording.json({"stats", "--memory"}, "/rows/0/stack") == R"x(["(unknown zones)","load"])x");
  CHECK(recording.column({"stats", "--memory", "--thread", "^main$"}, "live_blocks") == "1 ");
  CHECK(recording.column({"stats", "--spans"}, "name") == "session ");
  CHECK(recording.column({"stats", "--spans"}, "unfinished") == "1 ");
  CHECK(recording.column({"stats", "--states"}, "name") == "level = forest ");
  CHECK(recording.rows({"stats", "--signals"}).at("supply").at("mean") == 3.5);
  CHECK(recording.rows({"stats", "--signals"}).at("pin").at("mean") == 1);
  CHECK_FALSE(stats(recording.path).contains("load"));  // so all of this has left the history
}

}  // namespace

TEST_CASE("a client that joins late sees the deadlock, the live memory, the open span and the last values") {
  const LateJoin late("late");
  check_past(late);
  CHECK(series_named(*must_open(late.path), SeriesKind::counter, "players").total.last == 42);
  CHECK_FALSE(contains(info(late.path).warnings, "summary"));

  const Folder no_symbols;
  check_past({late.path, {"--symbols", no_symbols.path()}});
  must_succeed(test::kymo({"export", late.path, "-o", late.folder / "copy.kymo"}));
  check_past({late.folder / "copy.kymo"});
}

TEST_CASE("an ordinary user sees the same, with and without perf events") {
  for (const Perf perf : {Perf::allow, Perf::refuse}) {
    OrdinaryUser user(perf);
    Child program(user.command({user.program("kymo-gaps-subject"), "late"}), {kSmallHistory});
    program.read_line();
    check_past({user.record({"--pid", std::to_string(program.pid()), "--duration", "200ms"})});
  }
}

TEST_CASE("a child without Kymo is recorded, though it starts after a program with Kymo was joined") {
  const Folder folder;
  Child program(gaps_subject("spawning"));
  program.read_line();
  must_succeed(run(recorder_of(program, folder / "out")));
  CHECK(contains(Recording{folder / "out"}.json({"info"}, "/processes"), R"("command":["sleep","1"])"));
}

TEST_CASE("a snapshot has the same") {
  const Folder folder;
  must_succeed(run(gaps_subject("snapshot"), {kSmallHistory, "KYMO_SNAPSHOT=" + folder / "hitch.kymo"}));
  check_past({folder / "hitch-1.kymo"});
}

TEST_CASE("a launched program's summary has live memory only on request, and says so") {
  for (const bool is_asked_for : {false, true}) {
    const Folder folder;
    Words variables{kSmallHistory, "KYMO_SNAPSHOT=" + folder / "hitch.kymo"};
    if (is_asked_for) variables.emplace_back("KYMO_SUMMARY_MB=1");
    must_succeed(run(launched_to(folder / "whole", gaps_subject("snapshot")), variables));
    const Recording snapshot{folder / "hitch-1.kymo"};
    check_deadlock(snapshot);
    CHECK((snapshot.json({"info"}, "/pools") != "[]") == is_asked_for);
    CHECK(contains(info(snapshot.path).warnings, "live memory from before the history") != is_asked_for);
  }
}

TEST_CASE("what began before the history has its true length, or none") {
  const Folder folder;
  Child program(gaps_subject("ending"), {kSmallHistory});
  program.read_line();
  program.send_line();
  must_succeed(run(recorder_of(program, folder / "out")));
  const Recording recording{folder / "out"};
  const Numbers span = recording.rows({"stats", "--spans"}).at("session");
  CHECK(span.at("unfinished") == 0);
  CHECK(span.at("min_ns") - span.at("inclusive_ns") >= nap_of(150));
  CHECK(recording.rows({"stats", "--locks"}).at("held").at("hold_count") == 1);
  // The summary has the time at which a state was last set, which need not be when it was entered.
  CHECK_FALSE(recording.rows({"stats", "--states"}).at("level = forest").contains("mean_ns"));
  CHECK(pool_of(recording).at("live_bytes") == 0);
  CHECK(pool_of(recording).at("peak_bytes") == 10);
}

TEST_CASE("blocks and spans that threads pass to each other are counted exactly") {
  const LateJoin late("churn");
  const double blocks = std::stod(late.printed.substr(late.printed.find(' ')));
  CHECK(info(late.path).events < 300'000);
  CHECK(pool_of(late).at("live_bytes") == std::stod(late.printed));
  CHECK(pool_of(late).at("live_blocks") == blocks);
  const std::string near_end = std::to_string(info(late.path).duration - kMillisecond) + "ns";
  CHECK(late.rows({"stats", "--spans", "--from", near_end}).at("use").at("count") == blocks);
  CHECK(info(late.path).warnings == "");
}

TEST_CASE("a realloc frees its old block in the summary, unless it fails") {
  const LateJoin late("resizes");
  CHECK(pool_of(late).at("live_bytes") == 1104);
  CHECK(pool_of(late).at("count") == 3);
}

TEST_CASE("a full summary sheds the smallest blocks, and says how many") {
  const LateJoin late("crowd", {"KYMO_SUMMARY_MB=1"});
  const std::string warnings = info(late.path).warnings;
  std::smatch shed;
  REQUIRE_MESSAGE(std::regex_search(warnings, shed, std::regex(R"('heap'.*unknown.*\((\d+) blocks, (\d+) bytes\))")),
                  warnings);
  CHECK(pool_of(late).at("live_blocks") + std::stod(shed[1]) == 100'001);
  CHECK(pool_of(late).at("live_bytes") + std::stod(shed[2]) == 500 * kMebibyte + 1'000'000);
  CHECK(pool_of(late).at("live_bytes") > 500 * kMebibyte);
  CHECK(late.column({"stats", "--spans"}, "name") == "session ");
  CHECK(late.column({"stats", "--states"}, "value") == "forest ");

  const LateJoin roomy("crowd");
  CHECK(pool_of(roomy).at("live_blocks") == 100'001);
  CHECK(info(roomy.path).warnings == "");
}

TEST_CASE("without a summary, a late client is told that the past is unknown") {
  const LateJoin late("late", {"KYMO_SUMMARY_MB=0"});
  CHECK(contains(info(late.path).warnings, "switched off"));
  CHECK(late.json({"info"}, "/pools") == "[]");
}

TEST_CASE("only locks that are still held are in the summary, and too many are reported") {
  const LateJoin late("locks");
  CHECK(late.json({"info"}, "/locks") == R"(["recursive"])");
  CHECK(contains(info(late.path).warnings, "no room for some holds and waits, such as of 'row'"));
}

TEST_CASE("a client is put right after a gap, and what ended in it has no length") {
  for (const std::string scenario : {"gap", "gap-task"}) {
    CAPTURE(scenario);
    const Folder folder;
    Child program(gaps_subject(scenario), {kSmallHistory});
    Child client(recorder_of(program, folder / "out"));
    program.read_line();
    client.signal(SIGSTOP);
    program.send_line();
    program.read_line();
    client.signal(SIGCONT);
    wait_until("the deadlock", [&] {
      return !read_file(folder / "out").empty() && contains(info(folder / "out").warnings, "deadlock");
    });
    CHECK(program.wait().status == 0);
    CHECK(client.wait().status == 0);

    const Recording recording{folder / "out"};
    REQUIRE(info(recording.path).lost_events > 0);
    check_deadlock(recording);
    CHECK(recording.json({"info"}, "/repairs") == "{}");
    CHECK(pool_of(recording).at("live_bytes") == 307);
    CHECK(pool_of(recording).at("peak_bytes") == 100 * kMebibyte + 7);
    CHECK(series_named(*must_open(recording.path), SeriesKind::counter, "players").total.last == 2);

    // The program sleeps for a second in the gap, after the brief things have ended.
    const auto spans = recording.rows({"stats", "--spans"});
    const double before_change = spans.at("lasting").at("inclusive_ns") - spans.at("new").at("min_ns");
    CHECK(spans.at("lasting").at("count") == 1);
    CHECK(spans.at("brief").at("unfinished") == 1);
    CHECK(spans.at("brief").at("inclusive_ns") < before_change);
    CHECK(spans.at("new").at("min_ns") >= nap_of(1000));

    const auto locks = recording.rows({"stats", "--locks"});
    CHECK(locks.at("brief").at("hold_ns") < before_change);
    CHECK(locks.at("lasting").at("hold_count") == 1);
    CHECK(locks.at("lasting").at("hold_ns") >= spans.at("lasting").at("inclusive_ns"));
    CHECK(locks.at("new").at("hold_ns") >= nap_of(1000));

    const auto zones = stats(recording.path);
    CHECK(zones.at("brief").unfinished == 1);
    CHECK(zones.at("brief").inclusive < before_change);
    CHECK(zones.at("after").count == 1);

    const auto states = recording.rows({"stats", "--states"});
    CHECK(states.at("mode = loading").at("time_ns") < before_change);
    CHECK_FALSE(states.at("mode = loading").contains("mean_ns"));
    CHECK(states.at("mode = playing").at("time_ns") >= nap_of(1000));
    CHECK(states.at("level = forest").at("entries") == 1);
    CHECK(states.at("level = forest").at("time_ns") >= spans.at("lasting").at("inclusive_ns"));
  }
}

TEST_CASE("what is open at a pause stops there, and is no leak") {
  const Folder folder;
  must_succeed(run(launched_to(folder / "launched", gaps_subject("paused"))));
  must_succeed(run(gaps_subject("paused"), {"KYMO_OUTPUT=" + folder / "output"}));
  for (const char* name : {"launched", "output"}) {
    const Recording recording{folder / name};
    const double outside_pause = static_cast<double>(info(recording.path).duration) - nap_of(500);
    CHECK(pool_of(recording).at("live_bytes") == 5);
    CHECK(pool_of(recording).at("peak_bytes") == 1000);
    CHECK(contains(info(recording.path).warnings, "'heap' that were live at a pause (1000 bytes"));
    CHECK(recording.rows({"stats", "--locks"}).at("held").at("hold_ns") < outside_pause);
    CHECK(recording.rows({"stats", "--spans"}).at("request").at("unfinished") == 1);
    CHECK(recording.rows({"stats", "--spans"}).at("request").at("inclusive_ns") < outside_pause);
    CHECK(recording.rows({"stats", "--states"}).at("mode = loading").at("time_ns") < outside_pause);
  }
}

TEST_CASE("a summary forgets what was open at a pause") {
  const LateJoin late("paused-late");
  CHECK(pool_of(late).at("live_bytes") == 5);
  CHECK(late.json({"info"}, "/spans") == "0");
  for (const char* key : {"/states", "/locks"}) CHECK(late.json({"info"}, key) == "[]");
  CHECK(contains(late.json({"info"}, "/notes"), "paused its recording"));
}

TEST_CASE("on demand, a client gets no state that may have changed while nobody was connected") {
  const Folder folder;
  Child program(gaps_subject("on-demand"), {"KYMO_MODE=on-demand"});
  Child first(recorder_of(program, folder / "first"));
  program.read_line();
  first.signal(SIGINT);
  CHECK(first.wait().status == 0);
  program.send_line();
  program.read_line();
  must_succeed(run(recorder_of(program, folder / "second", {"--duration", "100ms"})));
  CHECK(json_at("/states", {"info", folder / "first"}) == R"(["level"])");
  CHECK(json_at("/states", {"info", folder / "second"}) == "[]");
}

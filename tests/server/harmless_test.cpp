// Tests that Kymo does not change how a program behaves as it starts, forks, loads plugins, handles signals and ends.
#include <doctest/doctest.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "client/analysis/units.hpp"
#include "client/viewer/timeline/display/palette.hpp"
#include "tests/support/hazards.hpp"
#include "tests/support/ordinary_user.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("harmless");

namespace {

/// Runs the scenario without Kymo, with nobody connected, with KYMO_OUTPUT and under a launcher. Returns the zones that
/// the launcher recorded.
std::map<std::string, Row> check_as_without(const Words& scenario, Words variables = {}, const std::string& kind = "") {
  CAPTURE(scenario.back());
  const Folder folder;
  const Outcome bare = run(hazard(scenario, "-bare"), variables);
  const Outcome launched = run(launched_to(folder / "out", hazard(scenario, kind)), variables);
  const Outcome alone = run(hazard(scenario, kind), variables);
  variables.push_back("KYMO_OUTPUT=" + folder / "own");
  const Outcome writing = run(hazard(scenario, kind), variables);
  for (const Outcome* outcome : {&launched, &alone, &writing}) {
    CHECK(outcome->status == bare.status);
    CHECK(outcome->output == bare.output);
  }
  CHECK(alone.errors == bare.errors);
  CHECK(writing.errors == bare.errors);
  CHECK(info(folder / "out").complete);
  CHECK(info(folder / "out").lost_events == 0);
  return stats(folder / "out");
}

/// Removes the warning that every capture has where perf events are refused.
std::string warnings_but_refusal(std::string warnings) {
  if (const size_t start = warnings.find("scheduling is approximate"); start != std::string::npos && !has_perf_events())
    warnings.erase(start, warnings.find('\n', start) + 1 - start);
  return warnings;
}

}  // namespace

TEST_CASE("zones before main and in every kind of destructor are recorded") {
  for (const char* kind : {"", "-static"}) {
    const auto rows = check_as_without({"lifetime"}, {"HAZARDS_EARLY=1"}, kind);
    for (const char* name : {"before main", "static destructor", "key destructor", "atexit"})
      CHECK(rows.at(name).count == 1);
    CHECK(rows.at("thread-local destructor").count == 2);
  }
}

TEST_CASE("a program can end in any way while its threads record") {
  for (const char* how : {"return", "exit", "other-thread", "_exit", "quick_exit"})
    CHECK(check_as_without({"leave", how}).at("work").count == 1000);
  for (int round = 0; round < 5; ++round) CHECK(check_as_without({"exit-in-handler"}).at("work").count == 1000);
}

TEST_CASE("after pthread_exit from main, the program ends with its last thread") {
  for (const char* main_records : {"0", "1"})
    CHECK(check_as_without({"main-ends-first", main_records}).at("work").count == 1000);
}

TEST_CASE("fork, vfork, posix_spawn and system work while other threads record") {
  const auto rows = check_as_without({"forks"});
  CHECK(rows.at("work").count == 1000);
  CHECK(rows.at("parent").count == 1);
  CHECK(check_as_without({"early-fork"}).at("work").count == 1000);
}

TEST_CASE("a daemon that closes every descriptor is still recorded, and nothing is written to its files") {
  const Folder folder;
  CHECK(
      check_as_without({"daemon", folder / "data"}, {"KYMO_SNAPSHOT=" + folder / "no/such/folder"}).at("work").count ==
      1000);
  CHECK(std::filesystem::file_size(folder / "data") == 0);
}

TEST_CASE("a daemon whose first event comes after its parent's end is recorded, in the folder that it was started in") {
  const Folder folder;
  CHECK(run(launched_to(folder / "out", hazard({"orphan", "1"}))).status == 0);
  CHECK(info(folder / "out").zones == 1000);
  CHECK(run({"sh", "-c", R"(cd "$1" && KYMO_OUTPUT=own "$0" orphan 0)", built("kymo-hazards"), folder.path()}).status ==
        0);
  std::filesystem::remove(folder / "out");
  wait_until("the daemon's file", [&] { return folder.count_entries() == 1; });
  const std::string own = std::filesystem::directory_iterator(folder.path())->path();
  wait_until("its end", [&] { return test::kymo({"info", own}).status == 0 && info(own).complete; });
  CHECK(info(own).zones == 1000);
}

TEST_CASE("a thread may have the smallest stack, or be cancelled at any moment") {
  CHECK(check_as_without({"odd-threads"}).at("work").count == 1000);
}

TEST_CASE("the server takes none of the program's descriptors, and keeps none open") {
  CHECK(check_as_without({"closed-streams"}).at("work").count == 1000);
  CHECK(check_as_without({"closed-pipe"}).at("work").count == 1000);
}

TEST_CASE("a warning to a closed pipe does not kill the program") {
  const Folder folder;
  const std::string script = R"(mkfifo "$1"; exec 3<>"$1" 2>"$1" 3<&-; exec "$0" closed-pipe)";
  const Outcome outcome = run({"sh", "-c", script, built("kymo-hazards"), folder / "pipe"}, {"KYMO_MODE=loud"});
  CHECK(outcome.status == 0);
  CHECK(outcome.output == "0\n");
}

TEST_CASE("plugins come and go, and all copies of the library make one stream") {
  const std::string shared = built("kymo-zones-shared.so");
  const std::string own = built("kymo-zones-static.so");
  const std::string other = built("kymo-zones-static-too.so");
  for (const Words& each : {Words{"", shared, own},
                            {"-static", shared, own},
                            {"-bare", shared, own},
                            {"-bare", own, other},
                            {"-bare", own, shared}}) {
    CAPTURE(each[0] + " " + each[1]);
    const Folder folder;
    const Outcome outcome = run(hazard({"plugins", "1", each[1], each[2]}, each[0]), {"KYMO_OUTPUT=" + folder / "out"});
    CHECK(outcome.status == 0);
    CHECK(outcome.output + outcome.errors == "done\n");
    CHECK(folder.count_entries() == 1);
    CHECK(warnings_but_refusal(info(folder / "out").warnings) == "");
    const auto rows = stats(folder / "out");
    CHECK(rows.at("plugin").count == 12);
    CHECK(rows.at("plugin unloaded").count == rows.at("plugin loaded").count);
    if (each[0] != "-bare") CHECK(json_at("/callers/1/count", {"callers", folder / "out", "plugin"}) == "6");
  }
}

TEST_CASE("Python can load the library, and still gets its KeyboardInterrupt") {
  const std::string script = R"(
import ctypes, os, signal, sys, threading, time
plugin = ctypes.CDLL(sys.argv[1])
thread = threading.Thread(target=plugin.plugin_run)
thread.start()
thread.join()
plugin.plugin_run()
try:
    os.kill(os.getpid(), signal.SIGINT)
    time.sleep(30)
except KeyboardInterrupt:
    sys.exit(12)
)";
  const Folder folder;
  const Outcome outcome =
      run({"python3", "-c", script, built("kymo-zones-shared.so")}, {"KYMO_OUTPUT=" + folder / "out"});
  CHECK(outcome.status == 12);
  CHECK(outcome.errors == "");
  CHECK(stats(folder / "out").at("plugin").count == 2);
}

TEST_CASE("memory stays bounded under very many threads, levels and names") {
  constexpr int kProgramMegabytes = 128;
  constexpr int kRecorderMegabytes = 400;
  const std::map<Words, int64_t> loads{{{"short-threads", "100000"}, 100'000},
                                       {{"many-threads", "2000"}, 2'000'000},
                                       {{"deep", "100000"}, 300'000},
                                       {{"names", "4000000"}, 4'000'000}};
  for (const auto& load : loads) {
    CAPTURE(load.first[0]);
    const Folder folder;
    const Outcome outcome = run(launched_to(folder / "out", hazard(load.first)));
    CHECK(outcome.status == 0);
    CHECK(std::stoi(outcome.output) < kProgramMegabytes);
    CHECK(outcome.peak_megabytes < kRecorderMegabytes);
    CHECK(contains(outcome.errors, format_count(load.second) + " zones"));
    CHECK_FALSE(contains(outcome.errors, "events of"));
  }
}

TEST_CASE("begins without ends that fill the stack are cut and named, and recording goes on") {
  const Folder folder;
  const Outcome outcome = run(launched_to(folder / "out", hazard({"leaked-begins", "300000"})));
  CHECK(outcome.status == 0);
  CHECK(contains(outcome.errors, "'never ended'"));
  const auto rows = stats(folder / "out");
  CHECK(rows.at("request").count == 300'000);
  CHECK(rows.at("request").unfinished == 0);
  CHECK(rows.at("never ended").unfinished == 300'000);
}

TEST_CASE("signal handlers record thousands of times a second, in yellow, and nothing is lost or torn") {
  const Folder folder;
  const Outcome outcome = run(launched_to(folder / "out", hazard({"interrupts", "10000", "300"})));
  REQUIRE(outcome.status == 0);
  const auto rows = stats(folder / "out");
  CHECK(outcome.output ==
        std::to_string(rows.at("signal").count) + "\n" + std::to_string(rows.at("work").count) + "\n");
  CHECK(rows.at("in handler").count == rows.at("signal").count);
  const Info found = info(folder / "out");
  CHECK(warnings_but_refusal(found.warnings) == "");
  CHECK(found.unfinished_zones == 0);
  CHECK(found.threads.at("kymo-hazards (interrupts)") == 2 * rows.at("signal").count);
  const std::shared_ptr<Capture> capture = must_open(folder / "out");
  CHECK(capture->dictionary.site_color(*capture->dictionary.find_name("signal")) == kInterruptColor);
  for (const auto& track : capture->snapshot()->tracks)
    CHECK(track->is_of_handlers == track->name.ends_with("(interrupts)"));

  CHECK(check_as_without({"only-interrupts", "1000", "0"}).at("signal").count == 1000);
}

TEST_CASE("a handler never waits for a lossless reader, and what it loses is counted") {
  constexpr int64_t kSignals = 1'500'000;
  const Folder folder;
  Child recorder(launched_to(folder / "out", hazard({"only-interrupts", std::to_string(kSignals), "1"})),
                 {"KYMO_HISTORY_MB=1"});
  recorder.read_line();
  recorder.signal(SIGSTOP);
  recorder.send_line();
  CHECK(recorder.read_line() == std::to_string(kSignals));
  recorder.signal(SIGCONT);
  CHECK(recorder.wait().status == 0);
  const Info found = info(folder / "out");
  CHECK(found.lost_events > 0);
  CHECK(found.events + found.lost_events == 4 * kSignals);
  CHECK(found.unfinished_zones == 0);
  CHECK(contains(found.warnings, "signal handler"));
}

TEST_CASE("with no descriptors, memory or threads left there is one line, and the program runs on") {
  const OrdinaryUser user;
  const std::map<std::string, std::string> causes{
      {"descriptors", "Too many open files"}, {"memory", "no memory"}, {"threads", "cannot start a thread"}};
  for (const auto& each : causes) {
    const Outcome outcome = run(user.command({user.program("kymo-hazards"), "starved", each.first}));
    CAPTURE(outcome.errors);
    CHECK(outcome.status == 0);
    CHECK(outcome.output == "1234\n");
    CHECK(outcome.errors.find('\n') == outcome.errors.size() - 1);
    CHECK(contains(outcome.errors, each.second));
  }
}

TEST_CASE("recording goes on when the program uses up its memory or descriptors, or has no home") {
  for (const char* what : {"memory-later", "own-descriptors"}) {
    const Folder folder;
    const Outcome outcome =
        run(hazard({"starved", what}), {"KYMO_OUTPUT=" + folder / "out", "HOME=/proc", "XDG_RUNTIME_DIR=/proc"});
    CHECK(outcome.status == 0);
    CHECK(outcome.output + outcome.errors == "1234\n");
    CHECK(info(folder / "out").zones >= 3'000'000);
  }
}

TEST_CASE("the sanitizers have nothing to report") {
  const Folder folder;
  const std::vector<Words> scenarios{
      {"lifetime"},         {"leave", "other-thread"},     {"many-threads", "50"},          {"short-threads", "200"},
      {"take-turns", "20"}, {"interrupts", "300", "1000"}, {"only-interrupts", "300", "0"}, {"early-fork"},
      {"hitches", "bzs"}};
  for (const char* kind : {"-asan", "-tsan", "-tsan-inside"}) {
    for (const Words& scenario : scenarios) {
      CAPTURE(kind + (" " + scenario[0]));
      const Outcome outcome =
          run(launched_to(folder / "out", hazard(scenario, kind)),
              {"HAZARDS_EARLY=1", "KYMO_SNAPSHOT=" + folder.path(), "TSAN_OPTIONS=atexit_sleep_ms=0"});
      CAPTURE(outcome.errors);
      CHECK(outcome.status == (scenario[0] == "leave" ? 4 : 0));
      CHECK_FALSE(contains(outcome.errors, "Sanitizer"));
      CHECK(info(folder / "out").zones > 3);
    }
  }
}

// Tests the public API and the environment variables, through real programs.
#include <doctest/doctest.h>

#include "client/analysis/scope.hpp"
#include "client/analysis/zones/point_lookup.hpp"
#include "client/analysis/zones/zone_lookup.hpp"
#include "tests/support/queries.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("api");

namespace {

void check_details(Capture& capture) {
  Reader reader(capture);
  const Dictionary& dictionary = capture.dictionary;
  const std::shared_ptr<const Snapshot> snapshot = capture.snapshot();
  const Track& track = *snapshot->tracks.at(Scope::everything(*snapshot).tracks.at(0));
  const auto color_at = [&](uint32_t depth) {
    return dictionary.label(zone_near(reader, track, depth, snapshot->begin, kSecond)->label).color;
  };
  CHECK(color_at(1) == 0xff0000);
  CHECK(color_at(3) == 0x123456);

  const ZoneFacts facts =
      zone_facts(reader, track, zone_near(reader, track, 3, snapshot->begin, kSecond).value()).value();
  CHECK(facts.details.at(0).number == -7);
  CHECK(facts.details.at(1).text == "a text");
  const Site& site = dictionary.site(dictionary.label(facts.zone.label).site);
  CHECK(contains(dictionary.text(site.file), "every_macro.c"));
  CHECK(site.line == 10);

  const Series& real = series_named(capture, SeriesKind::counter, "real");
  CHECK(point_at(reader, real, snapshot->end).value().value() == 0.25);
  CHECK(dictionary.text(real.unit) == "V");
  CHECK(point_at(reader, series_named(capture, SeriesKind::counter, "integer"), snapshot->end).value().number ==
        INT64_MAX - 1);
  const Point message = point_at(reader, series_named(capture, SeriesKind::messages), snapshot->end).value();
  CHECK(message.text == "run-time B");
  CHECK(message.number == 0x0000ff);
  CHECK(series_named(capture, SeriesKind::frames, "frame").total.count == 2);
}

}  // namespace

TEST_CASE("every macro records, in C and in C++, on either clock") {
  for (const std::string program : {"kymo-subject-c", "kymo-subject-cpp"}) {
    for (const char* clock : {"KYMO_CLOCK=", "KYMO_CLOCK=system"}) {
      CAPTURE(program);
      const Folder folder;
      const Outcome outcome = run({built(program)}, {"KYMO_OUTPUT=" + folder / "out", clock});
      CHECK(outcome.status == 0);
      CHECK(outcome.errors.empty());

      std::string names;
      for (const auto& [name, row] : stats(folder / "out")) names += name + ":" + std::to_string(row.count) + " ";
      CHECK(names == "begun:1 begun in color:1 colored:1 fixed:1 named_after_me:1 run-time A:1 run-time B:1 ");
      const Info found = info(folder / "out");
      CHECK(found.complete);
      CHECK(found.warnings.empty());
      CHECK(found.instants == 2);
      CHECK(found.counter_points == 2);
      CHECK(found.threads.at("the one") == 7);
      check_details(*must_open(folder / "out"));
    }
  }
}

TEST_CASE("every macro for locks, states, signals, tasks, spans, flows and memory records") {
  for (const std::string program : {"kymo-subject-c", "kymo-subject-cpp"}) {
    for (const char* clock : {"KYMO_CLOCK=", "KYMO_CLOCK=system"}) {
      CAPTURE(program);
      const Folder folder;
      CHECK(run({built(program), "busy"}, {"KYMO_OUTPUT=" + folder / "out", clock}).status == 0);
      CHECK(info(folder / "out").warnings.empty());
      const auto stats_value = [&](const char* flag, const std::string& pointer) {
        return json_at("/rows/" + pointer, {"stats", folder / "out", flag, "--sort", "name"});
      };
      const bool has_wrappers = program == "kymo-subject-cpp";
      CHECK(json_at("/locks", {"info", folder / "out"}) ==
            (has_wrappers ? R"(["condition","mutex","own","recursive","timed"])" : R"(["own"])"));
      const std::string own = has_wrappers ? "2/" : "0/";
      CHECK(stats_value("--locks", own + "wait_count") == "1");
      CHECK(stats_value("--locks", own + "hold_count") == "2");
      CHECK(stats_value("--locks", own + "idle_count") == "1");
      CHECK(stats_value("--states", "0/name") == R"("mode = busy")");
      CHECK(stats_value("--states", "1/name") == R"("mode = calm")");
      CHECK(stats_value("--signals", "0/max") == "1.0");
      CHECK(stats_value("--signals", "1/max") == "3.0");
      CHECK(stats_value("--signals", "2/bytes") == "4");
      CHECK(stats_value("--spans", "0/count") == "1");
      CHECK(stats_value("--flows", "0/count") == "2");
      CHECK(stats_value("--memory", "0/bytes") == "32");
      CHECK(stats_value("--memory", "0/live_bytes") == "8");
      CHECK(stats_value("--tasks", "0/runs") == (has_wrappers ? "3" : "2"));
      if (!has_wrappers) continue;
      CHECK(stats_value("--locks", "0/idle_count") == "1");
      CHECK(stats_value("--locks", "1/hold_count") == "2");
      CHECK(stats_value("--locks", "3/hold_count") == "1");
    }
  }
}

TEST_CASE("KYMO_DISABLE and KYMO_MODE=off record nothing") {
  const Folder folder;
  const std::string output = "KYMO_OUTPUT=" + folder / "out";
  CHECK(run({built("kymo-subject-c-disabled"), "busy"}, {output}).status == 0);
  CHECK(run({built("kymo-subject-cpp-disabled"), "busy"}, {output}).status == 0);
  CHECK(run({built("kymo-subject-c"), "busy"}, {output, "KYMO_MODE=off"}).status == 0);
  CHECK(folder.count_entries() == 0);
}

TEST_CASE("KYMO_FUNCTION keeps methods of one name apart") {
  const Folder folder;
  run({built("kymo-subject"), "methods"}, {"KYMO_OUTPUT=" + folder / "out"});
  const auto rows = stats(folder / "out");
  CHECK(rows.size() == 4);
  for (const char* name : {"methods", "World::update", "tidy"}) CHECK(rows.contains(name));
  CHECK((rows.contains("Pool<T>::update") || rows.contains("Pool<int>::update")));  // depends on the compiler
}

TEST_CASE("a thread needs no set-up, whatever its first event is") {
  const Folder folder;
  CHECK(run({built("kymo-subject"), "nameless"}, {"KYMO_OUTPUT=" + folder / "out"}).status == 0);
  CHECK(info(folder / "out").threads.at("kymo-subject") == 6);
}

TEST_CASE("a program can pause, flush and stop") {
  const Folder folder;
  Child program({built("kymo-subject"), "control"}, {"KYMO_OUTPUT=" + folder / "out"});
  program.read_line();
  CHECK(info(folder / "out").zones == 202);
  CHECK_FALSE(info(folder / "out").complete);
  program.send_line();
  CHECK(program.read_line() == "0");
  CHECK(program.wait().status == 0);
  CHECK(info(folder / "out").zones == 202);
  CHECK(info(folder / "out").complete);
  CHECK(contains(info(folder / "out").warnings, "kymo_pause"));
  // What spans the pause is not taken for one long frame.
  CHECK(series_named(*must_open(folder / "out"), SeriesKind::frames, "frame").frames == 1);
}

TEST_CASE("KYMO_OUTPUT loses nothing through a small history, and each process has its own file") {
  const Folder folder;
  run({built("kymo-subject"), "threads", "1", "3000000"}, {"KYMO_OUTPUT=" + folder / "big", "KYMO_HISTORY_MB=1"});
  CHECK(info(folder / "big").zones == 6'000'000);

  for (const std::string name : {"out.kymo", "%p.kymo"}) {
    const Folder files;
    Child parent({built("kymo-subject"), "family"}, {"KYMO_OUTPUT=" + files / name});
    CHECK(parent.wait().status == 0);
    CHECK(files.count_entries() == 4);
    CHECK(info(files / (name[0] == '%' ? std::to_string(parent.pid()) + ".kymo" : name)).zones == 2);
  }
}

TEST_CASE("mistakes are repaired, counted and shown, and names stay text") {
  const Folder folder;
  CHECK(run({built("kymo-subject"), "mistakes"}, {"KYMO_OUTPUT=" + folder / "out"}).status == 0);
  const Info found = info(folder / "out");
  CHECK(found.complete);
  CHECK(found.zones == 4);
  CHECK(found.unfinished_zones == 2);
  CHECK(contains(found.warnings, "an end without a begin was ignored (2 times)"));
  CHECK(contains(found.warnings, "a begin without an end"));
  CHECK(contains(found.warnings, "outside any zone"));
  CHECK(contains(found.warnings, "a long text was shortened"));
  CHECK(stats(folder / "out").at("\x1b[2J\"{}%s\\xff\n").unfinished == 1);
  CHECK(contains(test::kymo({"stats", folder / "out"}).output, R"(\x1b[2J"{}%s\xff\n)"));
}

TEST_CASE("ThreadSanitizer finds no race in the ring") {
  const Outcome outcome = run({built("kymo-ring-tsan")});
  CHECK(outcome.errors == "");
  CHECK(outcome.output == "100000\n100000\n");
}

TEST_CASE("ThreadSanitizer finds no race in the hot path and the server") {
  const Folder folder;
  const Words variables{"KYMO_OUTPUT=" + folder / "out", "KYMO_HISTORY_MB=1", "KYMO_ENCODERS=3"};
  const Outcome exact = run({built("kymo-subject-tsan"), "threads", "6", "150000"}, variables);
  CHECK(exact.errors == "");
  CHECK(exact.status == 0);
  CHECK(info(folder / "out").zones == 2 * (6 * 150'000 + 15));

  const Outcome churned = run({built("kymo-subject-tsan"), "churn", "4", "30000"}, variables);
  CHECK(churned.errors == "");
  CHECK(churned.status == 0);
  CHECK(info(folder / "out").complete);
}

// Call stacks that a program asks for, and those of crashes.
#include <csignal>

#include "client/analysis/zones/point_lookup.hpp"
#include "client/analysis/zones/zone_stack.hpp"
#include "tests/client/analysis/identity/split.hpp"

namespace kymo::test {
namespace {

std::string build_stacks(const Folder& folder, bool has_kymo) {
  Words command{
      "c++", "-std=c++17", "-O2", "-g", "-pthread", kIncludeFlag, "-o", folder / "stacks", source_named("stacks.cpp")};
  if (has_kymo) command.insert(command.end(), {"-L" KYMO_LIBRARIES, "-Wl,-rpath," KYMO_LIBRARIES, "-lkymo"});
  if (!has_kymo) command.emplace_back("-DKYMO_DISABLE");
  must_succeed(run(command));
  return folder / "stacks";
}

/// "(stacks.cpp:12)", for the line that has the text.
std::string place_of(const std::string& text) {
  const std::string source = read_file(source_named("stacks.cpp"));
  return "(stacks.cpp:" + std::to_string(1 + std::ranges::count(source.substr(0, source.find(text)), '\n')) + ")";
}

}  // namespace

TEST_SUITE("call_stacks") {
  TEST_CASE("a zone, a message and an allocation have their stacks, with lines, in optimised code") {
    const Folder folder;
    const Recording recording{folder / "capture"};
    must_succeed(run(launched_to(recording.path, {build_stacks(folder, true)})));
    const std::shared_ptr<Capture> capture = must_open(recording.path);
    const std::shared_ptr<const Snapshot> snapshot = capture->snapshot();
    Reader reader(*capture);
    const std::vector<Point> messages = points_in(reader, series_named(*capture, SeriesKind::messages), {}, 10);
    REQUIRE(messages.size() == 3);
    CHECK(messages[1].text == "too slow");
    CHECK(messages[2].text.ends_with("complain " + place_of("KYMO_MESSAGE") + " ← main " + place_of("  complain();")));
    CHECK(messages[2].track == messages[1].track);

    const FoundZone zone = stack_at(reader, *snapshot->tracks[messages[0].track], messages[0].time, 1).zones.at(0);
    const std::vector<std::string> frames = call_stack_of(reader, *snapshot, messages[0].track, zone);
    REQUIRE(frames.size() == 2);
    CHECK(frames[0].ends_with("load " + place_of("KYMO_ZONE")));
    CHECK(frames[1] == "main " + place_of("  load();"));
    CHECK(contains(must_succeed(kymo(recording.command({"stats", "--memory"}))), "reserve"));
  }

  TEST_CASE("traced stacks can be chosen as the event of a capture that has samples too") {
    const Folder folder;
    const Recording recording{folder / "capture"};
    must_succeed(kymo({"record", "-o", recording.path, "--sample", "1000", "--", build_stacks(folder, true), "spin"}));
    REQUIRE(info(recording.path).samples > 0);
    const std::string tree =
        must_succeed(kymo(recording.command({"tree", "--event", "traced stacks", "--metric", "call stacks"})));
    CHECK(contains(tree, "complain"));
    CHECK(!contains(tree, "clock"));
  }

  TEST_CASE("a crash shows the stack of the thread that died, with Kymo in the program and without") {
    for (const bool has_kymo : {true, false}) {
      CAPTURE(has_kymo);
      const Folder folder;
      const std::string program = build_stacks(folder, has_kymo);
      const auto crash = [&](const char* how, int signal) {
        CHECK(run(launched_to(folder / "capture", {program, how})).status == 128 + signal);
        return info(folder / "capture").warnings;
      };
      std::string warnings = crash("fault", SIGSEGV);
      CHECK(contains(warnings, "thread 'stacks' crashed with SIGSEGV in "));
      CHECK(contains(warnings, "scribble " + place_of("the fault") + " ← "));
      CHECK(contains(warnings, "main " + place_of("fail(arguments")));
      warnings = crash("abort", SIGABRT);
      CHECK(contains(warnings, "crashed with SIGABRT in "));
      CHECK(contains(warnings, "fail " + place_of("std::abort")));
      warnings = crash("thread", SIGSEGV);
      CHECK(contains(warnings, "scribble " + place_of("the fault")));
      CHECK(!contains(warnings, "main "));
      CHECK(contains(crash("null", SIGSEGV), "fail " + place_of("callback();") + " ← main "));
      CHECK(contains(crash("overflow", SIGSEGV), "descend " + place_of(") descend();") + " × "));
    }
  }

  TEST_CASE("a program that writes its own capture has the stack of its crash in it") {
    const Folder folder;
    CHECK(run({build_stacks(folder, true), "fault"}, {"KYMO_OUTPUT=" + folder / "capture"}).status == 128 + SIGSEGV);
    CHECK(contains(info(folder / "capture").warnings, "scribble " + place_of("the fault")));
  }
}

}  // namespace kymo::test

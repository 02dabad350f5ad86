// Tests inspectors: parsing their files, their triggers and time-outs, and saving them with a capture.
#include <doctest/doctest.h>

#include "client/analysis/inspectors/inspection.hpp"
#include "tests/client/derive/derived.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("inspectors");

namespace {

///   main    0 ---------------------------------------------------------------------- 100
///   load        10 ---- 20 ---- 30 (two zones)                   70 (no length)
///   mode                              a at 35, b at 45, a at 55
///   depth       5 at 12, 11 at 22, 12 at 24, 10 at 42, 3 at 62, 20 at 82
///   messages                              "got 17" at 40, "got none" at 60
StreamBuilder example() {
  StreamBuilder builder(2);
  builder.begin(0, "main", 0);
  for (const Range load : {Range{10, 20}, Range{20, 30}, Range{70, 70}}) {
    builder.begin(0, "load", load.from);
    builder.end(0, load.to);
  }
  builder.end(0, 100);
  const auto depth = [&](int64_t value, Nanos time) { builder.counter(1, "depth", value, time); };
  const auto mode = [&](const char* value, Nanos time) { builder.event(1, EventKind::state, "mode", time, 0, value); };
  depth(5, 12);
  depth(11, 22);
  depth(12, 24);
  mode("a", 35);
  builder.message(1, "got 17", 40);
  depth(10, 42);
  mode("b", 45);
  mode("a", 55);
  builder.message(1, "got none", 60);
  depth(3, 62);
  depth(20, 82);
  builder.finish(100);
  return builder;
}

/// Each state that the capture's first inspector entered, and when.
std::string states_entered(Derived& derived) {
  const std::shared_ptr<const Snapshot> snapshot = derived.snapshot();
  const Track& line = *snapshot->tracks.at(TrackIndex(snapshot->first_inspector));
  const Dictionary& dictionary = derived.reader.dictionary();
  std::string text;
  for (auto zone = zone_after(derived.reader, line, 0, -1, -1); zone;
       zone = zone_after(derived.reader, line, 0, zone->begin, zone->end))
    text +=
        (text.empty() ? "" : " ") + dictionary.text(dictionary.label(zone->label).name) + std::to_string(zone->begin);
  return text;
}

std::string states_entered(const std::string& transitions) {
  StreamBuilder builder = example();
  Derived derived(builder);
  Result<std::vector<Inspector>> inspectors = parse_inspectors("inspector one\n" + transitions);
  if (!inspectors.ok()) return inspectors.error().message;
  Inspection inspection(derived.live.capture, *inspectors);
  REQUIRE(inspection.advance().ok());
  return states_entered(derived);
}

/// Requests every 20 ms, which are answered after 1, 5, 8, 2 and 12 ms.
StreamBuilder requests() {
  StreamBuilder builder(2);
  Nanos time = 0;
  for (const Nanos milliseconds : {1, 5, 8, 2, 12}) {
    builder.message(0, "request received", time);
    builder.frame(0, time);
    builder.begin(1, "handle", time);
    builder.end(1, time + milliseconds * kMillisecond);
    builder.message(1, "reply sent", time + milliseconds * kMillisecond);
    time += 20 * kMillisecond;
  }
  builder.frame(0, time);
  builder.finish(time);
  return builder;
}

}  // namespace

TEST_CASE("each trigger fires when it should") {
  CHECK(states_entered("x -> y on begin load\ny -> x on end load") == "x0 y10 x20 y20 x30 y70 x70");
  CHECK(states_entered("x -> y on state mode = a\ny -> x on state mode=b") == "x0 y35 x45 y55");
  CHECK(states_entered("x -> y on counter depth > 10\ny -> x on counter depth < 10") == "x0 y22 x62 y82");
  CHECK(states_entered("x -> y on counter depth > 10\ny -> x on counter depth > 10") == "x0 y22 x82");
  CHECK(states_entered(R"(x -> y on message "^got \d+$")"
                       "\ny -> x on message got") == "x0 y40 x60");
  CHECK(states_entered("x -> y on begin load\n* -> z on message got\nz -> x on state mode = a") ==
        "x0 y10 z40 x55 z60");
}

TEST_CASE("a message takes the first transition that fits, and a counter one for each threshold that it crosses") {
  CHECK(states_entered("x -> y on begin load\nx -> z on message 17\ny -> x on message got\ny -> z on message 17") ==
        "x0 y10 x40 y70");
  CHECK(states_entered("x -> y on counter depth > 6\ny -> z on counter depth > 8") == "x0 y22 z22");
}

TEST_CASE("a time-out counts from the entry, and the shortest wins") {
  CHECK(states_entered("x -> y on begin load\ny -> z after 50ns\ny -> x after 15 ns") == "x0 y10 x25 y70 x85");
  CHECK(states_entered("x -> y on begin load\ny -> y on begin load\ny -> x after 15ns") == "x0 y10 x35 y70 x85");
  CHECK(states_entered("x -> y after 5ns\ny -> z after 1ns") == "x0 y5 z6");
  // An event at the exact moment of the time-out comes before the time-out.
  CHECK(states_entered("x -> late after 40ns\nx -> y on message 17") == "x0 y40");
  CHECK(states_entered("x -> late after 39ns\nx -> y on message 17") == "x0 late39");
}

TEST_CASE("a wrong inspector gets its line and the cause") {
  const std::pair<std::string, std::string> cases[] = {
      {"", "line 1: 'one' has no transitions"},
      {"x y on begin a", "line 2: expected FROM -> TO"},
      {"x ->", "line 2: the state to go to is missing"},
      {"# why\n\nx -> y", "line 4: after the second state comes 'on' or 'after'"},
      {"x -> y on begin", "line 2: a zone's name is missing"},
      {"x -> y on begin \"a", "line 2: a quote is not closed"},
      {"x -> y on begin a<b>", "line 2: unexpected '<b>'"},
      {"x -> y on state mode", "line 2: a state needs its value"},
      {"x -> y on counter depth", "line 2: a counter needs a threshold"},
      {"x -> y on counter depth > nan", "line 2: 'nan' is not a number"},
      {"x -> y on message (", "line 2: '(' is not a regular expression"},
      {"x -> y after 5", "line 2: '5' is not a time"},
      {"x -> y after 0ms", "line 2: '0ms' is not a time above 0"},
      {"* -> y on begin a", "line 2: the first transition must name"},
      {"x -> * on begin a", "line 2: * can stand only before the arrow"},
      {"x -> y on begin a\nz -> x on end a", "line 3: nothing leads to the state 'z'"},
      {"x -> y after 1ns\ny -> x after 1ns", "line 2: time-outs alone lead from 'y' back to it"},
      {"x -> y on end a\ny -> x after 1ns\n* -> y after 1ns", "line 3: time-outs alone lead"},
      {"x -> y on begin a\ninspector one", "line 3: there is an inspector named 'one' already"},
      {"x -> y on \x1b[2J", R"(not '\x1b[2J')"},
      {std::string(70'000, '#'), "64 KiB"}};
  for (const auto& each : cases)
    CHECK_MESSAGE(contains(states_entered(each.first), each.second), states_entered(each.first));
  CHECK(parse_inspectors("x -> y on begin a").error().message == "line 1: expected 'inspector NAME' first");
}

TEST_CASE("a file reads the same with a byte-order mark, CRLF, or in UTF-16") {
  const std::u16string wide = u"inspector größe\r\n  \"ß 1\" -> y on begin load # first\r\n  y -> \"ß 1\" after 5ns";
  const std::string plain = "inspector größe\n  \"ß 1\" -> y on begin load # first\n  y -> \"ß 1\" after 5ns\n";
  std::string little = "\xff\xfe";
  std::string big = "\xfe\xff";
  for (const char16_t unit : wide) {
    little += {static_cast<char>(unit), static_cast<char>(unit >> 8U)};
    big += {static_cast<char>(unit >> 8U), static_cast<char>(unit)};
  }
  std::string windows = "\xef\xbb\xbf";
  for (const char letter : plain) windows += letter == '\n' ? std::string("\r\n") : std::string(1, letter);
  for (const std::string& contents : {plain, windows, little, big}) {
    const Folder folder;
    write_file(folder / "file", contents);
    StreamBuilder builder = example();
    Derived derived(builder);
    REQUIRE(inspect(derived.live.capture, {folder / "file"}).ok());
    CHECK(states_entered(derived) == "ß 10 y10 ß 115 y20 ß 125 y70 ß 175");
    CHECK(derived.rows(Topic::states).contains("größe = y"));
  }
}

TEST_CASE("the example flags the requests that take over 5 ms") {
  const Folder folder;
  StreamBuilder builder = requests();
  write_file(folder / "stream", as_text(builder.bytes()));
  const Recording recording{folder / "stream", {"--inspect", KYMO_EXAMPLES "/requests.inspector"}};
  const auto states = recording.rows({"stats", "--states"});
  CHECK(states.at("request = serving").at("entries") == 5);
  CHECK(states.at("request = serving").at("time_ns") == 18 * kMillisecond);
  CHECK(states.at("request = serving").at("period_ns") == 20 * kMillisecond);
  CHECK(states.at("request = late").at("entries") == 2);
  CHECK(states.at("request = late").at("max_ns") == 7 * kMillisecond);
  const Numbers handle = recording.rows({"tree", "--while", "request=late"}, "/roots").at("handle");
  CHECK(handle.at("count") == 2);
  CHECK(handle.at("inclusive_ns") == 10 * kMillisecond);
  CHECK(recording.column({"stats", "--frames", "--while", "request=late"}, "count") == "2 ");
}

TEST_CASE("inspectors that are saved with a capture run, unless a file has one of that name") {
  const Folder folder;
  StreamBuilder builder = example();
  const Derived derived(builder);
  Annotations annotations;
  annotations.inspectors = "inspector kept\n x -> y on begin load\ninspector replaced\n x -> old on begin load\n";
  REQUIRE(save_capture(derived.live.capture, derived.snapshot()->bytes, annotations, folder / "saved").ok());
  const Recording saved{folder / "saved"};
  CHECK(saved.rows({"stats", "--states"}).at("replaced = old").at("time_ns") == 90);
  CHECK(saved.rows({"stats", "--while", "kept=x"}).at("main").at("inclusive_ns") == 10);

  CHECK(contains(test::kymo({"export", folder / "saved", "-o", "-", "--format", "csv"}).output, "kept"));

  write_file(folder / "file", "inspector replaced\n x -> new on end load");
  const auto states = saved.rows({"stats", "--states", "--inspect", folder / "file"});
  CHECK(states.at("replaced = new").at("time_ns") == 80);
  CHECK(states.contains("kept = y"));
  CHECK_FALSE(states.contains("replaced = old"));
}

TEST_CASE("in a cut, the saved inspectors go on from where they stood, with their time-outs") {
  const Folder folder;
  StreamBuilder builder = example();
  const Derived derived(builder);
  Annotations annotations;
  annotations.inspectors = "inspector kept\n x -> y on end load\n y -> y on end load\n y -> z after 25ns\n";
  REQUIRE(save_capture(derived.live.capture, derived.snapshot()->bytes, annotations, folder / "whole").ok());
  must_succeed(test::kymo({"export", folder / "whole", "-o", folder / "cut.kymo", "--from", "40ns", "--to", "60ns"}));
  const auto expected = Recording{folder / "whole"}.rows({"stats", "--states", "--from", "40ns", "--to", "60ns"});
  const Recording cut{folder / "cut.kymo"};
  const auto found = cut.rows({"stats", "--states"});
  CHECK(found.at("kept = y").at("time_ns") == 15);
  for (const char* row : {"kept = y", "kept = z"}) CHECK(found.at(row) == expected.at(row));
  CHECK(info(cut.path).warnings == "");

  write_file(folder / "edited", "inspector kept\n x -> y on begin load\n");
  CHECK(cut.rows({"stats", "--states", "--inspect", folder / "edited"}).at("kept = x").at("time_ns") == 20);
}

TEST_CASE("more hits than are held at once are all taken") {
  constexpr Nanos kZones = 700'000;
  StreamBuilder builder(1);
  for (Nanos zone = 0; zone < kZones; ++zone) {
    builder.begin(0, "tick", 10 * zone);
    builder.end(0, 10 * zone + 3);
  }
  builder.finish(10 * kZones);
  Derived derived(builder);
  REQUIRE(inspect(derived.live.capture, {}, "inspector i\n out -> in on begin tick\n in -> out on end tick").ok());
  const Numbers inside = derived.rows(Topic::states).at("i = in");
  CHECK(inside.at("entries") == kZones);
  CHECK(inside.at("time_ns") == 3 * kZones);
}

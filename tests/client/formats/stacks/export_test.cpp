// Tests the export of call stacks as folded text and as pprof, mostly by importing the result again.
#include <fcntl.h>

#include <random>

#include "client/analysis/calls/flat_table.hpp"
#include "client/formats/walk/stack_exporters.hpp"
#include "tests/client/formats/stacks/stacks.hpp"
#include "tests/support/stream_builder.hpp"

namespace kymo::test {
namespace {

using Exporter = Status (*)(const ExportJob&, Output&);

struct Exported {
  Exported(
      Exporter exporter, const Run& run, const OnProgress& on_progress = [](double) { return true; }) {
    const File file(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600), path);
    Output out(file);
    ExportJob job{.run = run, .on_progress = on_progress};
    job.on_loss = [&](const std::string& loss) { losses += loss + "\n"; };
    if (const Status status = exporter(job, out); !status.ok()) error = status.error().message;
    contents = read_file(path);
  }

  Folder folder;
  std::string path = folder / "output";
  std::string contents;
  std::string losses;
  std::string error;
};

Run run_of(StreamBuilder& builder) {
  const Folder folder;
  write_file(folder / "stream", as_text(builder.bytes()));
  const std::shared_ptr<Capture> capture = must_open(folder / "stream");
  return {capture, capture->snapshot(), Scope::everything(*capture->snapshot())};
}

enum class Part { weights, zones, self_weights };

/// The run's numbers by name, without those that are 0.
std::map<std::string, std::pair<int64_t, int64_t>> numbers_of(const Run& run, Part part = Part::weights) {
  Reader reader(*run.capture);
  std::map<std::string, std::pair<int64_t, int64_t>> numbers;
  const FlatTable flat = *flat_table(reader, *run.snapshot, run.scope, Grouping::name);
  for (const FlatRow& row : flat.rows) {
    const std::pair<int64_t, int64_t> pair =
        part == Part::weights
            ? std::pair(row.self, row.inclusive)
            : std::pair(part == Part::zones ? static_cast<int64_t>(row.count()) : row.self, int64_t{0});
    if (pair.first != 0 || pair.second != 0) numbers[reader.dictionary().text(row.name)] = pair;
  }
  return numbers;
}

/// One zone after another, each 10 ns long.
Run run_with(const std::vector<std::string>& names) {
  StreamBuilder builder(1);
  Nanos time = 0;
  for (const std::string& name : names) {
    builder.begin(0, name, time);
    builder.end(0, time += 10);
  }
  builder.finish(time);
  return run_of(builder);
}

}  // namespace

TEST_CASE("random zones have the same statistics after export and import") {
  for (uint64_t seed = 0; seed < 6; ++seed) {
    CAPTURE(seed);
    StreamBuilder builder(3);
    const Nanos end = add_random_events(builder, seed, seed == 0 ? 40'000 : 4000, 0);
    builder.finish(end);
    Run run = run_of(builder);
    if (seed % 2 == 1) run.scope.range = {end / 3, end / 2};
    if (seed >= 4) run.scope.tracks.resize(1);
    const auto expected = numbers_of(run);
    REQUIRE(expected.size() > 1);
    CHECK(numbers_of(Imported(Exported(export_folded, run).contents).run()) == expected);
    const Imported profile(Exported(export_pprof, run).contents);
    CHECK(numbers_of(profile.run()) == expected);
    CHECK(numbers_of(profile.run("calls"), Part::self_weights) == numbers_of(run, Part::zones));
    CHECK(profile.events() == "time/ns calls/");
    CHECK(profile.warnings.empty());
  }
}

TEST_CASE("random samples have the same statistics after export and import") {
  for (uint64_t seed = 0; seed < 4; ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    std::string text;
    for (int sample = 0; sample < 1000; ++sample) {
      const std::string thread = std::to_string(1 + random() % 3);
      text.append("pool ").append(thread).append(" 9/1").append(thread).append(" 1.").append(
          std::to_string(100'000 + sample));
      text += ": " + std::to_string(1 + random() % 5000) + (random() % 4 == 0 ? " misses:\n" : " cycles:\n");
      for (uint64_t depth = 1 + random() % 6; depth != 0; --depth)
        text += "\t10 f" + std::to_string(random() % 5) + " (/a)\n";
    }
    const Imported source(text);
    const std::string event = seed % 2 == 0 ? "cycles" : "misses";
    const Exported folded(export_folded, source.run(event));
    CHECK(numbers_of(Imported(folded.contents).run()) == numbers_of(source.run(event)));
    CHECK(contains(folded.losses, seed % 2 == 0 ? "misses" : "cycles"));
    const Imported profile(Exported(export_pprof, source.run(event)).contents);
    CHECK(profile.stacks("", true) == source.stacks(event, true));
    CHECK(profile.events() == event + "/");
  }
}

TEST_CASE("more paths than are held at once come in batches that add up") {
  std::string callees;
  for (int depth = 0; depth < 500; ++depth) callees += depth % 3 == 0 ? ";a" : ";b";
  std::string text = "twice 1\n";
  for (int root = 0; root < 600; ++root) text.append(std::to_string(root)).append(callees).append(" 3\n");
  const Imported source(text + "twice 2\n");
  const Exported folded(export_folded, source.run());
  CHECK(contains(folded.contents, "\ntwice 1\n"));
  CHECK(contains(folded.contents, "\ntwice 2\n"));
  CHECK(numbers_of(Imported(folded.contents).run()) == numbers_of(source.run()));
  CHECK(numbers_of(Imported(Exported(export_pprof, source.run()).contents).run()) == numbers_of(source.run()));
}

TEST_CASE("fractional weights are exported as they were") {
  const std::string text = "a 0.05\na;b 274.321\na;c 0\nd 19\n";
  const Imported source(text);
  CHECK(Exported(export_folded, source.run()).contents == text);
  const Imported profile(Exported(export_pprof, source.run()).contents);
  CHECK(Exported(export_folded, profile.run()).contents == text);
}

TEST_CASE("no name breaks a folded line, or reaches a terminal") {
  const Run run =
      run_with({"=1+1", "<img src=x>", "%s%n", "a,\"b\"", "two\nlines", "\x1b[31m\xff", "[u8; 4]", "# 1", " wide "});
  const Exported folded(export_folded, run);
  CHECK(folded.contents ==
        "\\x1b[31m\\xff 10\n\\x20wide\\x20 10\n#\\x201 10\n%s%n 10\n<img src=x> 10\n=1+1 10\n[u8: 4] 10\na,\"b\" 10\n"
        "two\\nlines 10\n");
  CHECK(contains(folded.losses, "5 names were changed"));
  CHECK(
      Imported(Exported(export_pprof, run).contents).stacks() ==
      " wide  1 10\n# 1 1 10\n%s%n 1 10\n<img src=x> 1 10\n=1+1 1 10\n[u8; 4] 1 10\n\\x1b[31m\\xff 1 10\na,\"b\" 1 10\n"
      "two\\nlines 1 10\n");
  CHECK(Imported(Exported(export_folded, run_with({"job 1", "step 2"})).contents).stacks() ==
        "job 1 1 10\nstep 2 1 10\n");
}

TEST_CASE("an export can be cancelled, and reports an empty scope") {
  Run run = run_with({"a"});
  for (const Exporter exporter : {export_folded, export_pprof}) {
    for (const double limit : {0.0, 0.3})
      CHECK(Exported(exporter, run, [&](double done) { return done < limit; }).error == "cancelled");
  }
  run.scope.range = {100, 200};
  for (const Exporter exporter : {export_folded, export_pprof})
    CHECK(contains(Exported(exporter, run).losses, "no zones or samples"));
}

TEST_CASE("protoc reads the pprof export") {
  StreamBuilder builder(1);
  builder.declare("outer", "game.cpp", 12);
  builder.begin(0, "outer", 0);
  for (const Nanos time : {100, 500}) {
    builder.begin(0, "inner", time);
    builder.event(0, EventKind::zone_amount, "sent", time + 1, 32, {}, "bytes");
    builder.end(0, time + 150);
  }
  builder.end(0, 1000);
  builder.finish(1000);
  const Exported profile(export_pprof, run_of(builder));
  // What the format's documentation gives for these fields, under names of our own.
  write_file(profile.folder / "profile.proto", R"(syntax = "proto3";
    message Type { int64 name = 1; int64 unit = 2; }
    message Sample { repeated uint64 at = 1; repeated int64 value = 2; repeated Type label = 3; }
    message Line { uint64 function = 1; int64 line = 2; }
    message Location { uint64 id = 1; uint64 mapping = 2; repeated Line line = 4; }
    message Function { uint64 id = 1; int64 name = 2; int64 file = 4; }
    message Profile {
      repeated Type type = 1; repeated Sample sample = 2; repeated Location location = 4; repeated Function function = 5;
      repeated string text = 6; int64 start = 9; int64 duration = 10; int64 usual = 14;
    })");
  const auto decoded = [&](const std::string& how) {
    const Outcome outcome =
        run({"bash", "-o", "pipefail", "-c", "cd \"$0\" && gzip -d <output | protoc " + how + " | tr -s ' \n' ' '",
             profile.folder.path()});
    REQUIRE_MESSAGE(outcome.status == 0, outcome.errors);
    return outcome.output;
  };
  CHECK(decoded("--decode_raw").starts_with("6: \"\" "));
  const std::string text = decoded("--decode=Profile profile.proto");
  CAPTURE(text);
  const auto index = [&](const std::string& string) {
    const size_t end = text.find("text: \"" + string + '"');
    REQUIRE_MESSAGE(end != std::string::npos, string);
    int before = 0;
    for (size_t position = text.find("text: "); position < end; position = text.find("text: ", position + 1)) ++before;
    return std::to_string(before);
  };
  const auto type = [&](const char* name, const char* unit) {
    return "type { name: " + index(name) + " unit: " + index(unit) + " } ";
  };
  CHECK(text.starts_with(type("calls", "count") + type("sent", "bytes") + type("time", "nanoseconds")));
  CHECK(contains(text, "sample { at: 1 value: 1 value: 0 value: 700 label { name: " + index("thread")));
  CHECK(contains(text, "sample { at: 2 at: 1 value: 2 value: 64 value: 300 "));
  CHECK(contains(text, "location { id: 1 mapping: 1 line { function: 1 line: 12 } }"));
  CHECK(contains(text, "function { id: 1 name: " + index("outer") + " file: " + index("game.cpp") + " }"));
  CHECK(contains(text, "function { id: 2 name: " + index("inner") + " "));
  CHECK(contains(text, "duration: 1000 usual: " + index("time") + " "));
}

}  // namespace kymo::test

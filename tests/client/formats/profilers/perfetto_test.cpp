#include <zlib.h>
#include <zstd.h>

#include "tests/client/formats/profilers/imported.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_CASE("Perfetto's track events are read with their interning, defaults and clocks") {
  const ImportedFile trace(perfetto_events());
  CHECK(trace.warnings() == "");
  CHECK(trace.zones() == "outer,0,10000,0\ninner,2000,3000,1\njob,20000,3000,0\nwork,20000,1000,0\nold,30000,4000,0\n");
  CHECK(info(trace.path).threads == std::map<std::string, int64_t>{{"main", 2}, {"worker", 2}, {"queue", 1}});
  CHECK(trace.sql("select key, value from args order by key") ==
        "category,io\ndata.sizes[0],3\ndata.sizes[1],1\npath,/etc\n");
  CHECK(trace.sql("select name, start_ns, duration_ns from spans") == "request,10000,5000\n");
  CHECK(trace.sql("select name, time_ns, value from counters") == "heap,2000,2048\nheap,6000,3072\n");
  CHECK(trace.sql("select time_ns, text from messages") == "6000,hello\n");
  CHECK(trace.sql("select name, start_ns, end_ns from flows") == "outer,0,20000\n");
}

TEST_CASE("Perfetto's compressed packets read as plain ones do") {
  const std::string plain = perfetto_events();
  std::string deflated(2 * plain.size(), '\0');
  uLongf size = deflated.size();
  REQUIRE(compress(reinterpret_cast<Bytef*>(deflated.data()), &size, as_bytes(plain).data(), plain.size()) == Z_OK);
  deflated.resize(size);
  std::string with_zstd(2 * plain.size(), '\0');
  with_zstd.resize(ZSTD_compress(with_zstd.data(), with_zstd.size(), plain.data(), plain.size(), 1));
  const std::string zones = ImportedFile(plain).zones();
  CHECK(ImportedFile(proto::packet(proto::text(50, deflated))).zones() == zones);
  CHECK(ImportedFile(proto::packet(proto::text(133, with_zstd))).zones() == zones);
  CHECK(contains(ImportedFile(plain + proto::packet(proto::text(50, "no zlib"))).warnings(),
                 "compressed packets that are damaged"));
}

TEST_CASE("a Perfetto trace's switches, wake-ups, markers and samples are read") {
  const ImportedFile trace(perfetto_system());
  CHECK(trace.warnings() == "");
  trace.check_schedule();
  CHECK(trace.zones() == "draw,500,1000,0\n");
  CHECK(trace.sql("select name, value from counters") == "level,4\n");
  CHECK(trace.sql("select event, weight, stack from samples") == "cpu-clock,1000,\"main;leaf;inlined\"\n");
}

TEST_CASE("a process has the name in its command line, and a thread its latest one") {
  using namespace proto;
  const auto run = [](int64_t core, int64_t time, const std::string& name) {
    return packet(text(1, number(1, core) + text(4, text(5, name) + list(1, {time, 100}) + list(2, {0, 1}) +
                                                        list(3, {20, 0}) + list(6, {0, 0}))));
  };
  const ImportedFile trace(
      run(0, 5000, "after") + run(1, 1000, "before") +
      packet(text(2, text(1, number(1, 20) + text(3, "com.example.a.long.name") + text(3, "-v")))));
  CHECK(trace.sql("select name, command from processes") == "com.example.a.long.name,com.example.a.long.name -v\n");
  CHECK(info(trace.path).scheduled["after"].running == 200);
}

TEST_CASE("what a Perfetto trace has lost is said, and is not guessed") {
  using namespace proto;
  const std::string whole = perfetto_events();
  const ImportedFile cut(whole + event(1, 1, 0, text(23, "cut off")).substr(0, 9));
  CHECK_FALSE(info(cut.path).complete);
  CHECK(cut.zones() == ImportedFile(whole).zones());

  const ImportedFile dropped(whole + packet(number(42, 1)) + event(1, 1, 0, number(10, 1)) + event(1, 2, 0));
  CHECK(contains(dropped.warnings(), "the tracer lost packets"));
  CHECK(contains(dropped.warnings(), "refers to lost ones was skipped (2 times"));
  CHECK(dropped.zones() == cut.zones());

  const auto switches = [](const std::vector<int64_t>& times, const std::string& more) {
    return packet(text(
        1, more + text(4, text(5, "busy") + list(1, times) + list(2, {0, 0}) + list(3, {12, 11}) + list(6, {1, 0}))));
  };
  const ImportedFile gap(switches({1000, 1000}, {}) + switches({50'000, 1000}, number(3, 1)) +
                         packet(text(1, text(2, number(1, 52'000) + text(3, text(2, "end"))))));
  CHECK(contains(gap.warnings(), "the kernel lost events"));
  CHECK(info(gap.path).scheduled["busy"].running == 1000);
}

TEST_CASE("V8's profiles in a Perfetto trace are samples, each of its own process and on the trace's clock") {
  using namespace proto;
  constexpr int64_t kBoot = 7'000'000;  // when the monotonic clock is at 0
  const auto piece = [](int64_t time, int64_t track, const std::string& data) {
    return event(kBoot + time, 0, track,
                 text(4, text(10, "data") + text(9, data)) + text(6, number(2, 'P') + number(6, 1)));
  };
  const auto chunk = [](const std::string& function) {
    return R"({"cpuProfile":{"nodes":[{"id":1,"callFrame":{"functionName":")" + function +
           R"("}}],"samples":[1,1]},"timeDeltas":[10,10]})";
  };
  const ImportedFile trace(
      packet(number(13, 1) + text(6, text(1, number(1, 6) + number(2, kBoot)) + text(1, number(1, 3) + number(2, 0)))) +
      thread(1, 10, 10, "page") + thread(2, 10, 11, "profiler") + thread(3, 20, 20, "other page") +
      event(kBoot, 3, 1, text(23, "start")) + piece(1000, 1, R"({"startTime":1})") +
      piece(2000, 3, R"({"startTime":2})") + piece(50'000, 2, chunk("draw")) + piece(60'000, 3, chunk("parse")) +
      piece(70'000, 3, R"({"cpuProfile":{"nodes":[{")") + piece(80'000, 3, "7"));
  CHECK(trace.sql(
            "select tid, stack, sum(count), sum(weight), min(time_ns) from samples join tracks t on t.id = track_id "
            "group by 1, 2") == "10,draw,2,20000,11000\n20,parse,2,20000,12000\n");
  CHECK(contains(trace.warnings(), "a piece of a sampled profile without data was skipped"));
}

TEST_CASE("the frame rate is that of one set of frames") {
  using namespace proto;
  const auto frames = [](const std::string& name, int64_t count) {
    std::string events;
    for (int64_t index = 0; index < count; ++index)
      events += event(kSecond + index * kSecond / (count - 1), 3, 1, text(22, "kymo.frame") + text(23, name));
    return events;
  };
  const auto rate = [](const std::string& events, const std::string& from = "0s") {
    const ImportedFile trace(packet(number(13, 1)) + thread(1, 10, 10, "main") + events);
    const std::string output = must_succeed(test::kymo({"info", trace.path, "--from", from}));
    const size_t start = output.find_first_not_of(' ', output.find("frames a second") + 15);
    return output.substr(start, output.find('\n', start) - start);
  };
  CHECK(rate(frames("tick", 200)) == "200");
  CHECK(rate(frames("tick", 200) + frames("physics", 300)) == "300 (of 'physics')");
  CHECK(rate(frames("tick", 200) + frames("frame", 120)) == "120 (of 'frame')");
  CHECK(rate(frames("tick", 200) + frames("frame", 120), "500ms") == "120 (of 'frame')");
}

// Tracks with a clock of their own: the API, and invented devices whose true times are known.
#include <doctest/doctest.h>
#include <kymo/kymo.h>

#include <bit>
#include <random>

#include "client/derive/track_deriver.hpp"
#include "common/format/gpu_events.hpp"
#include "tests/server/gpu/gpu_zones.hpp"
#include "tests/support/stream_builder.hpp"

namespace kymo::test {
namespace {

constexpr Nanos kMs = kMillisecond;

/// A device on one thread's stream. Its track has the first site.
struct Invented {
  explicit Invented(uint32_t clock_bits = 64, double clock_drift = 0) : bits(clock_bits), drift(clock_drift) {
    calibrate(0);
  }

  [[nodiscard]] uint64_t ticks_at(Nanos time) const {
    const auto ticks = static_cast<uint64_t>(offset + time + static_cast<Nanos>(static_cast<double>(time) * drift));
    return bits == 64 ? ticks : ticks % (uint64_t{1} << bits);
  }
  void of_track(Extension extension, Nanos now, std::initializer_list<uint64_t> fields) {
    builder.event(0, EventKind::extension, "queue", now, static_cast<int64_t>(extension), fields_of(fields),
                  std::string(kGpuUnit));
  }
  /// The clock is read `late` after the time that the point states.
  void calibrate(Nanos now, Nanos error = 0, Nanos late = 0) {
    of_track(Extension::gpu_clock, now + error,
             {std::bit_cast<uint64_t>(1.0), bits, ticks_at(now + late), static_cast<uint64_t>(now),
              static_cast<uint64_t>(error)});
  }
  uint64_t submit(Nanos now) {
    of_track(Extension::gpu_submit, now, {++submissions});
    return submissions;
  }
  void zone(const std::string& name, Nanos now, Nanos begin, Nanos end, uint64_t submission = 0) {
    builder.event(0, EventKind::extension, name, now, static_cast<int64_t>(Extension::gpu_zone),
                  fields_of({1, ticks_at(begin), ticks_at(end) - ticks_at(begin), submission, 0}));
  }
  void wait(Nanos begin, Nanos end, uint64_t what) {
    builder.begin(0, "wait", begin);
    builder.event(0, EventKind::extension, "wait", begin, static_cast<int64_t>(Extension::gpu_wait), fields_of({what}));
    builder.event(0, EventKind::extension, "wait", end, static_cast<int64_t>(Extension::gpu_waited));
    builder.end(0, end);
  }

  std::string finish(Nanos now) {
    builder.finish(now);
    live.catch_up(builder.bytes());
    return live.save(folder / "invented.kymo");
  }

  uint32_t bits;
  double drift;
  Nanos offset = 123 * kSecond;
  uint64_t submissions = 0;
  StreamBuilder builder{1};
  TrackDeriver deriver;
  LiveCapture live{kDefaultCacheBytes, &deriver};
  Folder folder;
};

std::string repairs_of(const std::string& path) {
  return json_at("/repairs", {"info", path});
}

/// Ten frames of 10 ms. The thread submits after 1 ms, works until `cpu`, and then waits.
std::string frames_with(Invented& device, Nanos cpu, Nanos gpu, uint64_t wait) {
  device.calibrate(1);
  for (Nanos start = 10 * kMs; start < 110 * kMs; start += 10 * kMs) {
    device.builder.frame(0, start);
    device.builder.begin(0, "render", start);
    const uint64_t submission = device.submit(start + kMs);
    device.builder.end(0, start + cpu);
    device.wait(start + cpu, start + 10 * kMs, wait);
    device.zone("pass", start + 10 * kMs, start + kMs + 1000, start + kMs + 1000 + gpu, submission);
  }
  device.builder.frame(0, 110 * kMs);
  return device.finish(120 * kMs);
}

}  // namespace

TEST_SUITE("gpu_api") {
  TEST_CASE("zones with own timestamps come from C and C++, and compile to nothing") {
    for (const std::string program : {"kymo-own-clock", "kymo-own-clock-cpp"}) {
      const Folder folder;
      const Recording recording{folder / "own.kymo"};
      must_succeed(run(launched_to(recording.path, {built(program)})));
      const auto rows = stats(recording.path, {"--gpu"});
      CHECK(rows.at("copy").count == 3);
      CHECK(rows.at("copy").inclusive == doctest::Approx(60e6).epsilon(0.001));
      CHECK(rows.at("copy").self == doctest::Approx(54e6).epsilon(0.001));
      CHECK(!stats(recording.path).contains("copy"));
      CHECK(repairs_of(recording.path) == "{}");
      CHECK(contains(must_succeed(kymo({"path", recording.path, "step"})), "copy"));
      CHECK(contains(must_succeed(kymo({"path", recording.path, "part"})), "step"));
      CHECK(recording.column({"stats", "--frames", "--gpu"}, "bound").starts_with("gpu gpu gpu "));
    }
    CHECK(run({built("kymo-own-clock-disabled")}).status == 0);
    CHECK(run({built("kymo-own-clock-cpp-disabled")}).status == 0);
  }
}

TEST_SUITE("gpu_tracks") {
  TEST_CASE("zones keep their times, whether they come late, overlap or are out of order") {
    Invented device;
    device.calibrate(1);
    device.zone("inner", 50 * kMs, 12 * kMs, 14 * kMs);
    device.zone("second", 51 * kMs, 30 * kMs, 40 * kMs);
    device.zone("outer", 52 * kMs, 10 * kMs, 20 * kMs);
    device.zone("overlapping", 53 * kMs, 35 * kMs, 45 * kMs);
    device.builder.progress(5 * kSecond);
    device.live.catch_up(device.builder.bytes());
    device.zone("late", 6 * kSecond, 15 * kMs, 16 * kMs);
    const std::string path = device.finish(7 * kSecond);
    const ZoneLists expected{{"inner", {{12 * kMs, 14 * kMs}}},
                             {"second", {{30 * kMs, 40 * kMs}}},
                             {"outer", {{10 * kMs, 20 * kMs}}},
                             {"overlapping", {{35 * kMs, 45 * kMs}}},
                             {"late", {{15 * kMs, 16 * kMs}}}};
    CHECK((zones_in(path) == expected));
    CHECK(stats(path, {"--gpu"}).at("outer").self == 8 * kMs);
  }

  TEST_CASE("a live track is complete only up to the work that has not arrived") {
    Invented device;
    device.calibrate(1);
    const uint64_t first = device.submit(10 * kMs);
    device.zone("pass", 20 * kMs, 11 * kMs, 12 * kMs, first);
    device.submit(30 * kMs);
    device.builder.progress(3 * kSecond);
    device.live.catch_up(device.builder.bytes());
    const auto snapshot = device.live.capture.snapshot();
    const auto track =
        std::ranges::find_if(snapshot->tracks, [](const auto& each) { return each->kind == TrackKind::gpu; });
    REQUIRE((track != snapshot->tracks.end()));
    CHECK((*track)->complete_until == 30 * kMs);
  }

  TEST_CASE("a clock that drifts by 100 ppm stays within the stated error for an hour") {
    for (const double drift : {100e-6, -100e-6}) {
      Invented device(64, drift);
      std::mt19937 random(1);
      constexpr Nanos kReading = 10 * kMicrosecond;
      for (Nanos time = kSecond; time <= 3600 * kSecond; time += 250 * kMs) {
        device.calibrate(time, kReading, static_cast<Nanos>(random() % (2 * kReading)) - kReading);
        if (time % kSecond == 0) device.zone("pass", time + 200 * kMs, time + 100 * kMs, time + 110 * kMs);
        if (time % (10 * kSecond) == 0) device.builder.flush(0);
      }
      const std::string path = device.finish(3601 * kSecond);
      const Nanos stated = std::stoll(json_at("/gpu_tracks/0/clock_error_ns", {"info", path}));
      const std::vector<Range> zones = zones_in(path).at("pass");
      REQUIRE(zones.size() == 3600);
      Nanos worst = 0;
      for (size_t index = 0; index < zones.size(); ++index)
        worst = std::max(worst, std::abs(zones[index].from - static_cast<Nanos>(index + 1) * kSecond - 100 * kMs));
      CHECK(worst <= stated);
      CHECK(stated < 100 * kMicrosecond);
      CHECK(repairs_of(path) == "{}");
    }
  }

  TEST_CASE("a clock that wraps is unwrapped, and counted") {
    Invented device(30);
    device.offset = 0;
    for (Nanos time = 100 * kMs; time <= 3 * kSecond; time += 100 * kMs) {
      device.calibrate(time);
      device.zone("pass", time + 95 * kMs, time, time + 90 * kMs);
    }
    const std::string path = device.finish(4 * kSecond);
    const Row row = stats(path, {"--gpu"}).at("pass");
    CHECK(row.count == 30);
    CHECK(row.min == 90 * kMs);
    CHECK(row.max == 90 * kMs);
    CHECK(repairs_of(path) == R"({"gpu_wrapped":2})");
  }

  TEST_CASE("a zone that ends before it begins is unknown from its submit on") {
    Invented device;
    device.calibrate(1);
    const uint64_t submission = device.submit(10 * kMs);
    device.zone("pass", 20 * kMs, 15 * kMs, 12 * kMs, submission);
    const std::string path = device.finish(kSecond);
    CHECK((zones_in(path) == ZoneLists{{"[not timed]", {{10 * kMs, 20 * kMs}}}}));
    CHECK(repairs_of(path) == R"({"gpu_backwards":1})");
  }

  TEST_CASE("zones on both sides of a jump of the clock keep their places") {
    Invented device;
    for (Nanos time = 100 * kMs; time <= kSecond; time += 100 * kMs) {
      if (time == 500 * kMs) device.offset += 77 * kSecond;
      device.calibrate(time);
      const uint64_t submission = device.submit(time);
      device.zone("pass", time + 50 * kMs, time + kMs, time + 11 * kMs, submission);
    }
    const std::string path = device.finish(2 * kSecond);
    const std::vector<Range> zones = zones_in(path).at("pass");
    REQUIRE(zones.size() == 10);
    for (size_t index = 0; index < zones.size(); ++index)
      CHECK(zones[index].from == static_cast<Nanos>(index * 100 + 101) * kMs);
    CHECK(repairs_of(path) == R"({"gpu_disjoint":1})");
  }

  TEST_CASE("without calibration, lengths are exact and zones follow their submits") {
    Invented device;
    for (Nanos time = 100 * kMs; time <= kSecond; time += 100 * kMs) {
      const uint64_t submission = device.submit(time);
      device.zone("pass", time + 50 * kMs, time + kMs, time + 11 * kMs, submission);
    }
    const std::vector<Range> zones = zones_in(device.finish(3 * kSecond)).at("pass");
    REQUIRE(zones.size() == 10);
    for (size_t index = 0; index < zones.size(); ++index) {
      CHECK(zones[index].to - zones[index].from == 10 * kMs);
      CHECK(zones[index].from >= static_cast<Nanos>(index + 1) * 100 * kMs);
    }
  }

  TEST_CASE("events with any numbers leave a capture that can be read") {
    for (uint32_t seed = 0; seed < 60; ++seed) {
      std::mt19937_64 random(seed);
      Invented device;
      Nanos now = kMs;
      const auto any = [&] {
        const std::array<uint64_t, 6> kinds{random() % 3,
                                            random() % 70,
                                            random(),
                                            random() >> random() % 64,
                                            device.ticks_at(now) - random() % kMs,
                                            now - random() % kMs};
        return kinds[random() % kinds.size()];
      };
      for (int count = 0; count < 400; ++count) {
        now += static_cast<Nanos>(random() % (20 * kMs));
        const auto extension = static_cast<Extension>(static_cast<uint64_t>(Extension::gpu_clock) + random() % 7);
        const uint64_t first = random() % 2 == 0                   ? any()
                               : extension == Extension::gpu_clock ? std::bit_cast<uint64_t>(1.0)
                                                                   : 1;
        device.of_track(extension, now, {first, any(), any(), any(), any()});
      }
      device.builder.begin(0, "after", now);
      device.builder.end(0, now + kMs);
      const std::string path = device.finish(now + kSecond);
      CHECK(stats(path).at("after").count == 1);
      must_succeed(kymo({"tree", path, "--gpu"}));
    }
  }

  TEST_CASE("each frame has its times and a verdict") {
    struct Case {
      Nanos cpu;
      Nanos gpu;
      uint64_t wait;
      const char* bound;
    };
    for (const Case& each : {Case{9500 * kMicrosecond, 2 * kMs, KYMO_WAIT_FOR_PRESENT, "cpu"},
                             {2 * kMs, 8500 * kMicrosecond, KYMO_WAIT_FOR_GPU, "gpu"},
                             {2 * kMs, 2 * kMs, KYMO_WAIT_FOR_PRESENT, "present"}}) {
      Invented device;
      const Recording recording{frames_with(device, each.cpu, each.gpu, each.wait)};
      const auto number = [&](const std::string& key) {
        return std::stoll(recording.json({"stats", "--frames"}, "/rows/0/" + key));
      };
      CHECK(number(std::string("bound/") + each.bound) == 10);
      CHECK(number("mean_cpu_ns") == each.cpu);
      CHECK(number("mean_gpu_ns") == each.gpu);
      CHECK(number("mean_delay_ns") == 1000);
    }
  }

  TEST_CASE("a slow frame that the GPU bounds names the pass that grew") {
    Invented device;
    device.calibrate(1);
    Nanos start = 10 * kMs;
    for (int frame = 0; frame < 40; ++frame) {
      const Nanos end = start + (frame == 30 ? 70 : 7) * kMs;
      device.builder.frame(0, start);
      const uint64_t submission = device.submit(start);
      device.wait(start + 1000, end, KYMO_WAIT_FOR_GPU);
      device.zone("shadows", end, start, start + 2 * kMs, submission);
      device.zone("bloom", end, start + 2 * kMs, end, submission);
      start = end;
    }
    const std::string path = device.finish(start);
    for (const char* report : {"--frames", "--findings"})
      CHECK(contains(must_succeed(kymo({"stats", path, report})), "On the GPU, 'bloom' took 63.00 ms longer"));
  }

  TEST_CASE("GPU zones stay GPU zones through cuts, exports and imports") {
    Invented device;
    const std::string path = frames_with(device, 2 * kMs, 8 * kMs, KYMO_WAIT_FOR_GPU);
    for (const std::string extension : {"kymo", "json", "csv"}) {
      const std::string cut = device.folder / ("cut." + extension);
      must_succeed(kymo({"export", path, "--from", "20ms", "--to", "60ms", "-o", cut}));
      const auto rows = stats(cut, {"--gpu"});
      CHECK(rows.size() == 1);
      CHECK(rows.at("pass").inclusive == 32 * kMs);
      CHECK(!stats(cut).contains("pass"));
    }
    must_succeed(kymo({"export", path, "-o", device.folder / "all.xml"}));
    must_succeed(run({"xmllint", "--noout", "--schema", KYMO_SCHEMA, device.folder / "all.xml"}));
    const std::string compacted = device.folder / "compacted.kymo";
    must_succeed(kymo({"compact", path, "-o", compacted}));
    CHECK(json_at("/rows/0/bound/gpu", {"stats", "--frames", compacted}) == "10");
    CHECK(contains(must_succeed(kymo({"compare", "--gpu", path, compacted})), "pass"));
  }

  TEST_CASE("PyTorch's kernels and Chrome's device zones are on GPU tracks") {
    const Folder folder;
    const std::string path = folder / "trace.json";
    std::ofstream(path) << R"({"traceEvents":[
      {"ph":"X","cat":"cpu_op","name":"step","pid":9,"tid":9,"ts":0,"dur":100},
      {"ph":"X","cat":"cuda_runtime","name":"cudaLaunchKernel","pid":9,"tid":9,"ts":1,"dur":5},
      {"ph":"s","cat":"ac2g","name":"ac2g","id":1,"pid":9,"tid":9,"ts":1},
      {"ph":"X","cat":"kernel","name":"gemm","pid":0,"tid":7,"ts":10,"dur":80,"args":{"stream":7}},
      {"ph":"f","bp":"e","cat":"ac2g","name":"ac2g","id":1,"pid":0,"tid":7,"ts":10},
      {"ph":"X","cat":"cuda_runtime","name":"cudaDeviceSynchronize","pid":9,"tid":9,"ts":8,"dur":84},
      {"ph":"X","cat":"disabled-by-default-gpu.device","name":"raster","pid":3,"tid":4,"ts":5,"dur":20},
      {"ph":"X","cat":"kernel","name":"syscall","pid":3,"tid":3,"ts":5,"dur":20}]})";
    const auto rows = stats(path, {"--gpu"});
    CHECK(rows.size() == 2);
    CHECK(rows.at("gemm").inclusive == 80 * kMicrosecond);
    CHECK(rows.at("raster").inclusive == 20 * kMicrosecond);
    CHECK(stats(path).contains("syscall"));
    CHECK(contains(must_succeed(kymo({"path", path, "step"})), "gemm"));
  }
}

}  // namespace kymo::test

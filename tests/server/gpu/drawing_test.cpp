// Records programs that draw with Vulkan and OpenGL, on whatever driver the machine has.
#include <doctest/doctest.h>

#include <algorithm>
#include <csignal>

#include "tests/server/gpu/gpu_zones.hpp"
#include "tests/support/x_display.hpp"

namespace kymo::test {
namespace {

constexpr int64_t kDrawnFrames = 20;

struct Drawn {
  explicit Drawn(const Words& program, const Words& options = {"--gpu"}, const Words& variables = {}) {
    Words all = options;
    all.insert(all.end(), {"--sample", "0"});
    outcome = run(launched_to(path, program, all), variables);
    must_succeed(outcome);
  }

  /// How often each GPU zone ran.
  [[nodiscard]] std::map<std::string, int64_t> counts() const {
    std::map<std::string, int64_t> all;
    for (const auto& [name, row] : stats(path, {"--gpu"})) all[name] = row.count;
    return all;
  }
  [[nodiscard]] std::string repairs() const { return json_at("/repairs", {"info", path}); }
  [[nodiscard]] int64_t frames() const { return std::stoll(json_at("/rows/0/count", {"stats", "--frames", path})); }

  Folder folder;
  std::string path = folder / "drawn.kymo";
  Outcome outcome;
};

Words with_options(const std::string& subject, Words options) {
  options.insert(options.begin(), built(subject));
  return options;
}

std::map<std::string, int64_t> each_so_often(int64_t count, const Words& names) {
  std::map<std::string, int64_t> counts;
  for (const std::string& name : names) counts[name] = count;
  return counts;
}

/// Each outermost GPU zone must lie between the begin of a zone `submit` and the end of the `wait` that follows it.
void check_bounds(const Drawn& drawn, const std::string& submit, const std::string& outermost,
                  const std::string& wait) {
  const ZoneLists zones = zones_in(drawn.path);
  const Nanos error = std::stoll(json_at("/gpu_tracks/0/clock_error_ns", {"info", drawn.path}));
  REQUIRE(zones.at(outermost).size() == kDrawnFrames);
  CHECK(error < kMillisecond);
  for (size_t frame = 0; frame < kDrawnFrames; ++frame) {
    if (!submit.empty()) CHECK(zones.at(outermost)[frame].from + error >= zones.at(submit).at(frame).from);
    if (frame != 0) CHECK(zones.at(outermost)[frame].from + error >= zones.at(wait).at(frame - 1).to);
    CHECK(zones.at(outermost)[frame].to - error <= zones.at(wait).at(frame).to);
  }
  // None was moved to fit.
  CHECK(drawn.repairs() == "{}");
}

}  // namespace

TEST_SUITE("gpu_vulkan") {
  TEST_CASE("the layer times submits, command buffers, passes and labels by their names, and changes no pixel") {
    const Drawn drawn({built("kymo-vulkan")});
    CHECK(drawn.outcome.output == must_succeed(run({built("kymo-vulkan")})));
    auto expected = each_so_often(kDrawnFrames, {"submit", "the commands", "light", "heavy"});
    expected["the pass"] = 2 * kDrawnFrames;
    CHECK(drawn.counts() == expected);
    const auto calls = stats(drawn.path);
    CHECK(calls.at("vkCreateGraphicsPipelines").count == 1);
    CHECK(calls.at("vkCreateShaderModule").count == 2);
    check_bounds(drawn, "vkQueueSubmit", "submit", "vkWaitForFences");
    const auto capture = must_open(drawn.path);
    CHECK(series_named(*capture, SeriesKind::counter, "Vulkan device memory").total.count == 4);
  }

  TEST_CASE("zones in the source work however the commands are recorded, and the validation layers find nothing") {
    const Words validated{"VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation", "VK_LOADER_DEBUG=layer",
                          "VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT"};
    for (Words options : std::vector<Words>{
             {}, {"once"}, {"secondary"}, {"overlapped", "secondary"}, {"threads"}, {"features", "once"}, {"old"}}) {
      const auto doublings = std::ranges::count(options, "overlapped") + std::ranges::count(options, "threads");
      CAPTURE(options.empty() ? "" : options[0]);
      options.insert(options.end(), {"frames=5", "size=64"});
      // With --gpu, Kymo's layer comes first, so that the validation layers see its calls too.
      const Drawn drawn(with_options("kymo-vulkan-zones", options), {"--gpu"}, validated);
      CHECK(contains(drawn.outcome.errors, "Insert instance layer \"VK_LAYER_KHRONOS_validation"));
      CHECK(drawn.outcome.output == must_succeed(run(with_options("kymo-vulkan", options))));
      const auto counts = drawn.counts();
      for (const char* name : {"scene", "draw 1", "draw 4"}) CHECK(counts.at(name) == 5 << doublings);
      CHECK(drawn.repairs() == "{}");
    }
  }

  TEST_CASE("the set-up is enough without --gpu") {
    const Drawn drawn({built("kymo-vulkan-zones"), "once", "size=64"}, {});
    CHECK(drawn.counts().at("draw 4") == kDrawnFrames);
  }

  TEST_CASE("a faulty device is counted, and its work is unknown and not zero") {
    const auto with_fault = [](const std::string& fault) {
      return Words{"FAULT=" + fault, "VK_ADD_LAYER_PATH=" + built("faulty-layer"),
                   "VK_INSTANCE_LAYERS=VK_LAYER_KYMO_faulty"};
    };
    const Words program{built("kymo-vulkan"), "size=64"};
    for (const auto& [fault, repair] :
         {std::pair{"untimed", R"({"gpu_no_timestamps":20})"}, {"full", R"({"gpu_queries_full":20})"}}) {
      const Drawn drawn(program, {"--gpu"}, with_fault(fault));
      CHECK(drawn.outcome.output == must_succeed(run(program)));
      CHECK(drawn.repairs() == std::string(repair));
      CHECK(drawn.counts() == each_so_often(kDrawnFrames, {"[not timed]"}));
    }
    const Drawn lost(program, {"--gpu"}, with_fault("lost"));
    CHECK(lost.repairs() == R"({"gpu_lost":1})");
    CHECK(lost.counts().at("heavy") == 9);
    CHECK(contains(lost.outcome.errors, "device was lost"));
    CHECK(Drawn(program, {"--gpu"}, with_fault("uncalibrated")).counts().at("heavy") == kDrawnFrames);
  }
}

TEST_SUITE("gpu_opengl") {
  TEST_CASE("the hooks find frames and debug groups through dlopen, and change no pixel, error, query or binding") {
    for (const Words& options : std::vector<Words>{{}, {"embedded"}}) {
      const Drawn drawn(with_options("kymo-egl", options));
      CHECK(drawn.outcome.output == must_succeed(run(with_options("kymo-egl", options))));
      CHECK(contains(drawn.outcome.output, "errors 500 0, passed 1"));
      CHECK(drawn.counts() == each_so_often(kDrawnFrames, {"frame", "light", "heavy"}));
      CHECK(drawn.frames() == kDrawnFrames);
      const auto calls = stats(drawn.path);
      CHECK(calls.at("glCompileShader").count == 2);
      CHECK(calls.at("glLinkProgram").count == 1);
      CHECK(calls.at("glReadPixels").count == 1);
      CHECK(calls.at("eglSwapBuffers").count == kDrawnFrames);
      check_bounds(drawn, "", "frame", "glFinish");
    }
  }

  TEST_CASE("zones in the source work with several contexts and threads, with --gpu and without") {
    for (const std::string option : {"threads", "contexts"}) {
      for (const Words& recording : std::vector<Words>{{}, {"--gpu"}}) {
        const Drawn drawn({built("kymo-egl-zones"), option, "size=64"}, recording);
        const auto counts = drawn.counts();
        for (const char* name : {"scene", "draw 1", "draw 4"}) CHECK(counts.at(name) == 2 * kDrawnFrames);
        const std::string tracks = json_at("/gpu_tracks", {"info", drawn.path});
        for (const char* name : {"\"OpenGL\"", "\"OpenGL 2\""}) CHECK(contains(tracks, name));
        CHECK(contains(drawn.outcome.output, "errors 500 0, passed 1"));
        CHECK(drawn.repairs() == "{}");
      }
    }
  }

  TEST_CASE("commands that are never swapped have zones too") {
    const Drawn drawn({built("kymo-egl"), "unswapped", "size=64"});
    CHECK(drawn.counts() == each_so_often(kDrawnFrames, {"commands", "light", "heavy"}));
  }

  TEST_CASE("a repeated set-up does no harm, and a missing one is reported") {
    CHECK(Drawn({built("kymo-egl-zones"), "repeated", "size=64"}, {}).counts().at("scene") == kDrawnFrames);
    CHECK(Drawn({built("kymo-egl-zones"), "unprepared", "size=64"}, {}).repairs() == R"({"gpu_not_timed":1})");
  }

  TEST_CASE("a thread that sleeps is not bound by the CPU") {
    const Drawn drawn({built("kymo-egl"), "sleepy", "size=16"});
    CHECK(std::stoi(json_at("/rows/0/bound/blocked", {"stats", "--frames", drawn.path})) > kDrawnFrames / 2);
  }

  TEST_CASE("--gpu says when a program draws nothing") {
    CHECK(contains(Drawn({"true"}).outcome.errors, "drew nothing"));
    CHECK(!contains(Drawn({built("kymo-egl"), "frames=1"}).outcome.errors, "drew nothing"));
  }
}

TEST_SUITE("gpu_work") {
  TEST_CASE("a pass with four times the work takes about four times as long") {
    for (const std::string subject : {"kymo-vulkan-zones", "kymo-egl-zones"}) {
      const Drawn drawn({built(subject), "steps=100"});
      const auto rows = stats(drawn.path, {"--gpu"});
      for (const auto& [heavy, light] : {std::pair{"heavy", "light"}, {"draw 4", "draw 1"}}) {
        const double ratio = static_cast<double>(rows.at(heavy).min) / static_cast<double>(rows.at(light).min);
        CHECK(ratio > 3);
        CHECK(ratio < 5);
      }
    }
  }
}

TEST_SUITE("gpu_programs") {
  TEST_CASE("vkcube and glmark2 have a frame for each picture") {
    const XDisplay display;
    const Drawn cube({"vkcube", "--c", "30"}, {"--gpu"}, {display.variable()});
    CHECK(cube.frames() == 30);
    const Words validated{"vkcube", "--validate", "--c", "3"};
    CHECK(Drawn(validated, {"--gpu"}, {display.variable()}).outcome.output ==
          must_succeed(run(validated, {display.variable()})));
    CHECK(cube.counts().at("render pass 500x500") == 30);
    CHECK(stats(cube.path).at("vkAcquireNextImageKHR").count == 30);

    const Drawn mark({"glmark2", "-s", "160x120", "-b", "build:nframes=25", "-b", "texture:nframes=15"}, {"--gpu"},
                     {display.variable()});
    CHECK(mark.frames() == 40);
    CHECK(mark.counts().at("frame") == 40);
  }

  TEST_CASE("glxgears has as many frames as it counts itself") {
    const XDisplay display;
    const Folder folder;
    const std::string path = folder / "gears.kymo";
    Child recorder(launched_to(path, {"glxgears"}, {"--gpu", "--sample", "0"}), {display.variable()});
    std::string line;
    while (!contains(line, " frames in ")) line = recorder.read_line();
    recorder.signal(SIGINT);
    recorder.wait();
    // It counts until a frame begins 5 s after the first, which it times by the clock of the day.
    const std::vector<Range> swaps = zones_in(path).at("glXSwapBuffers");
    const size_t counted = std::stoul(line);
    REQUIRE(swaps.size() >= counted);
    const Nanos first = std::stoll(json_at("/rows/0/count", {"stats", "--frames", path}));
    CHECK(swaps.size() - first <= 1);
    constexpr Nanos kSlack = 2 * kMillisecond;
    CHECK(swaps[counted - 1].from > swaps[0].from + 4 * kSecond);
    CHECK(swaps[counted - 3].to < swaps[0].from + 5 * kSecond + kSlack);
  }

  TEST_CASE("the example's slow pass and its hitch are found") {
    const XDisplay display;
    const Drawn scene({built("kymo-scene"), "105"}, {"--gpu"}, {display.variable()});
    const auto passes = stats(scene.path, {"--gpu"});
    for (const char* other : {"sky", "stars", "hills"}) CHECK(passes.at("fog").min > 2 * passes.at(other).min);
    CHECK(contains(must_succeed(kymo({"stats", scene.path, "--findings"})), "Of the GPU's time, 'fog' has"));
    CHECK(zones_in(scene.path).at("glLinkProgram").back().from > zones_in(scene.path).at("render").at(98).to);
  }

  TEST_CASE("the viewer's own drawing has zones") {
    const Drawn first({built("kymo-egl"), "size=64"});
    const XDisplay display;
    const Drawn viewer({built("kymo-viewer"), first.path}, {"--gpu", "--duration", "4s"}, {display.variable()});
    CHECK(viewer.counts().contains("window"));
    CHECK(viewer.counts().contains("timeline"));
  }
}

}  // namespace kymo::test

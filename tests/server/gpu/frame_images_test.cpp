// Records programs with --frame-images, and looks at the pictures of their frames.
#include "client/analysis/zones/frame_images.hpp"

#include <doctest/doctest.h>
#include <unistd.h>

#include "tests/server/gpu/quarters.hpp"
#include "tests/support/queries.hpp"
#include "tests/support/x_display.hpp"

namespace kymo::test {
namespace {

constexpr std::string_view kNoPicture = "--frame-images left frames without a picture: ";

struct Pictured {
  Pictured(const XDisplay& display, const Words& program, Words variables = {},
           const std::string& option = "--frame-images") {
    variables.push_back(display.variable());
    outcome = run(launched_to(folder / "run.kymo", program, {option, "--sample", "0"}), variables);
    must_succeed(outcome);
    const std::shared_ptr<Capture> capture = must_open(folder / "run.kymo");
    const auto snapshot = capture->snapshot();
    Reader reader(*capture);
    for (const auto& series : snapshot->series) {
      if (series->kind == SeriesKind::images) stored += series->total.count;
      for (const Point& point : points_in(reader, *series, {}, 1000)) {
        if (series->kind == SeriesKind::messages) messages.emplace_back(point.text);
      }
    }
    const auto frames = std::ranges::find(snapshot->series, SeriesKind::frames, &Series::kind);
    REQUIRE(frames != snapshot->series.end());
    const std::vector<Point> boundaries = points_in(reader, **frames, {}, 1000);
    for (size_t index = 0; index + 1 < boundaries.size(); ++index) {
      const Frame frame = frame_at(reader, **frames, boundaries[index].time).value();
      images.push_back(image_of_frame(reader, *snapshot, **frames, frame));
    }
    // GLFW swaps once as it opens a window for OpenGL.
    if (program[0] == built("kymo-quarters") && program[1] != "vulkan") {
      stored -= images.at(0) != nullptr ? 1 : 0;
      images.erase(images.begin());
    }
  }

  Folder folder;
  Outcome outcome;
  std::vector<std::shared_ptr<const FrameImage>> images;  // one for each frame of the first window, or null
  uint64_t stored = 0;
  Words messages;
};

Words quarters_with(Words options) {
  options.insert(options.begin(), built("kymo-quarters"));
  return options;
}

/// The greatest difference from the frame's colours, in the middles of the quarters.
int error_in_quarters(const FrameImage& image, int frame) {
  int greatest = 0;
  for (int quarter = 0; quarter < 4; ++quarter) {
    const size_t column = image.width * (quarter % 2 * 2 + 1) / 4;
    const size_t row = image.height * (quarter / 2 * 2 + 1) / 4;
    for (size_t channel = 0; channel < 3; ++channel) {
      const int found = image.rgba[4 * (row * image.width + column) + channel];
      greatest = std::max(greatest, std::abs(found - quarter_color(frame, quarter)[channel]));
    }
  }
  return greatest;
}

/// The picture of `resizing_frame` is of a window whose size changed while it was drawn.
void check_quarters(const Pictured& pictured, int resizing_frame = -1) {
  // The codec keeps five bits of red and of blue.
  constexpr int kCodecError = 6;
  CHECK(pictured.messages == Words{});
  CHECK(pictured.stored == kQuarterFrames);
  REQUIRE(pictured.images.size() == kQuarterFrames);
  for (int frame = 0; frame < kQuarterFrames; ++frame) {
    CAPTURE(frame);
    REQUIRE(pictured.images[frame] != nullptr);
    if (frame == resizing_frame) continue;
    const FrameImage& image = *pictured.images[frame];
    CHECK(error_in_quarters(image, frame) <= kCodecError);
    CHECK(static_cast<double>(image.width) / image.height ==
          doctest::Approx(frame < kFirstResizedFrame ? 2.0 : 0.5).epsilon(0.03));
  }
}

}  // namespace

TEST_SUITE("gpu_images") {
  TEST_CASE("each OpenGL frame has its own picture, and the program's state and errors stay as they were") {
    const XDisplay display;
    for (const Words& options : std::vector<Words>{{"glx"},
                                                   {"glx", "srgb"},
                                                   {"glx", "multisampled"},
                                                   {"glx", "srgb", "multisampled"},
                                                   {"egl"},
                                                   {"egl", "srgb"},
                                                   {"embedded"},
                                                   {"embedded", "srgb"},
                                                   {"embedded", "multisampled"},
                                                   {"embedded", "srgb", "multisampled"}}) {
      INFO(options.front(), " ", options.back(), " ", options.size());
      const Pictured pictured(display, quarters_with(options));
      check_quarters(pictured, kFirstResizedFrame - 1);
      CHECK(contains(pictured.outcome.output, "errors 500 0"));
      CHECK(pictured.outcome.output == must_succeed(run(quarters_with(options), {display.variable()})));
    }
  }

  TEST_CASE("each Vulkan frame has its own picture, and the validation layers find nothing") {
    const XDisplay display;
    const Words validated{"VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation", "VK_LOADER_DEBUG=layer",
                          "VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT"};
    for (const std::string format : {"plain", "srgb"}) {
      CAPTURE(format);
      const Pictured pictured(display, quarters_with({"vulkan", format}), validated);
      check_quarters(pictured);
      CHECK(contains(pictured.outcome.errors, "Insert instance layer \"VK_LAYER_KHRONOS_validation"));
      CHECK(pictured.outcome.output == "");
    }
  }

  TEST_CASE("--gpu alone takes no picture") {
    const XDisplay display;
    for (const std::string api : {"glx", "vulkan"}) {
      const Pictured pictured(display, quarters_with({api}), {}, "--gpu");
      CHECK(pictured.images.size() == kQuarterFrames);
      CHECK(pictured.stored == 0);
      CHECK(pictured.messages == Words{});
    }
  }

  TEST_CASE("a picture that cannot be taken is explained once, and the program runs on") {
    const XDisplay display;
    const auto with_fault = [&](const std::string& fault) {
      return Pictured(
          display, quarters_with({"vulkan"}),
          {"FAULT=" + fault, "VK_ADD_LAYER_PATH=" + built("faulty-layer"), "VK_INSTANCE_LAYERS=VK_LAYER_KYMO_faulty"});
    };
    const auto check_reason = [](const Pictured& pictured, const std::string& reason) {
      CHECK(pictured.images.size() == kQuarterFrames);
      CHECK(pictured.messages == Words{std::string(kNoPicture) + reason});
      return pictured.stored;
    };
    CHECK(check_reason(with_fault("uncopyable"), "the surface does not allow its images to be copied") == 0);
    CHECK(check_reason(with_fault("imageless"), "the Vulkan driver refused the memory or the commands for them") == 0);
    // The first swapchain has one frame more than there are buffers.
    CHECK(check_reason(with_fault("behind"), "the GPU was too many frames behind, and Kymo does not wait for it") ==
          kQuarterFrames - 1);
    const Pictured old(display, {"glmark2", "-s", "160x120", "-b", "build:nframes=" + std::to_string(kQuarterFrames)},
                       {"MESA_GL_VERSION_OVERRIDE=2.1"});
    CHECK(check_reason(old, "the context is older than OpenGL 3.2 or OpenGL ES 3.0") == 0);
    CHECK(check_reason(Pictured(display, quarters_with({"pair"})),
                       "the program draws to several windows, and only one of them gets pictures") != 0);
  }

  TEST_CASE("the pictures that are on their way at exit are counted, and not again by a forked child") {
    const XDisplay display;
    const Pictured pictured(
        display, quarters_with({"vulkan", "abrupt"}),
        {"FAULT=behind", "VK_ADD_LAYER_PATH=" + built("faulty-layer"), "VK_INSTANCE_LAYERS=VK_LAYER_KYMO_faulty"});
    // None of the second swapchain's pictures arrives.
    CHECK(pictured.stored == kFirstResizedFrame - 1);
    REQUIRE(pictured.messages.size() == 2);
    CHECK(pictured.messages[1] == std::string(kNoPicture) + std::to_string(kQuarterFrames - kFirstResizedFrame) +
                                      " were still on the GPU when the program ended, or destroyed its context");
  }

  TEST_CASE("vkcube has a picture of each frame") {
    const XDisplay display;
    const Pictured cube(display, {"vkcube", "--c", "10"});
    CHECK(cube.images.size() == 10);
    CHECK(std::ranges::count(cube.images, nullptr) == 0);
  }

  TEST_CASE("--frame-images needs a program to launch") {
    const Folder folder;
    const Outcome outcome =
        kymo({"record", "-o", folder / "run.kymo", "--frame-images", "--pid", std::to_string(getpid())});
    CHECK(contains(outcome.errors, "--frame-images needs -- PROGRAM"));
  }
}

}  // namespace kymo::test

// `kymo render`, with no display. Other programs read its vector files back.
#include <doctest/doctest.h>

#include <random>

#include "client/viewer/paint/typesetter.hpp"
#include "client/viewer/timeline/display/palette.hpp"
#include "tests/support/examples.hpp"
#include "tests/support/observation_builder.hpp"
#include "tests/support/pixels.hpp"
#include "tests/support/queries.hpp"
#include "tests/support/stream_builder.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("pictures");

namespace {

constexpr const char* kAwkwardName = "a<b>&amp; \"]]> 物理 \x01\xff";

struct PrintFixture {
  /// In each thread, the first second is red and the next blue.
  void write_halves(uint32_t threads = 1) const {
    StreamBuilder builder(threads);
    for (uint32_t thread = 0; thread < threads; ++thread) {
      for (const auto& [name, begin, color] : {std::tuple{"left", 0, 0xff0000}, {kAwkwardName, 1, 0x0000ff}}) {
        builder.begin(thread, name, begin * kSecond);
        builder.color(thread, color, begin * kSecond);
        builder.end(thread, (begin + 1) * kSecond);
      }
    }
    for (int step = 0; step < 200; ++step) builder.counter(threads - 1, "wave", step * step % 37, 2 * kSecond);
    builder.finish(2 * kSecond);
    write_file(folder / "capture", as_text(builder.bytes()));
  }

  [[nodiscard]] Outcome attempt(const std::string& name, Words options) const {
    options.insert(options.begin(), {"render", folder / "capture", "-o", folder / name});
    return test::kymo(options);
  }

  std::string render(const std::string& name, const Words& options = {}) const {
    must_succeed(attempt(name, options));
    return read_file(folder / name);
  }

  Folder folder;
};

}  // namespace

TEST_CASE_FIXTURE(PrintFixture, "a PNG shows the range, at any size") {
  write_halves();
  const Pixels pixels = Pixels::from_png(render("out.png", {"--size", "800x200", "--from", "0.5s"}));
  CHECK(std::pair(pixels.width, pixels.height()) == std::pair(800, 200));
  CHECK(pixels.count(0xff0000) > 3000);
  CHECK(pixels.count(0x0000ff) / pixels.count(0xff0000) == doctest::Approx(2).epsilon(0.1));
  CHECK(Pixels::from_png(render("least.PNG", {"--size", "64x64"})).count(0xff0000) > 100);

  // A picture of this size is painted in bands.
  write_halves(18);
  const Pixels wide = Pixels::from_png(render("wide.png", {"--size", "32767x700"}));
  CHECK(wide.count(0xff0000) == doctest::Approx(18 * 19 * 0.49 * (32'767 - 150)).epsilon(0.005));
}

TEST_CASE_FIXTURE(PrintFixture, "--xray draws each stretch in its core's colour") {
  save_walk(folder / "capture");
  const Words second{"--size", "800x300", "--from", "1100ms", "--to", "1800ms"};
  CHECK(Pixels::from_png(render("plain.png", second)).count(color_of_core(1)) == 0);
  Words options = second;
  options.emplace_back("--xray");
  const Pixels xray = Pixels::from_png(render("xray.png", options));
  CHECK(xray.count(color_of_core(1)) > 10'000);
  // The other cores' colours appear only in the legend.
  for (const uint32_t core : {0U, 2U, 3U})
    CHECK((xray.count(color_of_core(core)) > 0 && xray.count(color_of_core(core)) < 1500));
}

TEST_CASE_FIXTURE(PrintFixture, "SVG and PDF show what the PNG shows, and names stay text") {
  write_halves(3);
  const Words options{"--size", "800x320", "--function", "left", "--light"};
  const Pixels png = Pixels::from_png(render("out.png", options));
  CHECK(contains(render("out.svg", options), ">a&lt;b&gt;&amp;amp; &quot;]]&gt; 物理 \\x01\\xff</text>"));
  CHECK(difference(png, Pixels::from_png(must_succeed(run({"rsvg-convert", folder / "out.svg"}))), 40, 7) < 0.01);
  render("out.pdf", options);
  CHECK(difference(png, Pixels::from_png(must_succeed(run({"pdftoppm", "-r", "96", "-png", folder / "out.pdf"}))), 40,
                   7) < 0.03);
  CHECK(contains(must_succeed(run({"pdftotext", folder / "out.pdf", "-"})), "物理"));
  CHECK(difference(png, Pixels::from_png(render("other.png", {"--size", "800x320", "--light"})), 40, 7) > 0.1);
}

TEST_CASE_FIXTURE(PrintFixture, "pages divide the time, and take the tracks that do not fit") {
  write_halves(7);
  CHECK(contains(attempt("cut.png", {"--size", "600x150"}).errors, "--all-tracks"));
  render("half.png", {"--size", "600x400", "--pages", "2"});
  CHECK(Pixels::from_png(read_file(folder / "half-1.png")).count(0x0000ff) == 0);
  CHECK(Pixels::from_png(read_file(folder / "half-2.png")).count(0x0000ff) > 30'000);

  render("all.pdf", {"--size", "600x150", "--pages", "2", "--all-tracks", "--filter", "thread"});
  const auto page = [&](const char* number) {
    return must_succeed(run({"pdftotext", "-f", number, "-l", number, folder / "all.pdf", "-"}));
  };
  CHECK(contains(page("2"), "thread 3"));
  CHECK_FALSE(contains(page("3"), "thread 4"));
  CHECK(contains(page("6"), "thread 6"));
  CHECK(contains(page("6"), "page 6 of 6"));
}

TEST_CASE_FIXTURE(PrintFixture, "a vector file of two million zones, with every pixel different, is under 3 MB") {
  std::mt19937 random(1);
  constexpr uint32_t kThreads = 4;
  StreamBuilder builder(kThreads);
  for (uint32_t thread = 0; thread < kThreads; ++thread) {
    for (Nanos time = 0; time < 4'000'000; time += 100) {
      // The names and colours change about once a column.
      std::mt19937 column(static_cast<uint32_t>(time / 2200) * kThreads + thread);
      for (int depth = 0; depth < 13; ++depth) {
        builder.begin(thread, "zone " + std::to_string(column() % 100), time);
        if (thread == 0 && depth < 3) builder.color(thread, 1 + static_cast<int64_t>(column() % 0xffffff), time);
      }
      const auto length = static_cast<Nanos>(column() % 100);
      for (int depth = 0; depth < 13; ++depth) builder.end(thread, time + length);
    }
  }
  builder.finish(4'000'000);
  write_file(folder / "capture", as_text(builder.bytes()));
  for (const char* name : {"out.svg", "out.pdf"}) {
    const size_t size = render(name).size();
    CHECK((size > 100'000 && size < 3'000'000));
  }
}

TEST_CASE_FIXTURE(PrintFixture, "what is wrong with a request is named, and an earlier picture stays") {
  write_halves();
  write_file(folder / "out.png", "earlier");
  write_file(folder / "cut.json", "{\"tracks\": {");
  for (const auto& [options, status, cause] : {std::tuple<Words, int, const char*>{{"--pages", "0"}, 2, "pages"},
                                               {{"--size", "40000x100"}, 2, "32767"},
                                               {{"--scale", "nan"}, 2, "scale"},
                                               {{"--bin", "2s"}, 2, "1us to 1s"},
                                               {{"--filter", "("}, 2, "regular expression"},
                                               {{"--function", "absent"}, 1, "no zone is named"},
                                               {{"--view", "absent"}, 1, "no views"},
                                               {{"--template", "absent"}, 1, "no template"},
                                               {{"--template", folder / "cut.json"}, 1, "not a template"}}) {
    const Outcome outcome = attempt("out.png", options);
    CHECK(outcome.status == status);
    CHECK_MESSAGE(contains(outcome.errors, cause), outcome.errors);
  }
  CHECK(contains(attempt("out.jpg", {}).errors, ".png, .svg or .pdf"));
  CHECK(read_file(folder / "out.png") == "earlier");
  CHECK_FALSE(read_file(folder / "cut.json").empty());
}

TEST_CASE("text is shaped, and shortened between whole letters") {
  Typesetter typesetter(1, true);
  const float apart = typesetter.width_of("س", Font::regular);
  CHECK(typesetter.width_of("سسسس", Font::regular) < 3.6F * apart);

  std::string accented;
  for (int letter = 0; letter < 20; ++letter) accented += "e\u0301";
  for (int width = 30; width < 100; width += 7) {
    const std::string shortened = typesetter.shorten(accented, Font::small, static_cast<float>(width));
    CHECK(shortened.ends_with("\u0301…"));
    CHECK(typesetter.width_of(shortened, Font::small) <= static_cast<float>(width));
  }
}

TEST_CASE("a report shows the slowest frame, why it was slow, and what is around a bookmark") {
  const Folder folder;
  const std::shared_ptr<Capture> capture = must_open(save(frames_example({.hitch = 4}), folder / "frames.kymo"));
  const Annotations marks{.bookmarks = {{capture->snapshot()->begin + kMillisecond, "look <here>", 0xff0000}}};
  REQUIRE(save_capture(*capture, capture->snapshot()->bytes, marks, folder / "marked.kymo").ok());
  CHECK(contains(test::kymo({"info", folder / "marked.kymo"}).output, "'look <here>'"));
  const std::string report = test::kymo({"export", folder / "marked.kymo", "-o", "-", "--format", "html"}).output;
  for (const char* part : {"Around look &lt;here&gt;", "The slowest frame, #4", "1 frame is over", "Self time"})
    CHECK_MESSAGE(contains(report, part), part);
  size_t pictures = 0;
  for (size_t offset = 0; (offset = report.find("<picture>", offset + 1)) != std::string::npos;) ++pictures;
  CHECK(pictures == 3);
}

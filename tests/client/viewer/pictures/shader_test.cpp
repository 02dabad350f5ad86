// Compares the shaders' pictures with those of the printing code, which draws the same strips and shares no code.
#include <doctest/doctest.h>
#include <glad/gl.h>

#include <bit>
#include <random>

#include "client/viewer/print/page.hpp"
#include "client/viewer/render/strip_renderer.hpp"
#include "client/viewer/timeline/display/palette.hpp"
#include "tests/support/namespaces.hpp"
#include "tests/support/offscreen.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("pictures");

namespace {

constexpr int kPlotWidth = 700;
constexpr int kPlotHeight = 200;
constexpr Area kPlot{0, 0, kPlotWidth, kPlotHeight};

uint32_t bits_of(float share) {
  return std::bit_cast<uint32_t>(share);
}

Texel random_texel(StripKind kind, bool shows_matches, std::mt19937& random) {
  const auto below = [&](uint32_t bound) { return static_cast<uint32_t>(random() % bound); };
  const auto sometimes = [&](uint32_t flag) { return below(4) == 0 ? flag : 0; };
  const float share = below(6) == 0 ? -1 : static_cast<float>(below(100)) / 100;
  const uint32_t flags = (Texel::kFilled ^ sometimes(Texel::kFilled)) | (shows_matches ? sometimes(Texel::kMatch) : 0);
  switch (kind) {
    case StripKind::zones:
      if (below(4) == 0) return {below(1U << 24U) | 255U << 24U, flags | Texel::kOwnColor};
      return {below(kPaletteSize) | below(256) << 24U, flags | below(3) | sometimes(Texel::kAlert)};
    case StripKind::chart: return {bits_of(share * static_cast<float>(below(3)) / 2), bits_of(share)};
    case StripKind::frames:
      return {bits_of(std::abs(share)), flags | sometimes(Texel::kAlert) | sometimes(Texel::kGap)};
    case StripKind::ticks: return {sometimes(0x33cc66), flags};
    case StripKind::states: return {below(3), flags};
    case StripKind::notes:
      return below(3) == 0 ? Texel{below(40), 0} : Texel{0, std::array{0U, Texel::kGap, Texel::kOverhead}[below(3)]};
    default: return {bits_of(share), flags};
  }
}

/// A display list of five strips of `kind`. Each has random runs of equal texels, with edges between them.
DisplayList random_list(StripKind kind, bool shows_matches, uint32_t seed) {
  std::mt19937 random(seed);
  DisplayList list{.width = kPlotWidth, .bottom = kPlotHeight, .shows_matches = shows_matches};
  for (int top = 0; top < kPlotHeight; top += 40) {
    for (std::span<Texel> rest = list.add_strip({top, 39, kind, 0xe070c0}); !rest.empty();) {
      const std::span<Texel> run = rest.first(std::min<size_t>(rest.size(), 2 + random() % 60));
      std::fill(run.begin(), run.end(), random_texel(kind, shows_matches, random));
      if (kind == StripKind::zones || kind == StripKind::frames) {
        run.front().second |= Texel::kBegins;
        run.back().second |= Texel::kEnds;
      }
      rest = rest.subspan(run.size());
    }
  }
  return list;
}

struct ShaderFixture {
  Pixels by_shader(const DisplayList& list, const Style& style, std::optional<NameId> highlight = std::nullopt) const {
    const Theme& theme = style.theme;
    const auto channel = [&](unsigned shift) { return static_cast<float>(theme.background >> shift & 0xffU) / 255; };
    glDisable(GL_SCISSOR_TEST);
    glClearColor(channel(16), channel(8), channel(0), 1);
    glClear(GL_COLOR_BUFFER_BIT);
    renderer->draw(list, {kPlotWidth, kPlotHeight, 0, 0},
                   {style.scale, theme.muted, theme.accent, theme.warning, theme.danger, highlight});
    return target.read();
  }

  static Pixels on_paper(const DisplayList& list, const Style& style, std::optional<NameId> highlight = std::nullopt) {
    const std::unique_ptr<Page> page = make_png_page(style, kPlotWidth, kPlotHeight);
    page->add([&] { page->strips(list, kPlot, highlight); });
    return Pixels::from_png(*page->finish());
  }

  Offscreen target{kPlotWidth, kPlotHeight};
  std::unique_ptr<StripRenderer> renderer = std::move(*StripRenderer::create());
};

/// How much two pictures differ after blurring. The blur spans a stripe's period, since stripes slant only on the
/// screen. Edges may round to other rows.
double picture_difference(const Pixels& one, const Pixels& other, const Style& style) {
  return difference(one, other, 26, static_cast<int>(style(7)));
}

}  // namespace

TEST_CASE_FIXTURE(ShaderFixture, "every kind of strip looks the same from the shader and on paper") {
  for (const Style& style : {Style{kDarkTheme, 1}, Style{kLightTheme, 2}}) {
    for (int kind = 0; kind <= static_cast<int>(StripKind::notes); ++kind) {
      for (const bool shows_matches : {false, true}) {
        INFO("kind ", kind, ", scale ", style.scale, ", matches ", shows_matches);
        const DisplayList list = random_list(static_cast<StripKind>(kind), shows_matches, 1);
        const Pixels picture = by_shader(list, style);
        CHECK(picture_difference(picture, on_paper(list, style), style) < 0.025);
        CHECK(picture_difference(picture, on_paper(random_list(static_cast<StripKind>(kind), shows_matches, 2), style),
                                 style) > 0.15);
      }
    }
  }
}

TEST_CASE_FIXTURE(ShaderFixture, "a highlight fades the other names") {
  const DisplayList list = random_list(StripKind::zones, false, 3);
  const Pixels picture = by_shader(list, {}, 1);
  CHECK(picture_difference(picture, on_paper(list, {}, 1), {}) < 0.025);
  CHECK(picture_difference(picture, on_paper(list, {}, 2), {}) > 0.15);
}

TEST_CASE_FIXTURE(ShaderFixture, "single columns have exactly their colours, and a list is clipped") {
  DisplayList list{.width = kPlotWidth, .top = 10, .bottom = 50, .shows_matches = true};
  const uint32_t lone = Texel::kFilled | Texel::kBegins | Texel::kEnds;
  list.add_strip({0, 20, StripKind::zones})[5] = {0, lone | Texel::kMatch};
  list.add_strip({20, 20, StripKind::states})[6] = {static_cast<uint32_t>(FunctionState::several), Texel::kFilled};
  list.add_strip({40, 20, StripKind::heat})[7] = {bits_of(1), Texel::kFilled | Texel::kMatch};
  const Pixels picture = by_shader(list, {});
  CHECK(picture.at(5, 15) == kMatchColor);
  CHECK(picture.at(6, 35) == kDarkTheme.accent);
  CHECK(picture.count(kMatchColor) == 20);
  CHECK(picture.count(kDarkTheme.background) == kPlotWidth * kPlotHeight - 20 - 16);
}

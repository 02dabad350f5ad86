#include "client/ui/timeline_painter.hpp"

#include "client/ui/icons.hpp"
#include "client/ui/marks_painter.hpp"
#include "client/ui/widgets.hpp"

namespace kymo {
namespace {

/// Where a qualified name does not fit, its last part says more than its first.
std::string_view name_for(const Area& area, std::string_view name) {
  const size_t colons = name.substr(0, name.find_first_of("( ")).rfind("::");
  return colons != std::string_view::npos && colons + 2 < name.size() && width_of(name) > area.width()
             ? name.substr(colons + 2)
             : name;
}

class Painter {
 public:
  Painter(const Look& look, const Scene& scene, const TimelineAreas& areas)
      : look_(look), theme_(look.theme), scene_(scene), areas_(areas), row_(static_cast<float>(scene.metrics.line)) {}

  void backdrop() const {
    const Area& all = areas_.all;
    const Area& plot = areas_.plot;
    // The window fills this itself, before it puts the scale field there.
    if (areas_.values.width() == 0) fill({all.left, all.top, all.right, plot.top}, ink(theme_.panel));
    fill({all.left, plot.top, plot.left, all.bottom}, ink(theme_.panel));
    fill({all.left, plot.top - 1, all.right, plot.top}, ink(theme_.line));
    fill({plot.left - 1, all.top, plot.left, all.bottom}, ink(theme_.line));
    const Clip clip({all.left, plot.top, all.right, plot.bottom});
    for (const Tick& tick : scene_.list.ticks) {
      const float x = at(plot.left, tick.x);
      if (!tick.label.empty() && tick.x >= 0) fill({x, plot.top, x + 1, plot.bottom}, ink(theme_.grid));
    }
    for (const TrackHeader& header : scene_.list.headers) {
      const float bottom = at(plot.top, header.top + header.height);
      if (header.id.kind == TrackKind::process)
        fill({all.left, at(plot.top, header.top), all.right, bottom}, ink(theme_.raised));
      fill({all.left, bottom - 1, all.right, bottom}, ink(theme_.line));
    }
  }

  void ruler() const {
    const Area& ruler = areas_.ruler;
    const WithFont font(look_.fonts.small);
    const float lane = ruler.bottom - look_(25);
    if (areas_.values.width() == 0) draw_text(areas_.scale_field, scene_.span_label, theme_.muted);
    draw_text({areas_.values.left, lane, areas_.values.right - look_(10), ruler.bottom},
              scene_.caret_label.empty() ? "last in view" : "at the caret", theme_.muted, Side::right);
    const Clip clip(ruler);
    for (const Tick& tick : scene_.list.ticks) {
      const float x = at(ruler.left, tick.x);
      fill({x, ruler.bottom - look_(tick.label.empty() ? 5 : 20), x + 1, ruler.bottom}, ink(theme_.muted, 0.5F));
      const float left = x + look_(5);
      const float right = left + width_of(tick.label);
      const Area flag = caret_flag();
      if (left < ruler.left || right > ruler.right || (scene_.caret_x && left < flag.right && right > flag.left))
        continue;
      draw_text({left, lane, ruler.right, ruler.bottom - look_(2)}, tick.label, theme_.muted);
    }
  }

  void names() const {
    const Clip clip({areas_.all.left, areas_.plot.top, areas_.all.right, areas_.plot.bottom});
    for (const TrackHeader& header : scene_.list.headers) {
      // A tall track's name stays in view.
      const float bottom = at(areas_.plot.top, header.top + header.height - scene_.metrics.padding);
      const float top = std::min(at(areas_.plot.top, std::max(header.top, 0) + scene_.metrics.padding), bottom - row_);
      const bool is_process = header.id.kind == TrackKind::process;
      const Area line{areas_.names.left + look_(26), top, is_process ? areas_.all.right : areas_.names.right - look_(4),
                      top + row_};
      if (header.can_collapse) {
        draw_text({areas_.names.left + look_(6), top, line.left, line.bottom},
                  header.collapsed ? icon::kCollapsed : icon::kExpanded, theme_.muted, Side::middle);
      }
      {
        const WithFont font(is_process || header.id.kind == TrackKind::thread ? look_.fonts.strong
                                                                              : look_.fonts.regular);
        draw_text(line, header.title, theme_.text);
      }
      const WithFont font(look_.fonts.small);
      if (top + 2 * row_ <= bottom)
        draw_text({line.left, line.bottom, line.right, line.bottom + row_}, header.subtitle, theme_.muted);
    }
  }

  void values() const {
    const Area& values = areas_.values;
    if (values.width() == 0) return;
    const Clip clip(values);
    for (const TrackReadout& readout : scene_.readouts) {
      float top = at(values.top, readout.top + scene_.metrics.padding - scene_.scroll);
      if (top > values.bottom) break;
      const WithFont font(readout.track.kind == TrackKind::thread ? look_.fonts.small : look_.fonts.regular);
      // A stack lines up with its rows; a collapsed or squeezed one shows its innermost zone.
      const auto step = static_cast<float>(scene_.metrics.row);
      const bool has_room = 4 * step >= 3 * row_ && readout.track.kind == TrackKind::thread;
      const size_t shown = std::min<size_t>(has_room ? readout.rows : 1, readout.readings.size());
      for (const Reading& reading : std::span(readout.readings).last(shown)) {
        const Area line{values.left, top, values.right - look_(10), top + (has_room ? step : row_)};
        top = line.bottom;
        if (top < values.top) continue;
        draw_text(line, name_for(line, reading.text), theme_.text, Side::right);
      }
    }
  }

  void labels() const {
    const Area& plot = areas_.plot;
    const Clip clip(plot);
    const WithFont font(look_.fonts.small);
    paint_budget_lines(look_, scene_.list, plot);
    const bool is_dimmed = scene_.highlight.has_value();
    for (const Text& text : scene_.list.texts) {
      const Area area{at(plot.left, text.left), at(plot.top, text.top), at(plot.left, text.right),
                      at(plot.top, text.top) + row_ - 1};
      if (text.ink == Ink::scale) {
        fill({area.left - look_(3), area.top + look_(2), area.left + width_of(text.text) + look_(3),
              area.bottom - look_(2)},
             ink(theme_.background, 0.92F), look_(3));
      }
      const bool is_faded = is_dimmed && text.name && text.name != scene_.highlight;
      draw_text(area, text.name ? name_for(area, text.text) : std::string_view(text.text),
                is_faded ? theme_.text : color_of(text.ink));
    }
    outline(scene_.hovered, ink(theme_.text, 0.7F), 1);
    outline(scene_.selected, ink(theme_.text), look_(2));
    if (scene_.content_height == 0) {
      const WithFont regular(look_.fonts.regular);
      draw_text(plot,
                scene_.left_out != 0
                    ? "Every track is hidden or filtered out. Tracks > Show all brings them back."
                    : "No events: the program has reached no zone, frame, counter or message while it was recorded.",
                theme_.muted, Side::middle);
    }
  }

  void caret() const {
    if (!scene_.caret_x) return;
    const Area& ruler = areas_.ruler;
    const float x = at(ruler.left, *scene_.caret_x);
    fill({x, ruler.bottom - look_(6), x + look_(1), areas_.plot.bottom}, ink(theme_.text));
    const WithFont font(look_.fonts.small);
    const Area flag = caret_flag();
    fill(flag, ink(theme_.text), look_(4));
    draw_text(flag, scene_.caret_label, theme_.background, Side::middle);
  }

 private:
  [[nodiscard]] Area caret_flag() const {
    const Area& ruler = areas_.ruler;
    const float width = width_of(scene_.caret_label) + look_(14);
    const float left = std::floor(
        std::max(std::min(at(ruler.left, scene_.caret_x.value_or(0)) - width / 2, ruler.right - width), ruler.left));
    return {left, ruler.bottom - look_(23), left + width, ruler.bottom - look_(4)};
  }

  [[nodiscard]] uint32_t color_of(Ink text_ink) const {
    switch (text_ink) {
      case Ink::on_light: return kDarkTheme.background;
      case Ink::on_dark: return kLightTheme.background;
      case Ink::normal: return theme_.text;
      default: return theme_.muted;
    }
  }

  void outline(const std::optional<Focus>& focus, ImU32 color, float thickness) const {
    if (!focus || !focus->box) return;
    const Box& box = *focus->box;
    const Area& plot = areas_.plot;
    ImGui::GetWindowDrawList()->AddRect({at(plot.left, box.left - 1), at(plot.top, box.top - 1)},
                                        {at(plot.left, box.right + 1), at(plot.top, box.bottom + 1)}, color, look_(2),
                                        0, thickness);
  }

  const Look& look_;
  const Theme& theme_;
  const Scene& scene_;
  const TimelineAreas& areas_;
  float row_;
};

}  // namespace

TimelineAreas::TimelineAreas(const Look& look, const Area& whole, const Area& above, bool is_picture) : all(whole) {
  const float top = all.top + look(46);
  const float bar = is_picture ? 0 : look(10);
  const float side = std::floor(std::min(look(150), all.width() / 5));
  names = {all.left, top, all.left + side, all.bottom - bar};
  values = {names.right, top, names.right + (is_picture ? 0 : std::floor(side * 0.8F)), names.bottom};
  scroll_bar = {all.right - bar, top, all.right, names.bottom};
  plot = {values.right, top, scroll_bar.left, names.bottom};
  ruler = {plot.left, all.top, plot.right, top};
  overview = {plot.left, above.top, plot.right, above.bottom};
  time_bar = {plot.left, plot.bottom, plot.right, all.bottom};
  scale_field = {all.left + look(10), all.top + look(6), all.left + look(96), all.top + look(30)};
}

void fit(Timeline& timeline, const TimelineAreas& areas, const Look& look, int row) {
  timeline.resize(static_cast<int>(areas.plot.width()), static_cast<int>(areas.plot.height()), Metrics(look.scale, row),
                  static_cast<int>(areas.overview.height()));
}

Area time_handle(const Scene& scene, const TimelineAreas& areas) {
  const Area& bar = areas.time_bar;
  const float length =
      std::min(std::max(static_cast<float>(scene.view_right - scene.view_left), 3 * bar.height()), bar.width());
  const float middle = bar.left + static_cast<float>(scene.view_left + scene.view_right) / 2;
  const float left = std::max(std::min(middle - length / 2, bar.right - length), bar.left);
  return {left, bar.top + 2, left + length, bar.bottom - 2};
}

void paint_budget_lines(const Look& look, const DisplayList& list, const Area& plot) {
  for (const int y : list.budget_lines) {
    fill({plot.left, at(plot.top, y), plot.right, at(plot.top, y + 1)}, ink(look.theme.warning, 0.4F));
  }
}

Area scroll_handle(const Scene& scene, const TimelineAreas& areas) {
  const Area& bar = areas.scroll_bar;
  const auto content = static_cast<float>(scene.content_height);
  if (content <= bar.height() || bar.width() == 0) return {};
  const float length = std::max(bar.height() * bar.height() / content, 2 * bar.width());
  const float top = bar.top + (bar.height() - length) * static_cast<float>(scene.scroll) / (content - bar.height());
  return {bar.left + 2, top, bar.right - 2, top + length};
}

void paint_timeline(Canvas& canvas, const Scene& scene, const TimelineAreas& areas) {
  const Look& look = canvas.look();
  const Painter painter(look, scene, areas);
  painter.backdrop();
  canvas.add_strips(scene.list, areas.plot, scene.highlight);
  painter.labels();
  painter.names();
  painter.values();
  painter.ruler();
  paint_marks(look, scene, areas);
  painter.caret();
  fill(scroll_handle(scene, areas), ink(look.theme.muted, 0.5F), look(3));
}

}  // namespace kymo

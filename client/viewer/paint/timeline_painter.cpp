#include "client/viewer/paint/timeline_painter.hpp"

#include "client/viewer/paint/arrows_painter.hpp"
#include "client/viewer/paint/marks_painter.hpp"
#include "client/viewer/timeline/display/palette.hpp"

namespace kymo::viewer {
namespace {

/// Where a qualified name or a path does not fit, its last part says more than its first.
std::string_view name_for(Surface& out, const Area& area, std::string_view name, Font font) {
  const size_t colons = name.substr(0, name.find_first_of("( ")).rfind("::");
  const size_t slash = name.rfind('/');
  const size_t last = colons != std::string_view::npos ? colons + 2 : slash != name.find('/') ? slash + 1 : 0;
  return last != 0 && last < name.size() && out.width_of(name, font) > area.width() ? name.substr(last) : name;
}

/// The titles of processes tend to start alike, so one that does not fit loses its first words.
std::string last_words_of(Surface& out, const Area& area, std::string_view title, Font font) {
  std::string words(title);
  for (size_t space = 0; out.width_of(words, font) > area.width() && (space = title.find(' ')) < title.size() / 2;) {
    title.remove_prefix(space + 1);
    words = "…" + std::string(title);
  }
  return words;
}

uint32_t color_of(TextColor text_ink, const Theme& theme) {
  switch (text_ink) {
    case TextColor::on_light: return kDarkTheme.background;
    case TextColor::on_dark: return kLightTheme.background;
    case TextColor::normal: return theme.text;
    default: return theme.muted;
  }
}

void label(Surface& out, const Text& text, const Area& plot, int line, bool shows_matches,
           std::optional<NameId> highlight, LabelAreas* labels) {
  const Style& style = out.style();
  const Theme& theme = style.theme;
  Area area{at(plot.left, text.left), at(plot.top, text.top), at(plot.left, text.right),
            at(plot.top, text.top + line - 1)};
  const std::string_view words = text.name ? name_for(out, area, text.text, Font::small) : std::string_view(text.text);
  if (labels != nullptr) {
    const Area letters{area.left, area.top + style(3), area.left + out.width_of(words, Font::small),
                       area.bottom - style(3)};
    area.left = labels->place(letters, area.right).left;
    if (area.width() < style(8)) return;
  }
  if (text.ink == TextColor::scale) {
    out.fill(
        {area.left - style(3), area.top + style(2),
         std::min(area.left + out.width_of(text.text, Font::small), area.right) + style(3), area.bottom - style(2)},
        ink(theme.background, 0.92F), style(3));
  }
  const bool is_faded = text.name && (shows_matches || highlight) && text.name != highlight;
  out.text(area, words,
           text.is_match ? color_of(TextColor::on_light, theme)
           : is_faded    ? theme.text
                         : color_of(text.ink, theme),
           Font::small);
}

class Painter {
 public:
  Painter(Surface& surface, const Scene& scene, const TimelineAreas& areas)
      : out_(surface),
        style_(surface.style()),
        theme_(style_.theme),
        scene_(scene),
        areas_(areas),
        row_(static_cast<float>(scene.metrics.line)) {}

  // Nothing is filled under the plot, since a software rasterizer pays for every pixel that is drawn twice.
  void backdrop() const {
    const Area& all = areas_.all;
    const Area& plot = areas_.plot;
    // The window fills the ruler's background itself, before it draws the scale field there.
    if (areas_.values.width() == 0) out_.fill({all.left, all.top, all.right, plot.top}, ink(theme_.panel));
    out_.fill({all.left, plot.top, plot.left, all.bottom}, ink(theme_.panel));
    out_.fill({all.left, plot.top - 1, all.right, plot.top}, ink(theme_.line));
    out_.fill({plot.left - 1, all.top, plot.left, all.bottom}, ink(theme_.line));
    for (const Tick& tick : scene_.list.ticks) {
      const float x = at(plot.left, tick.x);
      if (!tick.label.empty() && tick.x >= 0) out_.fill({x, plot.top, x + 1, plot.bottom}, ink(theme_.grid));
    }
  }

  void tracks(const DisplayList& list, LabelAreas* labels) const {
    if (list.headers.empty()) return;
    const Area& all = areas_.all;
    const Area& plot = areas_.plot;
    const Surface::Clip clip(out_, {all.left, at(plot.top, list.top), all.right, at(plot.top, list.bottom)});
    for (const TrackHeader& header : list.headers) {
      const float bottom = at(plot.top, header.top + header.height);
      if (header.is_heading)
        out_.fill({all.left, at(plot.top, header.top), all.right, bottom},
                  ink(theme_.raised, header.id.traits().is_header ? 1 : 0.55F));
      if (header.id.kind == DisplayKind::machine) {
        out_.fill({all.left, at(plot.top, header.top), all.right, bottom}, ink(theme_.accent, 0.12F));
        out_.fill({all.left, at(plot.top, header.top), all.left + style_(3), bottom}, ink(theme_.accent));
      }
      if (!header.is_continued) out_.fill({all.left, bottom - 1, all.right, bottom}, ink(theme_.line));
      name(header, list.top);
    }
    values(&list == &scene_.kept);
    paint_strips(out_, list, plot, scene_.metrics, scene_.highlight, labels);
    if (!list.lines.empty()) paint_switches(out_, list.lines, plot, *labels);
    for (const ChartLegend& each : list.chart_legends) chart_legend(each);
    for (const int top : list.legends) legend(at(plot.top, top));
  }

  void ruler() const {
    const Area& ruler = areas_.ruler;
    const float lane = ruler.bottom - style_(25);
    if (areas_.values.width() == 0) out_.text(areas_.scale_field, scene_.span_label, theme_.muted, Font::small);
    out_.text({areas_.values.left, lane, areas_.values.right - style_(10), ruler.bottom},
              scene_.caret_label.empty() ? "at the right edge" : "at the caret", theme_.muted, Font::small,
              Side::right);
    const Surface::Clip clip(out_, ruler);
    const Area flag = caret_flag();
    for (const Tick& tick : scene_.list.ticks) {
      const float x = at(ruler.left, tick.x);
      out_.fill({x, ruler.bottom - style_(tick.label.empty() ? 5 : 20), x + 1, ruler.bottom}, ink(theme_.muted, 0.5F));
      if (tick.label.empty()) continue;
      const float left = x + style_(5);
      const float right = left + out_.width_of(tick.label, Font::small);
      if (left < ruler.left || right > ruler.right || (scene_.caret_x && left < flag.right && right > flag.left))
        continue;
      out_.text({left, lane, ruler.right, ruler.bottom - style_(2)}, tick.label, theme_.muted, Font::small);
    }
  }

  void foreground() const {
    const Area& plot = areas_.plot;
    if (scene_.kept.bottom != 0) {
      const float y = at(plot.top, scene_.kept.bottom);
      out_.fill({areas_.all.left, y - style_(2), areas_.all.right, y}, ink(theme_.muted, 0.7F));
    }
    const Surface::Clip clip(out_, plot);
    outline(scene_.hovered, ink(theme_.text, 0.7F), 1);
    outline(scene_.selected, ink(theme_.text), style_(2));
    if (scene_.content_height != 0) return;
    out_.text(plot,
              scene_.left_out != 0
                  ? "Every track is hidden or filtered out. Tracks > Show all brings them back."
                  : "No events: the program has reached no zone, frame, counter or message while it was recorded.",
              theme_.muted, Font::regular, Side::middle);
  }

  void caret() const {
    if (!scene_.caret_x) return;
    const Area& ruler = areas_.ruler;
    const float x = at(ruler.left, *scene_.caret_x);
    out_.fill({x, ruler.bottom - style_(6), x + style_(1), areas_.plot.bottom}, ink(theme_.text));
    const Area flag = caret_flag();
    out_.fill(flag, ink(theme_.text), style_(4));
    out_.text(flag, scene_.caret_label, theme_.background, Font::small, Side::middle);
  }

 private:
  void name(const TrackHeader& header, int first_row) const {
    // A tall track's name stays in view.
    const int padding = std::min(header.padding, (header.height - scene_.metrics.line) / 2);
    const float left = areas_.names.left + style_(10) * static_cast<float>(header.indent);
    const float bottom = at(areas_.plot.top, header.top + header.height - padding);
    const float top = std::min(at(areas_.plot.top, std::max(header.top, first_row) + padding), bottom - row_);
    const DisplayKind kind = header.id.kind;
    Area line{
        left + style_(26), top,
        (header.is_heading || kind == DisplayKind::counter_group ? areas_.plot.left : areas_.names.right) - style_(4),
        top + row_};
    const PixelPoint middle{left + style_(15), top + row_ / 2};
    const float side = style_(4);
    const float tip = style_(2);
    if (header.collapsed && header.can_collapse) {
      out_.triangle(
          {{{middle.x - tip, middle.y - side}, {middle.x + tip, middle.y}, {middle.x - tip, middle.y + side}}},
          ink(theme_.muted));
    } else if (header.can_collapse) {
      out_.triangle(
          {{{middle.x - side, middle.y - tip}, {middle.x + side, middle.y - tip}, {middle.x, middle.y + tip}}},
          ink(theme_.muted));
    } else if (kind == DisplayKind::function) {
      out_.text({middle.x - 2 * side, top, middle.x + 2 * side, line.bottom}, header.tag.empty() ? "f" : "#",
                theme_.muted, Font::code, Side::middle);
    }
    const bool is_thin = header.height < scene_.metrics.line + scene_.metrics.padding / 3;
    const bool is_strong =
        header.id.traits().has_strong_title && !header.is_member && (header.indent == 0 || header.is_heading);
    const Font font = is_thin ? Font::small : is_strong ? Font::strong : Font::regular;
    const bool has_subtitle = top + 2 * row_ <= bottom;
    if (!has_subtitle && !header.migrations.empty())
      line.right -= out_.text(line, header.migrations, kMigrationColor, Font::small, Side::right) + style_(4);
    if (kind == DisplayKind::machine) {
      // The bound on its clock always shows, even beside a name that is cut short.
      line.right -= out_.text(line, header.tag, theme_.muted, Font::small, Side::right) + style_(6);
      out_.text(line, header.title, theme_.text, font);
      return;
    }
    if (!has_subtitle && out_.width_of(header.prefers_short_title ? header.short_title : header.title, font) +
                                 out_.width_of(header.tag, Font::small) + style_(6) <
                             line.width())
      out_.text(line, header.tag, theme_.muted, Font::small, Side::right);
    // A long name may take the place of a value that the track does not show.
    if (!scene_.caret_x && header.migrations.empty() && out_.width_of(header.title, font) > line.width() &&
        std::none_of(scene_.readouts.begin(), scene_.readouts.end(),
                     [&](const TrackReadout& readout) { return readout.track == header.id; }))
      line.right = areas_.plot.left - style_(4);
    std::string_view title =
        header.is_member || header.prefers_short_title || out_.width_of(header.title, font) > line.width()
            ? header.short_title
            : header.title;
    const std::string of_process = header.names_process ? last_words_of(out_, line, title, font) : "";
    if (header.names_process) title = of_process;
    if (kind == DisplayKind::function) title = name_for(out_, line, title, font);
    // For a FILE:LINE row, shorten the file's name and keep the line number.
    if (const size_t colon = title.rfind(':');
        kind == DisplayKind::function && !header.tag.empty() && colon != std::string_view::npos) {
      const Area file{line.left, line.top, line.right - out_.width_of(title.substr(colon), font) - 1, line.bottom};
      line.left += out_.text(file, title.substr(0, colon), theme_.text, font);
      title.remove_prefix(colon);
    }
    out_.text(line, title,
              header.is_member && header.id.kind != DisplayKind::counter && is_thin ? theme_.muted : theme_.text, font);
    if (has_subtitle)
      out_.text({line.left, line.bottom, line.right, line.bottom + row_}, header.subtitle, theme_.muted, Font::small);
  }

  void values(bool are_kept) const {
    const Area& values = areas_.values;
    if (values.width() == 0) return;
    for (const TrackReadout& readout : scene_.readouts) {
      if (readout.is_kept != are_kept || readout.rows == 0) continue;
      float top = at(values.top, readout.top - (are_kept ? 0 : scene_.scroll));
      if (top > values.bottom) break;
      const Font font = readout.track.kind == DisplayKind::zones ? Font::small : Font::regular;
      // A stack lines up with its rows; a collapsed or squeezed one shows its innermost zone.
      const auto step = static_cast<float>(scene_.metrics.row);
      const bool has_room = 4 * step >= 3 * row_ && readout.rows > 1;
      const auto all = std::span(readout.readings).subspan(std::min<size_t>(readout.root, readout.readings.size() - 1));
      const size_t shown = std::min<size_t>(has_room ? readout.rows : 1, all.size());
      for (const ReadoutRow& reading : has_room&& readout.hidden_depth == 0 ? all.first(shown) : all.last(shown)) {
        const Area line{values.left, top, values.right - style_(10), top + (has_room ? step : row_)};
        top = line.bottom;
        if (top >= values.top)
          out_.text(line, name_for(out_, line, reading.text, font), theme_.text, font, Side::right);
      }
    }
  }

  void chart_legend(const ChartLegend& legend) const {
    const float top = at(areas_.plot.top, legend.top);
    Area line{areas_.plot.left + style_(6), top, areas_.plot.right, top + row_};
    for (const ChartLegend::Item& item : legend.items) {
      if (line.width() < style_(190) && &item != &legend.items.back()) {
        out_.text(line, "… point at the chart for all", theme_.muted, Font::small);
        return;
      }
      if (item.color != 0) {
        out_.fill({line.left, top + style_(6), line.left + style_(9), line.bottom - style_(5)}, ink(item.color),
                  style_(2));
        line.left += style_(13);
      }
      const Area room{line.left, top, std::min(line.left + style_(160), line.right), line.bottom};
      line.left += out_.text(room, item.text, theme_.muted, Font::small) + style_(6);
      const auto readout =
          std::ranges::find_if(scene_.readouts, [&](const TrackReadout& each) { return each.track == item.counter; });
      // Values get room in steps, so that the names stand still while the caret moves.
      const float step = style_(48);
      if (readout != scene_.readouts.end())
        line.left += step * std::ceil(out_.text(line, readout->readings[0].text, theme_.text, Font::small) / step);
      line.left += style_(8);
    }
  }

  void legend(float top) const {
    Area line{areas_.plot.left + style_(8), top, areas_.plot.right, top + row_};
    const float base = line.bottom - style_(5);
    for (const auto& [words, color, height] : {std::tuple{"running in its own body", ink(theme_.danger), 10.0F},
                                               {"suspended in a callee", ink(theme_.danger, 0.45F), 5.0F},
                                               {"several activities in one pixel", ink(theme_.accent), 8.0F}}) {
      out_.fill({line.left, base - style_(height), line.left + style_(14), base}, color);
      line.left += style_(20);
      line.left += out_.text(line, words, theme_.muted, Font::small) + style_(18);
    }
  }

  [[nodiscard]] Area caret_flag() const {
    const Area& ruler = areas_.ruler;
    const float width = out_.width_of(scene_.caret_label, Font::small) + style_(14);
    const float left = std::floor(
        std::max(std::min(at(ruler.left, scene_.caret_x.value_or(0)) - width / 2, ruler.right - width), ruler.left));
    return {left, ruler.bottom - style_(23), left + width, ruler.bottom - style_(4)};
  }

  void outline(const std::optional<Focus>& focus, Rgba color, float thickness) const {
    if (!focus || !focus->box) return;
    const Box& box = *focus->box;
    const Area& plot = areas_.plot;
    const Area edge{at(plot.left, box.left - 1), at(plot.top, box.top - 1), at(plot.left, box.right + 1),
                    at(plot.top, box.bottom + 1)};
    out_.fill({edge.left, edge.top, edge.right, edge.top + thickness}, color);
    out_.fill({edge.left, edge.bottom - thickness, edge.right, edge.bottom}, color);
    out_.fill({edge.left, edge.top + thickness, edge.left + thickness, edge.bottom - thickness}, color);
    out_.fill({edge.right - thickness, edge.top + thickness, edge.right, edge.bottom - thickness}, color);
  }

  Surface& out_;
  const Style& style_;
  const Theme& theme_;
  const Scene& scene_;
  const TimelineAreas& areas_;
  float row_;
};

}  // namespace

TimelineAreas::TimelineAreas(const Style& style, const Area& whole, const Area& above, bool is_picture,
                             float names_width)
    : all(whole) {
  const float top = all.top + style(46);
  const float bar = is_picture ? 0 : style(10);
  const float usual = std::floor(std::min(style(kNamesWidth), all.width() / 5));
  const float side = std::floor(std::min(usual * names_width / kNamesWidth, all.width() * 0.4F));
  names = {all.left, top, all.left + side, all.bottom - bar};
  values = {names.right, top, names.right + (is_picture ? 0 : std::floor(usual * 0.8F)), names.bottom};
  scroll_bar = {all.right - bar, top, all.right, names.bottom};
  plot = {values.right, top, scroll_bar.left, names.bottom};
  ruler = {plot.left, all.top, plot.right, top};
  overview = {plot.left, above.top, plot.right, above.bottom};
  time_bar = {plot.left, plot.bottom, plot.right, all.bottom};
  scale_field = {all.left + style(10), all.top + style(6), std::min(all.left + style(96), plot.left),
                 all.top + style(30)};
}

void fit(Timeline& timeline, const TimelineAreas& areas, const Style& style) {
  timeline.resize(static_cast<int>(areas.plot.width()), static_cast<int>(areas.plot.height()), style.scale,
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

void paint_budget_lines(Surface& surface, const DisplayList& list, const Area& plot) {
  for (const int y : list.budget_lines) {
    surface.fill({plot.left, at(plot.top, y), plot.right, at(plot.top, y + 1)},
                 ink(surface.style().theme.warning, 0.4F));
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

void paint_strips(Surface& surface, const DisplayList& list, const Area& plot, const Metrics& metrics,
                  std::optional<NameId> highlight, LabelAreas* labels) {
  surface.strips(list, plot, highlight);
  const Surface::Clip clip(surface, plot);
  paint_budget_lines(surface, list, plot);
  for (const Text& text : list.texts) label(surface, text, plot, metrics.line, list.shows_matches, highlight, labels);
}

void paint_timeline(Surface& surface, const Scene& scene, const TimelineAreas& areas) {
  const Painter painter(surface, scene, areas);
  painter.backdrop();
  // Measuring the labels costs time, so it is done only when something could cross them.
  LabelAreas labels;
  const bool has_lines = !scene.arrows.all.empty() || !scene.arrows.switches.empty() || !scene.kept.lines.empty() ||
                         !scene.list.lines.empty();
  reserve_arrow_ends(surface.style(), scene.arrows, areas.plot, labels);
  for (const DisplayList* list : {&scene.kept, &scene.list}) painter.tracks(*list, has_lines ? &labels : nullptr);
  painter.foreground();
  paint_arrows(surface, scene.arrows, areas.plot, labels);
  painter.ruler();
  paint_marks(surface, scene, areas);
  painter.caret();
  surface.fill(scroll_handle(scene, areas), ink(surface.style().theme.muted, 0.5F), surface.style()(3));
}

}  // namespace kymo::viewer

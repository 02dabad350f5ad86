#include "client/viewer/print/page.hpp"

namespace kymo::viewer {

float Page::width_of(std::string_view text, Font font) {
  return std::ceil(typesetter_.width_of(text, font));
}

float Page::text(const Area& area, std::string_view text, uint32_t color, Font font, Side side) {
  if (text.empty() || !shows(area.top - area.height(), area.bottom + area.height())) return 0;
  const std::string line = typesetter_.shorten(text, font, area.width());
  const float width = width_of(line, font);
  if (!line.empty()) write(line, {start_in(area, width, side), typesetter_.baseline_in(area, font)}, color, font);
  return width;
}

void Page::strips(const DisplayList& list, const Area& plot, std::optional<NameId> highlight) {
  // Rectangles of one colour are written together. Only notes lie over other strips, so they come last.
  for (const bool are_notes : {false, true}) {
    std::vector<FilledRect> all;
    for (size_t index = 0; index < list.strips.size(); ++index) {
      const Strip& strip = list.strips[index];
      if ((strip.kind == StripKind::notes) != are_notes) continue;
      if (!shows(at(plot.top, strip.top), at(plot.top, strip.top + strip.height))) continue;
      const std::vector<FilledRect> more = rectangles_of(list, index, style_, highlight);
      all.insert(all.end(), more.begin(), more.end());
    }
    std::stable_sort(all.begin(), all.end(),
                     [](const FilledRect& left, const FilledRect& right) { return left.color < right.color; });
    for (auto first = all.begin(), end = first; first != all.end(); first = end) {
      while (end != all.end() && end->color == first->color) ++end;
      fill_rectangles({first, end}, {plot.left, plot.top});
    }
  }
}

}  // namespace kymo::viewer

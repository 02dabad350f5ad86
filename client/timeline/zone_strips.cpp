#include "client/timeline/columns.hpp"
#include "client/timeline/palette.hpp"
#include "client/timeline/strips.hpp"

namespace kymo {
namespace {

void fill_texels(const Dictionary& dictionary, std::span<const ZoneColumn> cells, std::span<Texel> texels) {
  LabelId known = kNoLabel;
  Texel look;
  for (size_t column = 0; column < cells.size(); ++column) {
    const ZoneColumn& cell = cells[column];
    if (cell.label == kNoLabel) continue;
    if (cell.label != known) {
      known = cell.label;
      const Label& label = dictionary.label(known);
      look.first = label.color != 0 ? label.color & 0xffffffU : palette_index(dictionary.name(label.name));
      look.second = (label.name & Texel::kNameBits) | Texel::kFilled | (label.color != 0 ? Texel::kOwnColor : 0);
    }
    texels[column] = {look.first | static_cast<uint32_t>(std::clamp(cell.busy, 0.0F, 1.0F) * 255) << 24U,
                      look.second | (cell.begins != 0 ? Texel::kBegins : 0) | (cell.ends != 0 ? Texel::kEnds : 0)};
  }
}

/// Finds the runs of columns that are all one zone: it names the wide ones, and marks those that stop without an end.
void read_runs(const Vantage& vantage, std::span<const ZoneColumn> cells, std::span<Texel> texels, int top,
               std::vector<Text>& texts) {
  const Metrics& metrics = vantage.layout.metrics;
  const Dictionary& dictionary = vantage.reader.dictionary();
  const auto width = static_cast<int>(cells.size());
  for (int left = 0, right = 0; left < width; left = right) {
    right = left + 1;
    if (cells[left].label == kNoLabel) continue;
    while (right < width && cells[right].label != kNoLabel && cells[right].begins == 0 &&
           (cells[right - 1].ends == 0 || right == left + 1)) {
      ++right;
    }
    if (right < width && cells[right - 1].ends == 0 && cells[right].label == kNoLabel) {
      for (int column = std::max(left, right - metrics.line); column < right; ++column)
        texels[column].second |= Texel::kAlert;
    }
    if (right - left < metrics.least_label || 4 * metrics.row < 3 * metrics.line) continue;
    const LabelId label = cells[(left + right) / 2].label;
    const NameId name = dictionary.label(label).name;
    texts.push_back(
        {left + metrics.padding * 2 / 3, right - metrics.padding / 2, top + (metrics.row - metrics.line) / 2,
         is_dark(color_of(dictionary, label)) ? Ink::on_dark : Ink::on_light, one_line(dictionary.text(name)), name});
  }
}

}  // namespace

void add_zones(const Vantage& vantage, const Track& track, DisplayList& list) {
  const int row = vantage.layout.metrics.row;
  const int top = vantage.layout.row_top(track, 0) - vantage.scroll;
  const auto rows = static_cast<int>(track.rows);
  const int first = std::clamp(-top / row, 0, rows);
  const int end = std::clamp((vantage.height - top + row - 1) / row, first, rows);
  if (first == end) return;

  const std::vector<ZoneColumn> cells =
      zone_columns(vantage.reader, *vantage.snapshot.threads[track.id.place], vantage.view,
                   static_cast<uint32_t>(first), static_cast<uint32_t>(end));
  const auto width = static_cast<size_t>(list.width);
  for (int depth = first; depth < end; ++depth) {
    const auto row_cells = std::span(cells).subspan(static_cast<size_t>(depth - first) * width, width);
    if (std::all_of(row_cells.begin(), row_cells.end(), [](const ZoneColumn& cell) { return cell.label == kNoLabel; }))
      continue;
    const std::span<Texel> texels = list.add_strip({top + depth * row, row - 1, StripKind::zones, 0});
    fill_texels(vantage.reader.dictionary(), row_cells, texels);
    read_runs(vantage, row_cells, texels, top + depth * row, list.texts);
  }
}

}  // namespace kymo

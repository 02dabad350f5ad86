#include "client/viewer/models/calls/hud.hpp"

#include "client/analysis/calls/flat_table.hpp"
#include "client/viewer/timeline/display/display_list.hpp"

namespace kymo::viewer {

std::optional<Hud> make_hud(Reader& reader, const Snapshot& snapshot, const Scope& scope,
                            const OnProgress& on_progress) {
  std::optional<FlatTable> flat = flat_table(reader, snapshot, scope, Grouping::name, on_progress);
  if (!flat) return std::nullopt;
  std::stable_sort(flat->rows.begin(), flat->rows.end(),
                   [](const FlatRow& left, const FlatRow& right) { return left.self > right.self; });
  Hud hud{{}, flat->totals.size() > 1 ? flat->totals[1] : 0};
  for (const FlatRow& row : flat->rows) {
    if (row.name == flat->idle_name) continue;
    if (row.self == 0 || hud.bars.size() == Hud::kMostBars) break;
    hud.bars.push_back({row.name, one_line(reader.dictionary().text(row.name)),
                        static_cast<double>(row.self) / static_cast<double>(flat->totals[0] - flat->idle_time)});
  }
  return hud;
}

}  // namespace kymo::viewer

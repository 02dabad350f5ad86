#include "client/viewer/models/reports/imbalance_model.hpp"

#include "client/analysis/imbalance/imbalance_report.hpp"

namespace kymo::viewer {

void ImbalanceModel::update(QueryTracker& tracker, const Scope& scope) {
  const auto work = [scope, kept = tracker.source.snapshot](Reader& reader, const Snapshot& snapshot,
                                                            const OnProgress& on_progress) {
    std::optional<Imbalance> found = find_imbalance(reader, snapshot, scope, {}, on_progress);
    return found ? std::optional(std::pair(std::move(*found), kept)) : std::nullopt;
  };
  auto found = tracker.ask(query_, {scope}, work);
  if (!found) return;
  imbalance_ = std::move(found->first);
  source_ = {tracker.source.capture, std::move(found->second)};
  titles_.clear();
  for (const GroupImbalance& each : imbalance_.groups)
    titles_.push_back(ImbalanceReport{*source_.snapshot, source_.capture->dictionary, imbalance_.metric, each}.title());
  make_tables();
}

void ImbalanceModel::choose_group(size_t group_index) {
  chosen_title_ = titles_[group_index];
  make_tables();
}

void ImbalanceModel::choose_row(size_t row_index, Timeline& timeline) {
  constexpr double kMargin = 0.2;
  const ImbalanceRow& chosen = imbalance_.groups[group_].rows[row_index];
  chosen_name_ = chosen.name;
  timeline.selector().highlight(chosen.name);
  if (chosen.rounds != 0 && chosen.loss.lost != 0) timeline.show(chosen.loss.worst_round, kMargin);
  make_tables();
}

void ImbalanceModel::make_tables() {
  group_ = row_ = 0;
  headline_ = caution_ = "";
  zones.set({});
  peers.set({});
  if (titles_.empty()) return;
  group_ = static_cast<size_t>(std::ranges::find(titles_, chosen_title_) - titles_.begin()) % titles_.size();
  const GroupImbalance& shown = imbalance_.groups[group_];
  const ImbalanceReport report{*source_.snapshot, source_.capture->dictionary, imbalance_.metric, shown};
  headline_ = report.headline();
  caution_ = report.caution();
  if (shown.rows.empty()) return;
  row_ = static_cast<size_t>(std::ranges::find(shown.rows, chosen_name_, &ImbalanceRow::name) - shown.rows.begin()) %
         shown.rows.size();
  zones.set(report.zone_table());
  peers.set(report.peer_table(shown.rows[row_]));
}

}  // namespace kymo::viewer

#include "client/viewer/models/source/source_model.hpp"

namespace kymo::viewer {

void SourceModel::clear() {
  view.reset();
  query_.forget();
}

void SourceModel::choose_line(uint32_t line, bool is_from_code) {
  line_ = line;
  if (is_from_code) {
    wanted_line = line - 1;
    return;
  }
  const std::vector<CodeListing::Row>& rows = view->code.rows;
  const auto weight = [&](const CodeListing::Row& row) { return row.line == line ? row.values.inclusive : -1; };
  const auto best = std::max_element(rows.begin(), rows.end(),
                                     [&](const auto& left, const auto& right) { return weight(left) < weight(right); });
  if (best != rows.end() && best->line == line) wanted_instruction = best - rows.begin();
}

void SourceModel::follow_jump(size_t target) {
  if (const uint32_t line = view->code.rows[target].line; line != 0) choose_line(line, true);
  wanted_instruction = target;
}

void SourceModel::update(QueryTracker& tracker, const Scope& scope, std::optional<SiteId> site_id, bool shows_code,
                         const Preferences& preferences, const std::string& folder) {
  const Site& site = tracker.source.capture->dictionary.site(site_id.value_or(0));
  if (std::exchange(substitutions_, preferences.substitutions) != preferences.substitutions) query_.forget();
  const bool has_no_code = reason_for_no_code(tracker.source.capture->dictionary, site) != nullptr;
  if (!site_id || (site.line == 0 && site.module == 0 && !has_no_code)) return clear();
  const bool has_code = shows_code && preferences.is_showing(Preferences::Tab::source);
  const auto read = [request = SourceRequest{scope, site, substitutions_, folder, has_code ? modules_ : nullptr}](
                        Reader& reader, const Snapshot& snapshot, const OnProgress& on_progress) {
    return read_source(reader, snapshot, request, on_progress);
  };
  std::optional<SourceView> found = tracker.ask(query_, {scope, *site_id, {has_code ? 1 : 0}}, read);
  if (!found) return;
  // Scroll only for a new function, file or disassembly: in a live capture the hottest line may keep changing.
  if (std::exchange(shown_site_, *site_id) != *site_id || !view || view->file.path != found->file.path ||
      view->has_code != found->has_code) {
    line_ = found->line;
    wanted_line = std::max(line_, 1U) - 1;
    wanted_instruction = found->code.hottest;
  }
  view = std::move(found);
}

}  // namespace kymo::viewer

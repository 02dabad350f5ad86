#include "client/ui/preferences.hpp"

#include <fstream>
#include <sstream>

#include "client/capture/file.hpp"

namespace kymo {
namespace {

void visit_fields(auto& preferences, auto visit) {
  visit("overview", preferences.shows_overview);
  visit("overview_height", preferences.overview_height);
  visit("frame_budget_ns", preferences.frame_budget);
  visit("row_height", preferences.row_height);
  visit("light", preferences.is_light);
  visit("side_panel", preferences.shows_details);
  visit("bottom_panel", preferences.shows_tables);
  visit("side_panel_width", preferences.details_width);
  visit("bottom_panel_height", preferences.tables_height);
}

}  // namespace

Preferences Preferences::load() {
  Preferences preferences;
  std::ifstream file(state_file("viewer"));
  for (std::string key; file >> key;) {
    visit_fields(preferences, [&](const char* name, auto& field) {
      if (key == name) file >> field;
    });
  }
  preferences.details_width = std::max(preferences.details_width, kLeastDetailsWidth);
  preferences.tables_height = std::max(preferences.tables_height, kLeastTablesHeight);
  preferences.overview_height = std::max(preferences.overview_height, kLeastOverviewHeight);
  preferences.frame_budget = std::max<Nanos>(preferences.frame_budget, 0);
  preferences.row_height = std::clamp(preferences.row_height, Metrics::kLeastRow, Metrics::kGreatestRow);
  return preferences;
}

void Preferences::save() const {
  std::ostringstream text;
  visit_fields(*this, [&](const char* name, const auto& field) { text << name << ' ' << field << '\n'; });
  [[maybe_unused]] const Status status = write_whole_file(state_file("viewer"), as_bytes(text.str()));
}

}  // namespace kymo

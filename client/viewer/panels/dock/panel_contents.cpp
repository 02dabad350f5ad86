// Leads from each kind of panel to the function that draws it.
#include "client/viewer/panels/dock/dock.hpp"
#include "client/viewer/widgets/analysis_widgets.hpp"

namespace kymo::viewer {

void draw_panel(const PanelContext& panel, const Area& area) {
  const std::string& unavailable_reason = panel.models.scope().unavailable_reason;
  if (Preferences::follows_scope(panel.tab) && !unavailable_reason.empty())
    return show_remark(panel, area, unavailable_reason);
  switch (panel.tab) {
    case PanelKind::statistics: return statistics_panel(panel, area);
    case PanelKind::tree: return tree_panel(panel, area);
    case PanelKind::callers: return callers_panel(panel, area);
    case PanelKind::flame: return flame_panel(panel, area);
    case PanelKind::source: return source_panel(panel, area);
    case PanelKind::frames: return frames_panel(panel, area);
    case PanelKind::compare: return compare_panel(panel, area);
    case PanelKind::locks: return report_panel(panel, area, Topic::locks);
    case PanelKind::memory: return memory_panel(panel, area);
    case PanelKind::states: return report_panel(panel, area, panel.models.reports_model.topic);
    case PanelKind::path: return path_panel(panel, area);
    case PanelKind::events: return events_panel(panel.style, panel.document, panel.positions);
    case PanelKind::bookmarks: return bookmarks_panel(panel.style, panel.document, panel.dialogs);
    case PanelKind::capture: return capture_panel(panel.style, panel.document);
    case PanelKind::processes: return processes_panel(panel, area);
    case PanelKind::plot: return plot_panel(panel, area);
    case PanelKind::findings: return findings_panel(panel, area);
    case PanelKind::groups: return groups_panel(panel, area);
    case PanelKind::outliers: return outliers_panel(panel, area);
    case PanelKind::imbalance: return imbalance_panel(panel, area);
    case PanelKind::sql: return sql_panel(panel, area);
    case PanelKind::parameters: return parameters_panel(panel, area);
    case PanelKind::details: return details_panel(panel.canvas, area, panel.document, panel.positions);
  }
}

}  // namespace kymo::viewer

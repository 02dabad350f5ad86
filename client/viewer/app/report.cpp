#include "client/viewer/app/report.hpp"

#include <fmt/core.h>

#include "client/viewer/platform/input.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

std::string middle_of(const Area& area) {
  return fmt::format("{:.0f} {:.0f}", (area.left + area.right) / 2, (area.top + area.bottom) / 2);
}

std::string report_of_finding(const Document& document) {
  const Scene& scene = document.timeline().scene();
  const FindBarState& finder = document.finder;
  std::string text = fmt::format("find={}\nmatches={}\nfind_error=",
                                 !finder.is_open    ? "closed"
                                 : finder.has_focus ? "typing"
                                                    : "open",
                                 scene.searched == 1 ? std::to_string(scene.matches) : "");
  for (const std::string& error : finder.form.errors) text += error;
  text += fmt::format("\nselected_match={}\nevents=", scene.selected_match);
  for (const EventList::Row& row : document.events.rows()) text += row.time + " " + row.name + ";";
  text += "\nview=" + document.timeline().name + "\nviews=";
  for (size_t index = 0; index < document.views.size(); ++index) text += document.views[index].name + ";";
  return text + "\n";
}

std::string report_of_models(const Document& document) {
  constexpr size_t kMostRows = 12;
  const AnalysisModels& models = document.models;
  const Dictionary& dictionary = document.capture->dictionary;
  const std::optional<NameId> highlight = document.timeline().scene().highlight;
  std::string text = fmt::format("scope={}\nobstacle={}\nfunction={}\nhighlight={}\n", models.scope().title,
                                 models.scope().unavailable_reason,
                                 models.function() ? one_line(dictionary.text(*models.function())) : "",
                                 highlight ? one_line(dictionary.text(*highlight)) : "");
  const auto add = [&](const std::string& key, const SortedTable* table) {
    text += key + "=";
    for (const uint32_t index : std::span(table->order()).first(std::min(table->order().size(), kMostRows))) {
      const TableRow row = table->row(index);
      text += row.title + " " + format_cell(table->table().columns[0], row.values[0], models.gigahertz) +
              (row.note.empty() ? ";" : " " + row.note + ";");
    }
    text += "\n";
  };
  for (const StatisticsWindow& window : models.windows) {
    text += fmt::format("window_{}_title={}\n", window.number, window.title);
    add(fmt::format("window_{}", window.number), &window.table);
  }
  for (const auto& [key, table] :
       {std::pair<const char*, const SortedTable*>{"statistics", &models.statistics},
        {"calls", &models.slowest_calls},
        {"tree", &models.tree.rows},
        {"callers", &models.caller_tables[0]},
        {"callees", &models.caller_tables[2]},
        {"frames", &models.frames.slowest},
        {"reasons", &models.frames.differences},
        {"differences", &models.comparison.differences},
        {"locks", &models.reports_model.reports.back().table},
        {"report", &models.reports_model.reports[static_cast<size_t>(models.reports_model.topic)].table},
        {"allocations", &models.reports_model.allocations.table},
        {"path", &models.reports_model.path.table}})
    add(key, table);
  text +=
      fmt::format("answered={}\nbottom_up={}\nflame=", models.is_settled() && document.inspector_runner.is_settled(),
                  models.is_bottom_up);
  for (const Text& label : models.flame.list().texts) text += label.text + (label.is_match ? "!;" : ";");
  text += "\nfindings=";
  for (const Finding& finding : models.findings.list()) text += finding.title + ";";
  text += "\ngroups=";
  for (const TableRow& row : models.groups.table.table().rows) text += row.title + ";";
  text += "\nimbalance=" + models.imbalance.headline();
  text += "\noutliers=";
  for (const TableRow& row : models.outliers.table.table().rows) text += row.title + ";";
  text += "\nwhere=" + where_title(models.choice.where) + "\nsql=" + models.sql.status();
  text += "\nhud=";
  for (const Hud::Bar& bar : models.hud.bars) text += bar.title + ";";
  text += fmt::format("\nline={}\ninstructions={}", models.source.line(),
                      models.source.view ? models.source.view->code.rows.size() : 0);
  if (const std::optional<SourceView>& source = models.source.view)
    text += fmt::format("\nsource={}:{}\nsource_error={}\nsource_is_newer={}", source->file.path, source->line,
                        source->error, source->is_newer);
  return text + "\n";
}

std::string report_of(const Document& document, const TimelineAreas& areas) {
  constexpr const char* kPhases[] = {"file", "waiting", "live", "ended", "broken"};
  const Timeline& timeline = document.timeline();
  const Scene& scene = timeline.scene();
  const Nanos zero = scene.snapshot->begin;
  std::string text = fmt::format(
      "page={}\ntitle={}\nending={}\nzones={}\nunsaved={}\nsettled={}\nfollowing={}\npaused={}\nshown_ns={}\nfrom_ns={}"
      "\n"
      "span_ns={}\ncaret_ns={}\nselected={}\nhovered={}\nplot_left={}\nplot_width={}\nruler_y={}\n",
      kPhases[static_cast<size_t>(document.phase())], document.title(), document.ending(), document.summary().zones,
      document.has_unsaved_data(), timeline.is_settled(), timeline.viewport().is_following(), timeline.is_paused(),
      scene.snapshot->end - zero, timeline.view().range().from - zero,
      timeline.view().range().to - timeline.view().range().from,
      timeline.caret() ? std::to_string(*timeline.caret() - zero) : "",
      scene.selected ? scene.selected->description.title : "", scene.hovered ? scene.hovered->description.title : "",
      areas.plot.left, areas.plot.width(), (areas.ruler.top + areas.ruler.bottom) / 2);
  const Annotations& marks = timeline.marks().now();
  const auto time_of = [&](std::optional<Nanos> time) { return time ? std::to_string(*time - zero) : "-"; };
  text += fmt::format("markers={} {}\npins={}\nselected_ns={}\noverview_y={}\nat:scale_field={}\nbookmarks=",
                      time_of(marks.markers[0]), time_of(marks.markers[1]), marks.pins.size(),
                      scene.selected ? time_of(scene.selected->description.span.from) : "", areas.overview.top,
                      middle_of(areas.scale_field));
  for (const Bookmark& bookmark : marks.bookmarks) text += bookmark.title + ";";
  text += fmt::format("\narrows={}\nendings=", scene.arrows.all.size());
  for (const Flag& flag : scene.overlay.endings) text += flag.text + ";";
  text += "\nlistening=" + document.listening_on() + "\nconnections=";
  for (const ConnectionRow& row : document.connections()) text += fmt::format("{} {};", row.address, row.state);
  text += "\nfilter=" + document.filter_text + "\nfilter_error=" + document.filter_error + "\n";
  for (const auto& [key, list] : {std::pair{"tracks=", &scene.list}, {"kept=", &scene.kept}}) {
    text += key;
    for (const TrackHeader& header : list->headers) text += header.title + ";";
    text += "\n";
    for (const TrackHeader& header : list->headers) {
      text += fmt::format("first_row:{}={}\n", header.title,
                          static_cast<int>(areas.plot.top) + header.top + header.padding + scene.metrics.row / 2);
    }
  }
  text += fmt::format("scroll={}\nrow={}\nbin_ns={}\ntime_bar_y={}\n", scene.scroll, scene.metrics.row, scene.bin,
                      areas.time_bar.top + 2);
  for (const auto& [key, focus] : {std::pair{"selected_facts=", &scene.selected}, {"hovered_facts=", &scene.hovered}}) {
    text += key;
    for (size_t index = 0; *focus && index < (*focus)->description.facts.size(); ++index)
      text += (*focus)->description.facts[index].name + ": " + (*focus)->description.facts[index].value + ";";
    text += "\n";
  }
  text += report_of_finding(document) + report_of_models(document);
  for (const TrackReadout& readout : scene.readouts) {
    text += fmt::format("value:{}=", readout.title);
    for (const ReadoutRow& reading : readout.readings)
      text += reading.text + (&reading == &readout.readings.back() ? "\n" : "/");
  }
  return text;
}

/// The name of the open dialog. A dialog with a text field is named only once that field has the focus.
const char* dialog_of(Workspace& workspace) {
  if (workspace.dialogs.is<UnsavedQuestion>()) return "unsaved";
  if (workspace.dialogs.is<FileChooser>() && workspace.dialogs.get<FileChooser>()->is_with_desktop()) return "desktop";
  if (workspace.dialogs.is<FileChooser>() && !workspace.dialogs.get<FileChooser>()->wants_focus) return "file";
  if (workspace.dialogs.is<Prompt>() && !workspace.dialogs.get<Prompt>()->wants_focus)
    return workspace.dialogs.get<Prompt>()->validation_error.empty() ? "prompt" : "complaint";
  if (workspace.dialogs.is<PrintDialog>()) return "print";
  if (workspace.dialogs.is<ExportDialog>()) return "export";
  if (workspace.dialogs.is<ConnectionsForm>() && !workspace.dialogs.get<ConnectionsForm>()->wants_focus)
    return "connections";
  if (workspace.dialogs.is<Exported>()) return "exported";
  if (workspace.dialogs.is<LaunchDialog>() && !workspace.dialogs.launch_form.wants_focus) return "launch";
  if (workspace.dialogs.is<InspectorDialog>() && !workspace.dialogs.inspector_form.wants_focus) return "inspectors";
  if (workspace.dialogs.is<CommandPalette>() && !workspace.dialogs.get<CommandPalette>()->wants_focus) return "palette";
  return workspace.has_dialog() ? "other" : "none";
}

}  // namespace

void ControlPositions::note(std::string_view name) {
  if (are_wanted) areas.try_emplace("at:" + std::string(name), last_item());
}

std::string report_of(Workspace& workspace, std::span<const Screen* const> screens) {
  const Screen& screen = *screens[0];
  std::string text = fmt::format("error={}\ndialog={}\nnotice={}\n", workspace.notices.error, dialog_of(workspace),
                                 workspace.notices.notice());

  text +=
      fmt::format("layout={}\nmenu={}\ntyping={}\ncomplaint={}\n", outline_of(workspace.preferences.layout()),
                  workspace.window_state.has_menu, is_typing(),
                  workspace.dialogs.is<Prompt>()            ? workspace.dialogs.get<Prompt>()->validation_error
                  : workspace.dialogs.is<ConnectionsForm>() ? workspace.dialogs.get<ConnectionsForm>()->validation_error
                  : workspace.dialogs.is<PrintDialog>()     ? workspace.dialogs.print_form.read().error().message
                  : workspace.dialogs.is<InspectorDialog>() ? workspace.dialogs.inspector_form.validation_error
                                                            : workspace.dialogs.launch_form.validation_error);
  text +=
      "frame_times=" + (workspace.window_state.frame_times ? workspace.window_state.frame_times->text() : "off") + "\n";
  const std::optional<PanelKind> active = workspace.preferences.active_panel();
  text += fmt::format("active={}\nside_panel={}\nwindows={}\ninput_window={}\n",
                      active ? panel_traits(*active).stored_name : "", screen.side_panel().is_taken(), screens.size(),
                      workspace.window_state.input_window);
  // Positions count from the main window's corner.
  const PixelPoint zero = screen.origin.value_or(PixelPoint());
  for (const Screen* each : screens) {
    const PixelPoint origin = each->origin.value_or(zero);
    const float x = origin.x - zero.x;
    const float y = origin.y - zero.y;
    text += fmt::format("origin_{}={} {}\n", each->window, x, y);
    for (const auto& [name, area] : each->positions.areas)
      text += name + "=" + middle_of({area.left + x, area.top + y, area.right + x, area.bottom + y}) + "\n";
  }
  if (workspace.document() != nullptr) return text + report_of(*workspace.document(), screen.timeline_areas());
  return text + fmt::format("page=start\nrecents={}\nhost_status={}\n", workspace.start_model.recents.size(),
                            workspace.start_model.remote.status());
}

}  // namespace kymo::viewer

#include "client/viewer/models/dialogs/export_form.hpp"

#include "client/analysis/cut_window.hpp"
#include "client/analysis/units.hpp"
#include "client/viewer/print/print.hpp"

namespace kymo::viewer {

void ExportForm::open(const Document& document) {
  const AnalysisModels& models = document.models;
  const Scope& scope = models.scope().scope;
  const Timeline& timeline = document.timeline();
  const Snapshot& snapshot = *timeline.scene().snapshot;
  const auto title_of = [&](Range range) {
    return format_time(range.overlap(snapshot.begin, snapshot.end)) + " from " +
           format_time(std::max<Nanos>(range.from - snapshot.begin, 0));
  };
  const auto& [first, second] = timeline.marks().now().markers;
  const bool has_markers = first && second && *first != *second;
  const bool has_scope = models.choice.kind != ScopeChoice::Kind::whole || models.choice.tracks || scope.has_gates();
  part = has_scope ? Part::scope : Part::whole;
  view = timeline.view().range();
  if (has_markers) markers = {std::min(*first, *second), std::max(*first, *second)};
  titles = {format_time(snapshot.end - snapshot.begin), title_of(view), has_markers ? title_of(markers) : "",
            has_scope ? whole_title(models.scope(), models.choice, snapshot, document.capture->dictionary) : ""};
}

std::string ExportForm::unavailable_reason(const Document& document) const {
  return part == Part::scope ? document.models.scope().unavailable_reason : "";
}

ExportRequest ExportForm::request(const Document& document) const {
  const std::shared_ptr<const Snapshot> snapshot = document.timeline().scene().snapshot;
  const Scope& scope = document.models.scope().scope;
  const Scope whole = scope.widened(*snapshot);
  Scope wanted = part == Part::scope ? scope : whole;
  if (part == Part::view || part == Part::markers) wanted.range = part == Part::view ? view : markers;
  wanted.range = clipped(wanted.range, window_of(*snapshot));
  const std::string path = document.suggested_path();
  return {{.run = {document.capture, snapshot, wanted},
           .has_all_threads = wanted.tracks == whole.tracks,
           .annotations = document.views.annotations(),
           .title = path.substr(path.rfind('/') + 1)},
          draw_for_report,
          document.inputs()};
}

}  // namespace kymo::viewer

#include "client/viewer/app/render_command.hpp"

#include "client/analysis/calls/flat_table.hpp"
#include "client/analysis/inspectors/inspection.hpp"
#include "client/analysis/reports/summary.hpp"
#include "client/analysis/search/line_scan.hpp"
#include "client/analysis/search/zone_search.hpp"
#include "client/cli/console.hpp"
#include "client/formats/open.hpp"
#include "client/viewer/print/print.hpp"
#include "client/viewer/settings/json.hpp"
#include "client/viewer/settings/store.hpp"

namespace kymo::viewer {
namespace {

Result<ViewState> saved_view(const Annotations& annotations, const std::string& name) {
  if (annotations.views.empty()) return Error{"no views were saved with this capture"};
  Result<SavedViews> saved = read_views(annotations.views);
  if (!saved.ok()) return Error{"the capture's views are damaged: " + saved.error().message};
  std::string names;
  for (const ViewState& view : saved->views) {
    if (view.name == name) return view;
    names += (names.empty() ? "'" : ", '") + view.name + "'";
  }
  return Error{"the capture has no view named '" + name + "', only " + names};
}

/// The view to print: a saved view, overridden by a template, and then by the individual options.
Result<ViewState> view_for(const RenderOptions& options, Capture& capture) {
  const std::shared_ptr<const Snapshot> snapshot = capture.snapshot();
  Result<ViewState> view = options.view ? saved_view(snapshot->annotations, *options.view) : ViewState();
  if (!view.ok()) return view;
  if (const std::optional<std::string>& name = options.layout) {
    const bool is_path = name->ends_with(".json") || name->find('/') != std::string::npos;
    Result<TrackChoices> tracks = is_path ? load_template_file(*name) : load_template(*name);
    if (!tracks.ok()) return tracks.error();
    view->tracks = *tracks;
  }
  if (options.filter) view->tracks.filter = *Pattern::expression(*options.filter);
  view->tracks.xray |= options.xray;
  if (options.bin) view->tracks.bin = *options.bin;
  for (const std::string& function : options.functions) {
    Reader reader(capture);
    if (const Result<NameId> name = find_function(reader, *snapshot, function);
        !name.ok() && LineScan::create(capture.dictionary, function) == nullptr)
      return name.error();
    view->tracks.functions.insert(function);
  }
  if (options.from || options.to) {
    const Nanos from = snapshot->begin + options.from.value_or(0);
    if (from >= snapshot->end) return Error{"--from is after the capture's end"};
    view->range = {from, options.to ? std::min(snapshot->begin + *options.to, snapshot->end) : snapshot->end};
  }
  return view;
}

}  // namespace

Status run_render(const RenderOptions& options) {
  Result<std::shared_ptr<Capture>> opened = open_any(options.file, options.symbols);
  if (!opened.ok()) return opened.error();
  Capture& capture = **opened;
  for (const std::string& warning : summarize(capture, *capture.snapshot()).warnings)
    print_error("warning: " + warning);
  Result<ViewState> view = view_for(options, capture);
  if (!view.ok()) return view.error();
  Result<std::vector<std::string>> cautions = inspect(capture, options.inspectors, view->tracks.inspectors);
  if (!cautions.ok()) return cautions.error();
  for (const std::string& caution : *cautions) print_error("warning: " + caution);

  PrintContent subject{*view, capture.snapshot()->annotations};
  if (!options.find.empty())
    subject.search = std::make_shared<ZoneSearch>(capture, ZoneQuery{*Pattern::expression(options.find)});
  Result<Printed> printed = print(capture, subject, options.print_options, options.output);
  if (!printed.ok()) return printed.error();
  if (const int height = printed->whole_height) {
    print_error("warning: some tracks are cut off; all need " +
                (height <= PrintOptions::kGreatestSide ? "a height of " + std::to_string(height) + ", or " : "") +
                "--all-tracks");
  }
  if (printed->is_all_left_out) print_error("warning: every track is hidden or filtered out");
  Reader reader(capture);
  if (subject.search != nullptr && subject.search->count(reader, *capture.snapshot()).matches == 0)
    print_error("warning: no zone's name has a match for --find");
  if (printed->files.size() > 1) print_error("wrote " + printed->files.front() + " to " + printed->files.back());
  return {};
}

}  // namespace kymo::viewer

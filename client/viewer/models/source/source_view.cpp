#include "client/viewer/models/source/source_view.hpp"

#include "client/analysis/calls/flat_table.hpp"
#include "client/capture/model/text.hpp"

namespace kymo::viewer {
namespace {

void add_file(const Snapshot& snapshot, const SourceRequest& request, const std::string& absolute, SourceView& view) {
  Result<SourceFile> file = view.line != 0 ? load_source(view.recorded, request.substitutions, request.folder, absolute)
                                           : Error{"It was built without -g, or its debug file was not found"};
  if (!file.ok()) {
    view.error = printable(file.error().message);
    return;
  }
  view.file = std::move(*file);
  view.is_newer = !snapshot.streams.empty() && view.file.changed > snapshot.streams[0].unix_start;
}

}  // namespace

std::optional<SourceView> read_source(Reader& reader, const Snapshot& snapshot, const SourceRequest& request,
                                      const OnProgress& on_progress) {
  const Dictionary& dictionary = reader.dictionary();
  if (const char* reason = reason_for_no_code(dictionary, request.site)) {
    SourceView empty;
    empty.error = std::string("There is no source and no disassembly: ") + reason;
    return empty;
  }
  // A macro has its file's name as the compiler was given it, and samples have the whole path.
  const SiteId sampled = request.scope.event != 0 && request.site.module == 0
                             ? dictionary.first_site_of(dictionary.shown_name(request.site), true)
                             : 0;
  const Site& site = sampled != 0 ? dictionary.site(sampled) : request.site;
  SourceView view{dictionary.text(site.file), site.line};
  add_file(snapshot, request, absolute_path_of(dictionary, site), view);
  if (request.scope.event != 0) {
    std::optional<Annotation> samples = annotate(reader, snapshot, request.scope, site, on_progress);
    if (!samples) return std::nullopt;
    view.samples = std::move(*samples);
    view.weights = {.title = printable(dictionary.text(request.scope.event)),
                    .form = Column::Form::amount,
                    .unit = dictionary.text(first_metric(snapshot, request.scope).unit),
                    .counts_cycles = is_cycles(dictionary, request.scope.event)};
    if (view.samples.hottest_line != 0) view.line = view.samples.hottest_line;
  } else if (view.error.empty()) {
    const std::optional<FlatTable> flat = flat_table(reader, snapshot, request.scope, Grouping::line, on_progress);
    if (!flat) return std::nullopt;
    for (const FlatRow& row : flat->rows) {
      if (dictionary.site(row.site).file == site.file) view.times[dictionary.site(row.site).line].merge(row);
    }
  }
  view.has_code = request.modules != nullptr;
  if (!view.has_code) return view;
  Result<CodeListing> code = list_code(*request.modules, dictionary, site, view.samples);
  if (code.ok()) view.code = std::move(*code);
  if (!code.ok()) view.code_error = printable(code.error().message);
  if (view.samples.total == 0) return view;
  const std::optional<int64_t> weight = weight_of_code(reader, snapshot, request.scope, view.code, on_progress);
  if (!weight) return std::nullopt;
  view.code_weight = *weight;
  return view;
}

}  // namespace kymo::viewer

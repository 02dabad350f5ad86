#include "client/analysis/source/source_view.hpp"

#include "client/analysis/calls/flat_table.hpp"
#include "client/capture/model/sample_frames.hpp"
#include "client/capture/model/text.hpp"

namespace kymo::analysis {
namespace {

void add_file(const Store& store, const Snapshot& snapshot, const SourceRequest& request, const std::string& absolute,
              SourceView& view) {
  if (std::optional<SourceFile> embedded = embedded_source(store, snapshot.attachments, view.recorded)) {
    view.file = std::move(*embedded);
    return;
  }
  if (view.recorded.starts_with('<') || view.recorded.starts_with("node:")) {
    view.error = printable(view.recorded) + " is built into the runtime, or was made as it ran";
    return;
  }
  Result<SourceFile> file = view.line != 0 ? load_source(view.recorded, request.substitutions, request.folder, absolute)
                                           : Error{"It was built without -g, or its debug file was not found"};
  if (!file.ok()) {
    view.error = printable(file.error().message);
    return;
  }
  view.file = std::move(*file);
  view.is_newer = !snapshot.streams.empty() && view.file.changed > snapshot.streams[0].unix_start;
}

/// For a function that was recorded without lines, takes them from its instructions.
void take_lines_from_code(SourceView& view) {
  view.recorded = view.code.file;
  view.line = view.samples.hottest_line = view.code.rows[view.code.hottest].line;
  for (const CodeListing::Row& row : view.code.rows) {
    if (row.line == 0 || row.values.inclusive == 0) continue;
    MetricValues& values = view.samples.lines[row.line];
    values = {values.self + row.values.self, values.inclusive + row.values.inclusive};
  }
  view.error.clear();
}

/// `start` is the function's heading, or with `is_in_body` one of its first statements.
void find_extent(uint32_t start, bool is_in_body, SourceView& view) {
  const std::vector<SourceLine>& lines = view.file.lines;
  if (start == 0 || start > lines.size()) return;
  const auto indentation = [&](size_t line) { return lines[line - 1].text.find_first_not_of(' '); };
  size_t first = start;
  while (is_in_body && first > 1 && indentation(start) != 0 && indentation(first) >= indentation(start)) --first;
  if (first > 1 && lines[first - 1].text.find_first_not_of(" {") == std::string::npos) --first;
  // That is a class, so the function is all in one line.
  if (lines[first - 1].text.find_first_of("()") == std::string::npos) first = start;
  size_t last = std::clamp<size_t>(view.samples.last_line, start, lines.size());
  for (size_t next = last + 1; next <= lines.size(); ++next) {
    const size_t depth = indentation(next);
    if (depth == std::string::npos) continue;
    const char letter = lines[next - 1].text[depth];
    if (depth > indentation(first) || letter == '{' || letter == '}') last = next;
    if (depth <= indentation(first) && letter != '{') break;
  }
  view.first_line = static_cast<uint32_t>(first);
  view.last_line = static_cast<uint32_t>(last);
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
  add_file(reader.store(), snapshot, request, absolute_path_of(dictionary, site), view);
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
  const std::string& module = dictionary.text(site.module);
  find_extent(site.line, site.module == 0 || module == module_of_language("Java"), view);
  view.has_code = request.modules != nullptr && !has_no_file(module);
  if (!view.has_code) return view;
  Result<CodeListing> code =
      list_code({*request.modules, &reader.store(), snapshot.attachments}, dictionary, site, view.samples);
  if (code.ok()) view.code = std::move(*code);
  if (!code.ok()) view.code_error = printable(code.error().message);
  if (site.line == 0 && !view.code.rows.empty() && view.code.rows[view.code.hottest].line != 0) {
    take_lines_from_code(view);
    add_file(reader.store(), snapshot, request, {}, view);
    find_extent(view.line, true, view);
  }
  if (view.samples.total == 0) return view;
  const std::optional<int64_t> weight = weight_of_code(reader, snapshot, request.scope, view.code, on_progress);
  if (!weight) return std::nullopt;
  view.code_weight = *weight;
  return view;
}

}  // namespace kymo::analysis

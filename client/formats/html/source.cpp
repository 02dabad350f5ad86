#include "client/formats/html/source.hpp"

#include <fmt/core.h>

#include <cmath>

#include "client/analysis/source/source_view.hpp"
#include "client/analysis/units.hpp"
#include "client/capture/model/text.hpp"

namespace kymo::formats {
namespace {

Table table_of_lines(const SourceView& view, bool is_sampled) {
  const Column::Form form = is_sampled ? Column::Form::share : Column::Form::time;
  Table table{{{"Self", "In this line itself", form}, {"Total", "With what it calls", form}}};
  for (uint32_t line = view.first_line; line != 0 && line <= view.last_line; ++line) {
    TableRow& row =
        table.rows.emplace_back(TableRow{fmt::format("{:5}  {}", line, view.file.lines[line - 1].text), {NAN, NAN}});
    if (const auto found = view.samples.lines.find(line); found != view.samples.lines.end())
      row.values = {to_double(found->second.self) / to_double(view.samples.total),
                    to_double(found->second.inclusive) / to_double(view.samples.total)};
    if (const auto found = view.times.find(line); found != view.times.end())
      row.values = {to_double(found->second.self), to_double(found->second.inclusive)};
  }
  return table;
}

}  // namespace

bool add_source(ReportPage& page, Reader& reader, const ExportJob& job, const OnProgress& on_progress) {
  constexpr size_t kMostFunctions = 5;
  constexpr size_t kMostTried = 20;
  const Snapshot& snapshot = *job.run.snapshot;
  const Scope& scope = job.run.scope;
  const Dictionary& dictionary = reader.dictionary();
  std::optional<FlatTable> flat = flat_table(reader, snapshot, scope, Grouping::name, on_progress);
  if (!flat) return false;
  std::ranges::stable_sort(flat->rows, std::greater(), &FlatRow::self);
  std::string html;
  size_t shown = 0;
  for (const FlatRow& row : std::span(flat->rows).first(std::min(flat->rows.size(), kMostTried))) {
    const Site& site = dictionary.site(dictionary.first_site_of(row.name, scope.event != 0));
    const std::optional<SourceView> view = read_source(reader, snapshot, {scope, site}, on_progress);
    if (!view) return false;
    if (!view->file.is_embedded || view->first_line == 0) continue;
    html += fmt::format("<h3>{}</h3>\n{}<div class=\"source\">{}</div>\n",
                        brief_html(printable(dictionary.text(row.name)), kLongestName),
                        line_html("note", printable(view->file.path)),
                        page.bounded_html(table_of_lines(*view, scope.event != 0), kMostLesserRows, "lines", "Line"));
    if (++shown == kMostFunctions) break;
  }
  page.add_section("source", "Source",
                   shown != 0 ? html : page.leave_out("the capture has the source of none of its hottest functions"));
  return true;
}

}  // namespace kymo::formats

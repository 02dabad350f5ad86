#include "client/formats/html/report_page.hpp"

#include <fmt/core.h>

#include "client/analysis/units.hpp"

namespace kymo::formats {
namespace {

constexpr size_t kMostLines = 50;           // for programs, warnings and notes
constexpr size_t kMostLinesBytes = 40'000;  // for each of the summary's 4 lists
constexpr size_t kMostTableColumns = 25;

}  // namespace

std::string facts_html(const std::vector<Fact>& facts) {
  std::string html = "<dl>";
  for (const Fact& fact : facts)
    html += fmt::format("<div><dt>{}<dd>{}</div>", escape_markup(fact.name), escape_markup(fact.value));
  return html + "</dl>\n";
}

void ReportPage::add_section(const std::string& id, const std::string& title, const std::string& html) {
  links += fmt::format(R"(<a href="#{}">{}</a>)", id, escape_markup(title));
  body += fmt::format("<section id=\"{}\"><h2>{}</h2>\n{}</section>\n", id, escape_markup(title), html);
}

std::string ReportPage::leave_out(const std::string& sentence) {
  on_loss_(sentence);
  left_out.push_back(sentence);
  return line_html("note", sentence);
}

std::string line_html(const char* kind, const std::string& text) {
  return fmt::format("<p class=\"{}\">{}</p>\n", kind, brief_html(text, kLongestLine));
}

std::string ReportPage::lines_html(const char* kind, const std::vector<std::string>& lines) {
  std::string html;
  size_t count = 0;
  while (count < std::min(lines.size(), kMostLines) && html.size() < kMostLinesBytes)
    html += line_html(kind, lines[count++]);
  if (count == lines.size()) return html;
  return html + line_html("scope", "And " + format_count(lines.size() - count) + " more, which `kymo info` lists.");
}

std::string ReportPage::notes_html(const std::vector<std::string>& notes) {
  constexpr size_t kMostUnfolded = 2;
  const std::string html = lines_html("note", notes);
  return notes.size() <= kMostUnfolded
             ? html
             : "<details><summary>" + count_of(notes.size(), "note") + "</summary>\n" + html + "</details>\n";
}

std::string ReportPage::bounded_html(Table table, size_t most, const std::string& what, const char* heading) {
  std::string notes;
  const size_t rows = table.rows.size();
  table.rows.resize(std::min(rows, most));
  if (table.columns.size() > kMostTableColumns) {
    notes += leave_out(fmt::format("the report has only the first {} of {} columns for {}", kMostTableColumns,
                                   format_count(table.columns.size()), what));
    table.columns.resize(kMostTableColumns);
    for (TableRow& row : table.rows) row.values.resize(kMostTableColumns);
  }
  const size_t most_bytes = most == kMostRows ? kMostTableBytes : kMostLesserTableBytes;
  std::string html =
      fitted_html(table, {heading, false, color_of}, most_bytes, [&](size_t fewer) { table.rows.resize(fewer); });
  if (table.rows.size() < rows)
    html += leave_out(fmt::format("the report lists only the first {} of {} {}", format_count(table.rows.size()),
                                  format_count(rows), what));
  return html + notes;
}

std::string ReportPage::fitted_html(const Table& table, const TableOptions& options, size_t most_bytes,
                                    const std::function<void(size_t rows)>& shrink) {
  for (;; shrink(table.rows.size() * 3 / 4)) {
    size_t cut_names = 0;
    std::string html = table_html(table, options, cut_names);
    if (html.size() > most_bytes && !table.rows.empty()) continue;
    shortened += cut_names;
    return html;
  }
}

}  // namespace kymo::formats

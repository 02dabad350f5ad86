#include "client/formats/html/markup.hpp"

#include <fmt/core.h>

#include <cmath>

#include "client/capture/model/text.hpp"

namespace kymo::formats {
namespace {

constexpr const char* kStyle =
#include "report.css.inc"
    ;
constexpr const char* kScript =
#include "report.js.inc"
#include "timeline.js.inc"
    ;

std::string base64(std::string_view bytes) {
  constexpr const char* kBase64Digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (size_t start = 0; start < bytes.size(); start += 3) {
    const std::string_view group = bytes.substr(start, 3);
    uint32_t bits = 0;
    for (size_t index = 0; index < 3; ++index)
      bits = bits << 8U | (index < group.size() ? static_cast<uint8_t>(group[index]) : 0U);
    for (size_t index = 0; index < 4; ++index)
      text += index <= group.size() ? kBase64Digits[bits >> (18 - 6 * index) & 0x3fU] : '=';
  }
  return text;
}

/// The script's SHA-256 in base64, for the page's security policy. CMake gives it in hexadecimal.
std::string script_hash() {
  const std::string digits =
#include "script_hash.inc"
      ;
  std::string bytes;
  for (size_t index = 0; index < digits.size(); index += 2)
    bytes += static_cast<char>(std::stoi(digits.substr(index, 2), nullptr, 16));
  return base64(bytes);
}

std::string name_html(std::string_view text, size_t& shortened) {
  if (text.size() > kLongestName) ++shortened;
  return brief_html(text, kLongestName);
}

std::string row_html(const Table& table, const TableRow& row, const TableOptions& options, size_t& shortened) {
  std::string style = options.is_tree ? fmt::format("--depth:{};", row.depth) : "";
  if (row.name && options.color_of) style += fmt::format("--color:#{:06x}", options.color_of(*row.name));
  std::string html = row.stays_last ? R"(<tr class="apart")" : "<tr";
  html += style.empty() ? "><th>" : fmt::format(R"( style="{}"><th>)", style);
  if (row.is_open) html += fmt::format(R"(<button aria-label="Callees" aria-expanded="{}"></button>)", *row.is_open);
  html += "<span>" + name_html(row.title, shortened) + "</span>";
  if (!row.note.empty()) html += " <small>" + name_html(row.note, shortened) + "</small>";
  for (size_t column = 0; column < row.values.size(); ++column) {
    const double value = row.values[column];
    const bool is_share = table.columns[column].form == Column::Form::share;
    html += !std::isfinite(value) || (options.is_tree && column != 0) ? "<td>"
            : is_share ? fmt::format(R"(<td data-value="{:.6g}">)", value)
                       : fmt::format(R"(<td data-value="{}">)", value);
    html += escape_markup(format_cell(table.columns[column], value));
  }
  return html + '\n';
}

}  // namespace

std::string brief_html(std::string_view text, size_t longest) {
  std::string_view rest = text;
  while (!rest.empty() && text.size() - rest.size() < longest) take_character(rest);
  return escape_markup(text.substr(0, text.size() - rest.size())) + (rest.empty() ? "" : "…");
}

std::string page_start(std::string_view title) {
  return fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
      "style-src 'unsafe-inline'; script-src 'sha256-{}'; base-uri 'none'; form-action 'none'\">\n"
      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
      "<meta name=\"generator\" content=\"Kymo " KYMO_VERSION
      "\">\n"
      "<title>{} · Kymo</title>\n<style>\n{}</style>\n</head>\n<body>\n",
      script_hash(), escape_markup(title), kStyle);
}

std::string page_end() {
  return fmt::format("<footer>Made by Kymo " KYMO_VERSION "</footer>\n<script>{}</script>\n</body>\n</html>\n",
                     kScript);
}

// As an image, an SVG can run nothing, and its ids and styles stay apart from the other's.
std::string picture_html(std::string_view light, std::string_view dark, std::string_view description) {
  return fmt::format(R"html(<picture><source media="screen and (prefers-color-scheme: dark)" srcset="{0}{1}">)html"
                     R"html(<img alt="{3}" src="{0}{2}"></picture>)html"
                     "\n",
                     "data:image/svg+xml;base64,", base64(dark), base64(light), escape_markup(description));
}

std::string table_html(const Table& table, const TableOptions& options, size_t& shortened) {
  std::string html = fmt::format(R"(<div class="rows"><table class="{}"><thead><tr><th>{})",
                                 options.is_tree ? "tree" : "sortable", options.heading);
  for (const Column& column : table.columns)
    html += fmt::format(R"(<th title="{}">{})", escape_markup(column.meaning), name_html(column.title, shortened));
  html += "\n<tbody>\n";
  for (const TableRow& row : table.rows) html += row_html(table, row, options, shortened);
  return html + "</table></div>\n";
}

}  // namespace kymo::formats

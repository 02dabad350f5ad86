// The pieces of HTML that a report is made of. All text that they are given is escaped here.
#pragma once

#include "client/analysis/reports/table.hpp"
#include "client/formats/streams/entities.hpp"

namespace kymo::formats {

/// Up to the opening of the body: the style, and a policy that lets the page load nothing and run only its own script.
std::string page_start(std::string_view title);
std::string page_end();

/// Embeds two SVG pictures, of which the browser shows the one that fits its theme.
std::string picture_html(std::string_view light, std::string_view dark, std::string_view description);

struct TableOptions {
  const char* heading = "Name";
  /// A tree folds, and its first column is the width in a flame graph. Any other table sorts.
  bool is_tree = false;
  std::function<uint32_t(NameId)> color_of;  // may be empty
};
constexpr size_t kLongestName = 400;  // in bytes
/// Escapes the text, after cutting it to about `longest` bytes.
std::string brief_html(std::string_view text, size_t longest);
/// Adds how many titles were longer than kLongestName to `shortened`.
std::string table_html(const Table& table, const TableOptions& options, size_t& shortened);

}  // namespace kymo::formats

// The sections of a report as they are built, with tables and lists that keep within limits and say what they leave
// out.
#pragma once

#include "client/formats/html/markup.hpp"

namespace kymo::formats {

constexpr size_t kMostRows = 2000;
constexpr size_t kMostLesserRows = 200;            // for threads, bookmarks, locks and the like
constexpr size_t kMostTableBytes = 900'000;        // for a table with kMostRows, or a call tree
constexpr size_t kMostLesserTableBytes = 100'000;  // for any other
constexpr size_t kLongestLine = 2000;

/// A paragraph of the class `kind`.
std::string line_html(const char* kind, const std::string& text);
std::string facts_html(const std::vector<Fact>& facts);

class ReportPage {
 public:
  explicit ReportPage(std::function<void(const std::string&)> on_loss) : on_loss_(std::move(on_loss)) {}

  void add_section(const std::string& id, const std::string& title, const std::string& html);
  /// Records an omission for the job and for the summary. Returns a note to show where the omission is.
  std::string leave_out(const std::string& sentence);

  static std::string lines_html(const char* kind, const std::vector<std::string>& lines);
  /// Many notes start folded, so that they do not push the findings down.
  static std::string notes_html(const std::vector<std::string>& notes);
  /// The rows must come in the order of their importance.
  std::string bounded_html(Table table, size_t most, const std::string& what, const char* heading = "Name");
  /// Has `shrink` cut the table to fewer rows until it fits.
  std::string fitted_html(const Table& table, const TableOptions& options, size_t most_bytes,
                          const std::function<void(size_t rows)>& shrink);

  std::function<uint32_t(NameId)> color_of;  // empty if there are no pictures
  std::string links;
  std::string body;
  std::vector<std::string> left_out;
  size_t shortened = 0;  // how many names were cut to kLongestName

 private:
  std::function<void(const std::string&)> on_loss_;
};

}  // namespace kymo::formats

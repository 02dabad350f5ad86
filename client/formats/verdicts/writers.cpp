#include "client/formats/verdicts/writers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "client/capture/model/text.hpp"
#include "client/formats/streams/entities.hpp"

namespace kymo::formats {
namespace {

/// Sites also find mentions, issue numbers and addresses in escaped text, but not in a code span. A table reads the
/// bars in its cells first, and a backslash before one would undo its escape.
std::string code_span(std::string_view text) {
  std::string fence = "`";
  while (text.find(fence) != std::string_view::npos) fence += '`';
  std::string inside;
  for (const char letter : text) {
    if (letter == '|') inside += inside.ends_with('\\') ? " \\" : "\\";
    inside += letter;
  }
  const char* padding = fence.size() > 1 ? " " : "";
  return fence + padding + inside + padding + fence;
}

std::string markdown_table(std::span<const std::vector<std::string>> rows, const std::vector<std::string>& headings) {
  std::string text;
  for (const std::string& heading : headings) text += "| " + capitalized(heading) + " ";
  text += "|\n|:--|";
  for (size_t column = 2; column < headings.size(); ++column) text += "--:|";
  text += ":--|\n";
  for (const std::vector<std::string>& row : rows) {
    // A unit can come from the program too.
    for (const std::string& cell : row) {
      const bool is_plain = &cell != row.data() && cell.find_first_of("\\`*_[]<>|&#@!~$/") == std::string::npos;
      text += "| " + (is_plain ? cell : code_span(cell)) + " ";
    }
    text += "|\n";
  }
  return text;
}

/// XML also forbids two characters that are no control characters.
std::string xml_attribute(std::string text) {
  for (const std::string_view banned : {"\xef\xbf\xbe", "\xef\xbf\xbf"}) {
    for (size_t at = 0; (at = text.find(banned, at)) != std::string::npos;)
      text.replace(at, banned.size(), "\xef\xbf\xbd");
  }
  return escape_markup(text);
}

}  // namespace

std::string markdown_of(const Verdicts& verdicts) {
  const std::vector<std::vector<std::string>> cells = verdicts.cells();
  std::vector<std::vector<std::string>> notable;
  std::vector<std::vector<std::string>> passed;
  for (size_t row = 0; row < verdicts.rows.size(); ++row)
    (verdicts.rows[row].outcome == Outcome::passed ? passed : notable).push_back(cells[row + 1]);
  std::string text = fmt::format("### Kymo: {}\n\n", verdicts.words_for(verdicts.outcome()));
  if (!verdicts.is_budget && !verdicts.rows.empty())
    text += fmt::format("The limit is {:g} %, with {}.\n\n", 100 * verdicts.rows[0].limit, verdicts.method);
  if (!notable.empty()) text += markdown_table(notable, cells[0]) + "\n";
  if (passed.empty()) return text;
  return text + fmt::format("<details><summary>{} {}</summary>\n\n{}\n</details>\n", passed.size(),
                            verdicts.words_for(Outcome::passed), markdown_table(passed, cells[0]));
}

std::string junit_of(const Verdicts& verdicts) {
  const char* suite = verdicts.is_budget ? "kymo.budget" : "kymo.compare";
  const auto count = [&](Outcome outcome) { return std::ranges::count(verdicts.rows, outcome, &Verdict::outcome); };
  const std::string counts = fmt::format(R"(name="{}" tests="{}" failures="{}" errors="0" skipped="{}")", suite,
                                         verdicts.rows.size(), count(Outcome::failed), count(Outcome::unclear));
  std::string text = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite " + counts + ">\n";
  for (const Verdict& row : verdicts.rows) {
    const std::string message = xml_attribute(std::string(verdicts.words_for(row.outcome)) + ": " + row.describe());
    text += fmt::format("    <testcase classname=\"{}\" name=\"{}\">", suite, xml_attribute(row.title()));
    text += row.outcome == Outcome::passed
                ? "<system-out>" + message + "</system-out>"
                : fmt::format("<{} message=\"{}\"/>", row.outcome == Outcome::failed ? "failure" : "skipped", message);
    text += "</testcase>\n";
  }
  return text + "  </testsuite>\n</testsuites>\n";
}

}  // namespace kymo::formats

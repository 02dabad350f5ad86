#include "client/formats/html/findings.hpp"

#include <fmt/core.h>

#include "client/analysis/units.hpp"
#include "client/formats/html/markup.hpp"
#include "client/formats/html/timeline_rows.hpp"

namespace kymo::formats {
namespace {

constexpr size_t kLongestEvidence = 1000;

std::string finding_html(const Finding& finding, const Snapshot& snapshot) {
  std::string html =
      fmt::format(R"(<div class="finding{}"><div class="tag">{}</div><h3>{}{}</h3>)",
                  finding.is_severe ? " severe" : "", names_of_kind(finding.kind).tag,
                  brief_html(finding.title, kLongestEvidence), finding.is_severe ? " <small>severe</small>" : "");
  for (const std::string& sentence : finding.evidence) html += "\n<p>" + brief_html(sentence, kLongestEvidence);
  html += "\n<p>";
  for (const FindingPlace& place : finding.places) {
    html += fmt::format(R"(<a href="#timeline" data-from="{}" data-to="{}" data-row="{}">{}</a> )",
                        place.range.from - snapshot.begin, place.range.to - snapshot.begin, row_key_of(snapshot, place),
                        escape_markup(place.label));
  }
  if (finding.kind == FindingKind::leak) html += R"(<a href="#memory">Memory</a>)";
  return html + "</div>\n";
}

}  // namespace

std::string findings_html(const Findings& findings, const Snapshot& snapshot) {
  constexpr size_t kClosingBytes = 50'000;
  std::string html;
  std::vector<std::string> sentences = closing_sentences(findings);
  for (size_t index = 0; index < findings.list.size(); ++index) {
    const std::string next = finding_html(findings.list[index], snapshot);
    if (html.size() + next.size() > kMostFindingsBytes - kClosingBytes) {
      sentences.insert(sentences.begin(), fmt::format("And {} more, which `kymo stats --findings` lists.",
                                                      format_count(findings.list.size() - index)));
      break;
    }
    html += next;
  }
  for (const std::string& sentence : sentences) html += R"(<p class="scope">)" + escape_markup(sentence) + "</p>\n";
  return html;
}

}  // namespace kymo::formats

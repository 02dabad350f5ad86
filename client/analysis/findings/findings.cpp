#include "client/analysis/findings/findings.hpp"

#include <fmt/core.h>

#include "client/analysis/findings/check.hpp"
#include "client/analysis/units.hpp"

namespace kymo::analysis {
namespace {

constexpr size_t kMostFindingsOfKind = 5;

/// Severe findings come first. Then comes the worst of each kind, then the second worst, and so on, so that no kind
/// crowds out the others. A deadlock comes before all else.
void rank_findings(Findings& findings) {
  checks::keep_top(findings.list, SIZE_MAX, [](const Finding& each) { return std::pair(each.is_severe, each.weight); });
  std::array<size_t, kFindingKinds.size()> counts{};
  std::vector<std::tuple<bool, bool, size_t, FindingKind, size_t>> order;
  for (size_t index = 0; index < findings.list.size(); ++index) {
    const Finding& each = findings.list[index];
    if (const size_t rank = counts[static_cast<size_t>(each.kind)]++; rank < kMostFindingsOfKind)
      order.emplace_back(each.kind != FindingKind::deadlock, !each.is_severe, rank, each.kind, index);
  }
  std::sort(order.begin(), order.end());
  std::vector<Finding> all = std::exchange(findings.list, {});
  for (const auto& entry : order) findings.list.push_back(std::move(all[std::get<4>(entry)]));
  for (size_t kind = 0; kind < counts.size(); ++kind) {
    if (counts[kind] > kMostFindingsOfKind)
      findings.notes.push_back(fmt::format("Of {} findings on {}, only the worst {} are listed.",
                                           format_count(counts[kind]), kFindingKinds[kind].plural,
                                           kMostFindingsOfKind));
  }
}

std::string in_a_list(const std::vector<const char*>& words) {
  std::string text;
  for (size_t index = 0; index < words.size(); ++index)
    text.append(index == 0 ? "" : index + 1 == words.size() ? " and " : ", ").append(words[index]);
  return text;
}

}  // namespace

std::optional<Findings> findings_of(Reader& reader, const Snapshot& snapshot, const Scope& scope, bool has_all_threads,
                                    const OnProgress& on_progress) {
  constexpr std::array kChecks{checks::check_deadlocks, checks::check_hitches, checks::check_gpu,
                               checks::check_locks,     checks::check_leaks,   checks::check_growth,
                               checks::check_threads};
  checks::Context context(reader, snapshot, scope, has_all_threads);
  for (size_t index = 0; index < kChecks.size(); ++index) {
    context.on_progress =
        part_of(on_progress, to_double(index) / kChecks.size(), to_double(index + 1) / kChecks.size());
    kChecks[index](context);
    if (!context.go_on(1)) return std::nullopt;
  }
  rank_findings(context.result);
  return std::move(context.result);
}

std::vector<std::string> closing_sentences(const Findings& findings) {
  std::vector<const char*> checked;
  checked.reserve(kFindingKinds.size());
  for (const FindingKindNames& names : kFindingKinds) checked.push_back(names.plural);
  std::vector<std::pair<std::string, std::vector<const char*>>> by_reason;
  for (const SkippedCheck& skipped : findings.skipped) {
    auto same = std::find_if(by_reason.begin(), by_reason.end(),
                             [&](const auto& each) { return each.first == skipped.reason; });
    if (same == by_reason.end()) same = by_reason.insert(same, {skipped.reason, {}});
    same->second.push_back(names_of_kind(skipped.kind).plural);
    std::erase(checked, same->second.back());
  }

  std::vector<std::string> sentences;
  if (findings.list.empty())
    sentences.push_back(checked.empty() ? "No check could be made."
                                        : "Nothing stands out. Checked for " + in_a_list(checked) + ".");
  sentences.insert(sentences.end(), findings.notes.begin(), findings.notes.end());
  for (const auto& [reason, kinds] : by_reason)
    sentences.push_back(fmt::format("Not checked for {}: {}.", in_a_list(kinds), reason));
  return sentences;
}

std::string findings_text(const Findings& findings) {
  std::string text;
  for (size_t index = 0; index < findings.list.size(); ++index) {
    const Finding& finding = findings.list[index];
    const std::string number = fmt::format("{}. ", index + 1);
    text += fmt::format("{}{}{}: {}\n", number, names_of_kind(finding.kind).tag, finding.is_severe ? " (severe)" : "",
                        finding.title);
    for (const std::string& sentence : finding.evidence) text += std::string(number.size(), ' ') + sentence + '\n';
    text += '\n';
  }
  for (const std::string& sentence : closing_sentences(findings)) text += sentence + '\n';
  return text;
}

}  // namespace kymo::analysis

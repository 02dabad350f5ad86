// Findings: what stands out in a capture, each with its evidence and the moments that show it. docs/findings.md states
// the thresholds, and each check's file has them as constants.
#pragma once

#include <array>

#include "client/analysis/scope.hpp"
#include "client/capture/storage/open.hpp"

namespace kymo::analysis {

/// Findings of equal rank are listed in this order.
enum class FindingKind : uint8_t { deadlock, hitch, gpu, lock, leak, growth, imbalance, starvation };

struct FindingKindNames {
  const char* key;     // in JSON
  const char* tag;     // beside a finding's title
  const char* plural;  // what its check looks for
};
inline constexpr std::array<FindingKindNames, 8> kFindingKinds{{{"deadlock", "Deadlock", "deadlocks"},
                                                                {"hitch", "Hitch", "hitches"},
                                                                {"gpu", "GPU", "GPU-bound frames"},
                                                                {"lock", "Lock", "contended locks"},
                                                                {"leak", "Leak", "leaks"},
                                                                {"growth", "Growth", "zones that grow"},
                                                                {"imbalance", "Imbalance", "imbalance in pools"},
                                                                {"starvation", "Starvation", "starved threads"}}};

constexpr const FindingKindNames& names_of_kind(FindingKind kind) {
  return kFindingKinds[static_cast<size_t>(kind)];
}

/// A part of the capture that shows a finding: a zone, a frame, a counter, or only a range of time.
struct FindingPlace {
  std::string label;  // "Frame #413"; it never has a user's text
  Range range;
  TrackIndex thread = kNoTrack;  // a track of the thread that it is on, if there is one
  TrackIndex track = kNoTrack;   // of `zone`
  std::optional<FoundZone> zone;
  SeriesIndex series = kNoSeries;
};

struct Finding {
  FindingKind kind{};
  std::string name;                   // of the zone, lock, pool or thread; not yet safe to print
  std::string title;                  // safe to print, as is the evidence
  std::vector<std::string> evidence;  // sentences, the most telling first
  std::vector<FindingPlace> places;   // the most telling first
  bool is_severe = false;
  double weight = 0;  // orders the findings of one kind

  // For scripts, by key. Texts are not yet safe to print.
  std::vector<std::pair<const char*, int64_t>> numbers;
  std::vector<std::pair<const char*, std::string>> texts;
  std::vector<std::string> stack;  // from the outside in
};

struct SkippedCheck {
  FindingKind kind{};
  std::string reason;
};

struct Findings {
  std::vector<Finding> list;  // the most important first
  std::vector<SkippedCheck> skipped;
  std::vector<std::string> notes;  // sentences on what was seen but is not listed; safe to print
};

/// Runs all checks on a scope. With `has_all_threads`, the scope's tracks are ignored, and all those of its processes
/// are used. Otherwise they may be of any kind, and stand for their threads. The scope's `state` is ignored. The reader
/// must be blocking. Returns nullopt if cancelled.
std::optional<Findings> findings_of(Reader& reader, const Snapshot& snapshot, const Scope& scope, bool has_all_threads,
                                    const OnProgress& on_progress = {});

/// The sentences that end a list of findings: its notes, and the checks that could not be made, with the reasons. An
/// empty list first gets a sentence that says which checks were made.
std::vector<std::string> closing_sentences(const Findings& findings);

/// The numbered findings with their evidence, and the closing sentences, as lines that are safe to print.
std::string findings_text(const Findings& findings);

}  // namespace kymo::analysis

// The state of the Findings panel. It does not follow the other panels' scope, since going to a finding moves the view.
#pragma once

#include "client/analysis/findings/findings.hpp"
#include "client/viewer/models/queries/async_query.hpp"
#include "client/viewer/timeline/timeline.hpp"

namespace kymo::viewer {

class FindingsModel {
 public:
  /// A live capture is checked again after this time, or after 20 times as long as the last check took.
  static constexpr Nanos kLiveInterval = 5 * kSecond;

  void update(QueryTracker& tracker, const Timeline& timeline);

  [[nodiscard]] bool has_result() const { return findings_.has_value(); }
  [[nodiscard]] std::span<const Finding> list() const {
    return findings_ ? findings_->list : std::span<const Finding>();
  }
  /// What `closing_sentences` gives.
  [[nodiscard]] const std::vector<std::string>& sentences() const { return sentences_; }
  /// "3 findings in 15.08 s".
  [[nodiscard]] const std::string& heading() const { return heading_; }
  [[nodiscard]] std::string text() const { return findings_ ? findings_text(*findings_) : ""; }
  [[nodiscard]] AsyncQueryBase& query() { return query_; }

  /// The finding that was last gone to. It stays chosen while a live capture's list changes.
  [[nodiscard]] std::optional<size_t> chosen() const;
  /// Chooses a finding, and selects and shows one of its places, if it has that many.
  void go_to(size_t finding, size_t place, Timeline& timeline);

  bool is_between_markers = false;  // it has no effect unless both markers are set

 private:
  struct Checked {
    Findings findings;
    Nanos length = 0;  // of the time that was checked
    Nanos cost = 0;
  };

  AsyncQuery<Checked> query_;
  std::shared_ptr<const Snapshot> snapshot_;  // the one to check, which lags behind a live capture
  Range range_;
  Nanos next_refresh_ = 0;
  std::optional<Findings> findings_;
  std::vector<std::string> sentences_;
  std::string heading_;
  std::optional<std::tuple<FindingKind, std::string, std::vector<std::string>>> chosen_;  // with its name and stack
};

}  // namespace kymo::viewer

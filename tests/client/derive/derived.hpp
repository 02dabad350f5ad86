// The fixture for tests of derived tracks.
#pragma once

#include "client/analysis/reports/report.hpp"
#include "client/derive/track_deriver.hpp"
#include "tests/client/derive/recordings.hpp"
#include "tests/support/stream_builder.hpp"

namespace kymo::test {

/// A built stream as a live capture, with its derived tracks.
struct Derived {
  Derived() = default;
  explicit Derived(StreamBuilder& builder) { live.catch_up(builder.bytes()); }

  [[nodiscard]] std::shared_ptr<const Snapshot> snapshot() const { return live.capture.snapshot(); }
  [[nodiscard]] Scope everything() const { return Scope::everything(*snapshot()); }

  /// The report's values by row name, and then by column key.
  static std::map<std::string, Numbers> rows_of(const Report& report) {
    std::map<std::string, Numbers> rows;
    for (size_t row = 0; row < report.rows.size(); ++row) {
      for (size_t column = 0; column < report.keys.size(); ++column)
        rows[report.rows[row].texts[0].second][report.keys[column]] = report.table.rows[row].values[column];
    }
    return rows;
  }
  std::map<std::string, Numbers> rows(Topic topic, const Scope& scope) {
    return rows_of(report_on(topic, reader, *snapshot(), scope).value());
  }
  std::map<std::string, Numbers> rows(Topic topic) { return rows(topic, everything()); }

  StateValue state(const std::string& text) {
    Result<StateValue> found = find_state(reader, *snapshot(), text);
    if (!found.ok()) throw std::runtime_error(found.error().message);
    return *found;
  }

  TrackDeriver deriver;
  LiveCapture live{kDefaultCacheBytes, &deriver};
  Reader reader{live.capture};
};

}  // namespace kymo::test

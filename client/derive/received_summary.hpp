// Puts a server's summary (common/format/summary.hpp) together from its chunks, and says what it lacks.
#pragma once

#include <deque>

#include "client/derive/track_writer.hpp"
#include "common/format/summary.hpp"

namespace kymo::derive {

class ReceivedSummary {
 public:
  /// Takes the body of the next `summary` chunk. Returns false if it is damaged, or the first chunk is missing.
  bool take(Bytes body);
  [[nodiscard]] bool has_all_chunks() const { return has_last_; }

  /// Writes a remark on each thing that the summary does not know.
  void report_unknowns(TrackWriter& writer) const;

  SummaryHeader header;
  std::vector<SummaryRecord> records;  // their texts point into this object

 private:
  std::deque<std::vector<uint8_t>> bodies_;
  size_t bytes_ = 0;
  bool has_last_ = false;
  bool is_damaged_ = false;
};

}  // namespace kymo::derive

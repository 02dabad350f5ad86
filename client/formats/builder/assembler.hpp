// The last step of an import: writes the sorted and paired events to the capture's tracks.
#pragma once

#include <queue>

#include "client/derive/gpu/wait_links.hpp"
#include "client/derive/overlap_rows.hpp"
#include "client/derive/samples/sample_zones.hpp"
#include "client/derive/state_rows.hpp"
#include "client/formats/builder/import_flows.hpp"
#include "client/formats/builder/nesting.hpp"

namespace kymo::formats {

/// Writes ImportEvents, which must come in order of time, to the tracks of an ImportStreams.
class Assembler {
 public:
  /// `end_texts` is the `texts` output of `pair_up` (pairing.hpp).
  Assembler(ImportStreams& streams, const SpillFile& end_texts);

  void take(const ImportEvent& item, std::string_view text);
  void finish();

 private:
  template <typename T>
  using LeastFirst = std::priority_queue<T, std::vector<T>, std::greater<>>;
  using NameInProcess = std::pair<uint32_t, uint32_t>;

  struct SpanRows {
    OverlapRows rows{OverlapRows::Limit::per_process};
    LeastFirst<std::pair<Nanos, uint32_t>> busy;  // each row's number, after the end of its span
  };
  struct Arrow {
    ImportEvent from;
    ImportEvent to;
  };

  [[nodiscard]] NameInProcess name_in_process(const ImportEvent& item) const;
  /// The details that were given with the end of a paired zone or span.
  std::string_view end_text_of(const ImportEvent& item);
  void add_details(const ImportEvent& item, uint32_t track, std::string_view text);
  void add_zone(const ImportEvent& zone, std::string_view text);
  void add_marker(const ImportEvent& zone, std::string_view text);
  void add_message(const ImportEvent& item, std::string_view text, std::string_view details);
  void add_span(const ImportEvent& span, std::string_view text);
  void add_point(const ImportEvent& point, EventKind kind);
  void add_state(const ImportEvent& state);
  void add_flow(const ImportEvent& step);
  void add_gpu_wait(const ImportEvent& wait);
  TrackIndex index_of(uint32_t thread);
  void link(const Arrow& arrow);
  void add_sample(const ImportEvent& sample, std::string_view text);

  ImportStreams& streams_;
  Catalog& catalog_;
  Nesting nesting_{streams_};
  SpillReader end_texts_;
  size_t waiting_bytes_ = 0;  // roughly, in tracks that have not been flushed
  std::map<NameInProcess, SpanRows> spans_;
  std::map<NameInProcess, StateRows> states_;
  std::vector<uint32_t> point_tracks_;  // by process
  ImportFlows flows_{catalog_};
  std::multimap<uint32_t, Arrow> unbound_arrows_;  // by the thread whose next zone they wait for
  WaitLinks wait_links_;
  std::map<uint32_t, TrackIndex> device_tracks_;  // by thread; a look-up in the indexer has to wait for its worker
  std::vector<SampleZones> samples_;
  std::vector<std::string> sample_details_;  // of the latest sample of each of `samples_`
  std::vector<Nanos> usual_lengths_;         // by event
  std::vector<uint32_t> stack_;
  uint32_t samples_name_;
  uint32_t weight_name_;
};

}  // namespace kymo::formats

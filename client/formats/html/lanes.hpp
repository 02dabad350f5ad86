// Reduces a track to lanes of boxes for the report's timeline: one lane for each depth. Zones that are shorter than a
// resolution are merged, and where the index's own summary is fine enough, no zone is read. So the cost and the size
// follow the resolution, and not the number of zones.
#pragma once

#include "client/analysis/range.hpp"
#include "client/capture/storage/reader.hpp"

namespace kymo::formats {

/// How short a zone may be without being merged with its neighbours. 0 keeps every zone.
struct LaneResolution {
  Nanos usual = 0;
  std::vector<std::pair<Range, Nanos>> finer;

  /// The finest resolution between the two times.
  [[nodiscard]] Nanos between(Nanos begin, Nanos end) const;
};

struct LaneBox {
  /// timeline.js has the same values.
  enum class Form : uint8_t {
    exact,
    unfinished,
    rounded,  // one zone, whose edges are known only to the resolution
    merged,   // several zones; the name has the most time
  };

  Nanos begin = 0;
  Nanos end = 0;
  NameId name = 0;
  Form form = Form::exact;
};

/// Boxes in order of time. They do not overlap.
using Lane = std::vector<LaneBox>;

/// Takes zones in order of time, and merges runs of short ones.
class LaneBuilder {
 public:
  explicit LaneBuilder(const LaneResolution& resolution) : resolution_(&resolution) {}

  /// With `continues`, the box may be a further part of the previous one. `busy` is the time in it that zones cover.
  void add(LaneBox box, Nanos busy, bool continues);
  [[nodiscard]] size_t size() const { return lane_.size(); }
  Lane finish();

 private:
  void settle_last();
  void end_run();

  const LaneResolution* resolution_;
  Lane lane_;
  std::optional<LaneBox> last_;  // it may yet be continued
  Nanos last_busy_ = 0;
  std::optional<LaneBox> run_;
  ZoneCell<Nanos> votes_;  // for the run's name
};

struct LaneRequest {
  Range range;
  uint32_t most_depth = 0;
  size_t most_boxes = 0;
  /// If set, only the zones whose name starts with this.
  std::string_view prefix;
};

/// The lanes that are not empty, from the outside in. Returns nullopt if the track needs more than `most_boxes`.
std::optional<std::vector<Lane>> lanes_of(Reader& reader, const Track& track, const LaneResolution& resolution,
                                          const LaneRequest& request);

}  // namespace kymo::formats

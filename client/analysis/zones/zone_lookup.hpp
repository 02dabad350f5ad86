// Looks up single zones. With a non-blocking Reader, an answer is complete only if the reader has had no cache misses.
#pragma once

#include <optional>

#include "client/analysis/range.hpp"
#include "client/capture/storage/reader.hpp"

namespace kymo::analysis {

/// A whole zone, however many leaves it spans.
struct FoundZone {
  uint32_t depth = 0;
  LabelId label = kNoLabel;
  Nanos begin = 0;
  Nanos end = 0;
  bool unfinished = false;

  bool operator==(const FoundZone&) const = default;
};

/// A value for each zone of a leaf, by depth and by index in its row.
template <typename T>
using ForZones = std::vector<std::vector<T>>;

/// Follows a zone of `leaf` to where it ends.
FoundZone follow_zone(Reader& reader, const Track& track, const NodeRef& leaf, uint32_t depth, const Zone& zone);

/// The zone at that depth which is open at `time`, or else the nearest one within `reach`.
std::optional<FoundZone> zone_near(Reader& reader, const Track& track, uint32_t depth, Nanos time, Nanos reach);

/// The zone at `depth` that comes next after, or last before, (`begin`, `end`) in the order of such pairs.
std::optional<FoundZone> zone_after(Reader& reader, const Track& track, uint32_t depth, Nanos begin, Nanos end);
std::optional<FoundZone> zone_before(Reader& reader, const Track& track, uint32_t depth, Nanos begin, Nanos end);

/// The begin of the last zone named `name` that ended before `leaf` and by `time`. Recursive zones do not count.
std::optional<Nanos> begin_before(Reader& reader, const Track& track, const NodeRef& leaf, NameId name, Nanos time);

/// Whether any zone is open in the range, or touches it.
bool has_zones_in(Reader& reader, const Track& track, Range range);

struct Stack {
  uint32_t depth = 0;
  std::vector<FoundZone> zones;  // the innermost ones, from the outside in
};
Stack stack_at(Reader& reader, const Track& track, Nanos time, uint32_t most_zones);

struct ZoneFacts {
  FoundZone zone;
  std::vector<ZoneDetail> details;
  bool has_more_details = false;
};
/// How much `zone_facts` gathers. With the defaults, all of its leaves fit in the cache.
struct FactLimits {
  size_t details = 100;
  size_t leaves = 64;
};
/// Looks a zone up again, since a live zone may have grown, and gathers its attributes, texts and numbers.
std::optional<ZoneFacts> zone_facts(Reader& reader, const Track& track, const FoundZone& zone, FactLimits limits = {});

/// A finished zone with that name and length, such as the `max` of a row of statistics, that ends at `from` or later.
std::optional<FoundZone> find_by_length(Reader& reader, const Track& track, NameId name, Nanos length, Nanos from);

}  // namespace kymo::analysis

#pragma once

#include "client/analysis/zone_lookup.hpp"

namespace kymo {

/// What a query looks at.
struct Scope {
  Range range;
  std::vector<uint32_t> threads;  // places in the snapshot
  /// Only this zone, of the one thread, and what it calls. The range is then ignored.
  std::optional<FoundZone> call;
  /// Only the zones of this name, and what they call.
  std::optional<NameId> function;

  static Scope everything(const Snapshot& snapshot);

  bool operator==(const Scope&) const = default;
};

}  // namespace kymo

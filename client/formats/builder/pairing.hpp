// Pairs the begins and ends of imported zones and spans.
#pragma once

#include "client/formats/builder/catalog.hpp"
#include "client/formats/builder/sorter.hpp"

namespace kymo::formats {

/// Gives each begin of a zone or span its end, and writes the begins to `pairs` in their sorted order. The ends' texts
/// go to `texts`, each after its 16-bit size. `should_continue` is called for each event, and returns false to stop.
void pair_up(Sorter& edges, Catalog& catalog, SpillFile& pairs, SpillFile& texts,
             const std::function<bool()>& should_continue);

}  // namespace kymo::formats

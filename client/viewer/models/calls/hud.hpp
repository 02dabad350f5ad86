// The data of the Samples HUD, the overlay that lists the hottest functions.
#pragma once

#include "client/analysis/scope_walk.hpp"

namespace kymo::viewer {

/// The functions that most samples of a scope were in.
struct Hud {
  static constexpr size_t kMostBars = 8;

  struct Bar {
    NameId name = 0;
    std::string title;  // safe to print
    double share = 0;
  };
  std::vector<Bar> bars;
  int64_t samples = 0;
};

/// None if it was cancelled.
std::optional<Hud> make_hud(Reader& reader, const Snapshot& snapshot, const Scope& scope,
                            const OnProgress& on_progress);

}  // namespace kymo::viewer

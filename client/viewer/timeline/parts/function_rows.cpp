#include "client/viewer/timeline/parts/function_rows.hpp"

#include "client/analysis/search/line_scan.hpp"

namespace kymo::viewer {

void FunctionRows::add_missing(const Layout& layout) {
  for (const PlacedTrack& placed : layout.tracks) {
    if (placed.id.kind == DisplayKind::function && !scans_.contains(placed.id.function_name()))
      scans_[placed.id.function_name()] = scan_for_row(dictionary_, placed.id.function_name());
  }
}

void FunctionRows::drop_unchosen(const TrackChoices& choices) {
  std::erase_if(scans_, [&](const auto& scan) { return !choices.functions.contains(dictionary_.text(scan.first)); });
}

}  // namespace kymo::viewer

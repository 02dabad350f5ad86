// Runs inspectors, which are state machines driven by a capture's events. They read the index and write their state
// tracks to a temporary file, so they can be edited and run again without touching the capture.
#pragma once

#include "client/analysis/inspectors/inspector.hpp"
#include "client/analysis/inspectors/result_track.hpp"
#include "client/capture/storage/open.hpp"

namespace kymo::analysis {

/// Runs inspectors over a capture, whose snapshots then have the results as state tracks, and the plots as
/// counters. The tracks of queries join them. The results are never saved. Only one Inspection may be working on a
/// capture at a time.
class Inspection {
 public:
  Inspection(Capture& capture, std::vector<Inspector> inspectors, const std::vector<PlotDefinition>& plots = {},
             ResultTracks results = {});
  ~Inspection();
  Inspection(const Inspection&) = delete;
  Inspection& operator=(const Inspection&) = delete;

  /// Runs the inspectors up to the time to which the capture is complete, and publishes the results. Cancelling is not
  /// an error.
  Status advance(const OnProgress& on_progress = {});

  /// A warning for each trigger that has not occurred so far, since its name may be misspelt, and for each plot that is
  /// empty or thinned out.
  [[nodiscard]] std::vector<std::string> cautions() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

/// Where the inspectors in `text` stand at `time`, for a cut that begins there. A text that does not parse has none.
/// Returns nullopt if cancelled.
std::optional<std::vector<InspectorStart>> inspector_starts(Capture& capture, std::string_view text, Nanos time,
                                                            const std::function<bool()>& should_continue);

/// Runs the inspectors saved with the capture, those in the text `more`, and those in the files at `paths`. A later
/// inspector replaces an earlier one of the same name. Returns the cautions.
Result<std::vector<std::string>> inspect(Capture& capture, const std::vector<std::string>& paths,
                                         std::string_view more = {});

}  // namespace kymo::analysis

#pragma once

#include "client/analysis/inspectors/inspector.hpp"
#include "client/capture/storage/open.hpp"

namespace kymo::analysis {

/// Runs inspectors over a capture, whose snapshots then have their results as state tracks. Those are never saved.
/// A capture may have only one that is working at a time.
class Inspection {
 public:
  Inspection(Capture& capture, std::vector<Inspector> inspectors);
  ~Inspection();
  Inspection(const Inspection&) = delete;
  Inspection& operator=(const Inspection&) = delete;

  /// Goes on as far as the capture is complete, and publishes that. Cancelling is no error.
  Status advance(const OnProgress& on_progress = {});

  /// For each trigger that has not occurred so far, which may be a misspelling: what it waits for.
  [[nodiscard]] std::vector<std::string> cautions() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

/// Runs those that were saved with the capture, `more`, and those in the files; later ones replace any of the same
/// name. Returns the cautions.
Result<std::vector<std::string>> inspect(Capture& capture, const std::vector<std::string>& paths,
                                         std::string_view more = {});

}  // namespace kymo::analysis
